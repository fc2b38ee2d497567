#!/usr/bin/env bats
# Stored results of every kind render to the bytes in tests/fixtures/golden.
# After a change that is meant, UPDATE_GOLDEN=1 rewrites those files; read their diff.
load common
load made_up

GOLDEN=$FIXTURES/golden

is_golden() { # FILE, whose bytes are in "rendered"
  [ -z "${UPDATE_GOLDEN:-}" ] || cp rendered "$GOLDEN/$1"
  diff -u "$GOLDEN/$1" rendered
}

# gives FILE ARGUMENT...
gives() {
  measure "${@:2}" >rendered
  # An import bears the version that made it, and the stored one is also a result of that version.
  [ "$2" != import ] || sed -i 's/^  "version": ".*"/  "version": "0.1.0"/' rendered
  is_golden "$1"
}

gives_each_format() { # NAME ARGUMENT...
  for format in text html xml csv json; do
    gives "$1.${format/text/txt}" "${@:2}" --format $format
  done
}

@test "golden: a run of format 1, with a SUT file" {
  for format in text html xml json; do
    gives "run.${format/text/txt}" report "$FIXTURES/format-1/result.json" --sut "$FIXTURES/sut-format-1.xml" --format $format
  done
  gives run.csv report "$FIXTURES/format-1/result.json" --format csv
}

# Each of these is its own JSON rendering, so loading and saving lose nothing.
@test "golden: runs, searches, a baseline, an import and a preconditioning" {
  for name in clients troubled search training baseline import precondition; do
    gives_each_format $name report "$GOLDEN/$name.json"
  done
}

@test "golden: a search and baselines of a bucket, and their comparison" {
  tar -xf "$FIXTURES/bucket-results.tar.zst"
  measured='{points, probes, tests, host, settings, workload}'
  for name in search plain; do
    aiload report $name --json | jq -S "$measured" | diff <(jq -S "$measured" $name/result.json) -
    gives bucket-$name.txt report $name
  done
  gives bucket-plain.html report plain --format html
  for format in text html; do
    gives "baselines.${format/text/txt}" compare plain sse tls both --format $format
  done
}

@test "golden: loading a model, and a KV cache" {
  tar -xf "$FIXTURES/inference-results.tar.zst"
  measured='{points, probes, host, settings, workload}'
  for name in mmap stream kv trace; do
    aiload report $name --json | jq -S "$measured" | diff <(jq -S "$measured" $name/result.json) -
    gives inference-$name.txt report $name
  done
  for name in stream kv; do gives inference-$name.html report $name --format html; done
}

@test "golden: datasheets, their comparison and their history" {
  tar -xf "$FIXTURES/datasheets.tar.zst" --no-same-owner
  for name in fast bucket; do
    aiload report $name --json | jq -S 'del(.sections[].result)' | diff <(jq -S 'del(.sections[].result)' $name/datasheet.json) -
    gives datasheet-$name.txt report $name
  done
  gives datasheet-fast.html report fast --format html
  for format in text csv; do gives "datasheets.${format/text/txt}" compare fast bucket --format $format; done
  gives datasheets-history.txt history fast bucket
}

@test "golden: importing" {
  gives import.json import "$FIXTURES/published/supermicro-75.txt"
}

@test "golden: a comparison" {
  jq '.suffix = "again" | (.points[] | .latency_ms.mean, .ops[]?.latency_ms.p99) *= 1.1' "$GOLDEN/clients.json" >again.json
  for factor in 3 3.2; do
    jq ".label = \"slow\" | .suffix = \"$factor\" | .points[].latency_ms.mean *= $factor" "$GOLDEN/clients.json" >slow-$factor.json
  done
  gives_each_format comparison compare "$GOLDEN/clients.json" again.json slow-*.json "$FIXTURES/format-1/result.json"
}

@test "golden: a check" {
  gives check.txt check "$GOLDEN/troubled.json"
  gives check.json check "$GOLDEN/troubled.json" --json
}

@test "golden: an inventory" {
  "$TOP/tests/support/nine-drive-server" root
  gives inventory.txt inventory --sysroot root /mnt/test /
  gives inventory.json inventory --sysroot root /mnt/test / --json
}

@test "golden: the summary of a fit" {
  aiload fit --root /data "$FIXTURES/loader.strace" >/dev/null 2>rendered
  is_golden fit.txt
}

# Prints a title, and the lines of a stored result's report that an edit adds or changes.
changed_by() { # TITLE NAME JQ-EDIT
  jq "$3" "$GOLDEN/$2.json" >edited.json
  aiload report edited.json | tr -s ' ' >edited.txt
  echo "# $1"
  grep -vxFf <(aiload report "$GOLDEN/$2.json" | tr -s ' ') edited.txt
}

@test "golden: who is blamed for a point" {
  blamed() { changed_by "$1" clients ".points[-1] |= ($(held_back 0.1 0.2 null) | $2)"; }
  stopped() { changed_by "$1" search "(.probes[] | select(.valid | not)) |= ($2)"; }
  {
    blamed 'the generator' .
    blamed 'other programs' "$(held_back 0.189 1 null)"
    blamed 'a CPU quota' "$(held_back 0.3 0.3 0.9)"
    blamed 'the storage' '.limited_by = "storage" | .generator.waiting_share = 0.01'
    blamed 'shared drives' '.limited_by = "storage" | .generator.waiting_share = 0.01 | .other_io_bytes_per_s = 9e7'
    blamed 'mixed evidence' '.limited_by = "unclear" | .generator += {waiting_share: 0.4, on_cpu_share: 0.1, cpu_wait_share: 0.05}'
    blamed 'errors' '.limited_by = "errors" | .errors = 1'
    blamed 'a pause' '.limited_by = "paused" | .paused_seconds = 0.5'
    blamed 'an I/O limit' '.limited_by = "io-limit" | .io_limit_share = 0.95'
    stopped 'a search, by the generator' "$(held_back 0.95 1 null)"
    stopped 'a search, by other programs' "$(held_back 0.189 1 null)"
    stopped 'a search, by a CPU quota' "$(held_back 0.3 0.3 0.9)"
  } >rendered
  is_golden blame.txt
}

@test "golden: remarks on how a result was measured" {
  {
    changed_by 'a point was replaced' search '.replaced_points = .points'
    changed_by 'huge pages were refused' search '.points[].generator.huge_page_share = 0'
    changed_by 'metadata was cold' search '.settings.cold_metadata = true'
    changed_by 'direct I/O is not confirmed' search '.io = "direct"'
    changed_by 'reads shared a ring' search '.paths = {read: "shared-ring", stat: "call"}
      | .points[].generator.shared_ring = {transfers: 90, passed_on: 10, depth: 4, cpu_share: 0.1, added_ms: 0.001}'
    changed_by 'the workload was fitted' search '.workload.metric = "Copies"'
  } >rendered
  is_golden method.txt
}

# Prints a title, the answer of a comparison, and what a gate at 5% says.
answer_to() { # TITLE RESULT...
  echo "# $1"
  aiload compare "${@:2}" --json | jq -r '.variants[1] | .sentence, (.advice | strings), .why[]'
  { aiload compare "${@:2}" --fail-if-worse 5 >/dev/null; } 2>&1 || echo "status $?"
}

@test "golden: the verdicts on runs" {
  unpack_stored_results
  three old 1
  three same 1.001
  three slow 1.2
  three fast 0.8
  three buffered 1 '.io = "buffered"'
  three cut 1 '.points |= .[:2] | .status = "interrupted"'
  three failing 1 "$(fails_at 2)"
  three broken 1 "$(fails_at 3) | .points[2] += {errors: 500, limited_by: \"errors\"}"
  for n in 0 1 2 3; do made early$n "pow(1.02; $n)"; done
  for n in 4 5 6 7; do made late$n "pow(1.02; $n)"; done
  SOURCE=results/training/result.json three plain 1
  SOURCE=results/training/result.json three both 0.5 '.points[].checkpoint.seconds *= 10'
  aiload import "$FIXTURES/published/supermicro-75.txt" >target.json
  {
    for name in same slow fast buffered cut failing broken; do answer_to $name old?.json "$name"?.json; done
    answer_to 'single runs' old1.json slow1.json
    answer_to 'a drift' early?.json late?.json
    answer_to 'a trade-off' plain?.json both?.json
    answer_to 'a published result' target.json old1.json
  } >rendered
  is_golden verdicts-on-runs.txt
}

@test "golden: the verdicts on slices" {
  unpack_stored_results
  jq -c '.slices[].point.latency_ms.mean = 1 | ., .' results/slices/rounds.jsonl >rounds
  jq '.settings.until_percent = 3' results/slices/sweep.json >state
  mv state results/slices/sweep.json
  # The edit is to the second variant's slices, and may use the round's number.
  answer_after() { # TITLE JQ-EDIT
    jq -sc "range(length) as \$round | .[\$round] | (.slices[] | select(.variant == 1)) |= ($2)" rounds >results/slices/rounds.jsonl
    answer_to "$1" results/slices
  }
  # shellcheck disable=SC2016 # the dollars are for jq
  {
    answer_after 'equal' .
    answer_after 'slower' '.point.latency_ms.mean *= 3'
    answer_after 'short of the load' '.achieved = 0.6 | .point.valid = false'
    answer_after 'frequent stalls' '.point.latency_ms.mean *= if $round % 7 == 0 then 9 else 1 end'
    answer_after 'a few stalls' '.point.latency_ms.mean *= if $round % 15 == 0 then 100 else 1 end'
    answer_after 'a larger flush' '.flush.seconds += 1'
  } >rendered
  is_golden verdicts-on-slices.txt
}
