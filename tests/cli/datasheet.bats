#!/usr/bin/env bats
# aiload datasheet. Its storage is capped, so that it leaves the CPUs to the tests beside it.
# shellcheck disable=SC2016 # the dollars are for jq
load common
load bucket

SHEET=results/d/datasheet.json
SHORT=(--time-limit 30 --max-space 200M)
CAPS=('read . cap 60000000' 'write . cap 60000000')
# For jq: a section by its name, and one of its figures.
LOOK='def part($name): first(.sections[] | select(.name == $name)) // error("no such section");
  def figure($name): first(.figures[] | select(.name == $name)).value // error("no such figure");'

sheet_holds() { holds $SHEET "$LOOK $1"; }
has_status() { jq -e "$LOOK part(\"$1\").status == \"$2\"" $SHEET; } # SECTION STATUS
listing() { find f -type f -printf '%p %s\n' | sort; }

# The checkpoint and the model's load fit in any short sheet. The raw limits need more space.
start_small() {
  mount_faulty f
  inject f "${CAPS[@]}" "$@"
  start datasheet --time-limit 30 --max-space 64M -s d f
}

@test "a short sheet answers what fits, names the rest, and leaves the folder as it was" {
  mount_faulty f
  measure run --workload LOAD_MMAP --dataset-per-job 8M --runtime 0.2 -s own f
  echo mine >f/notes
  listing >before
  inject f "${CAPS[@]}"
  start datasheet "${SHORT[@]}" --label '<b>&' --tag rig=a -s d --json f
  most=0
  while kill -0 "$PID" 2>/dev/null; do
    used=$(du -sm "/dev/shm/${WORK##*/}/f" 2>/dev/null | cut -f1)
    most=$((used > most ? used : most))
    sleep 0.2
  done
  finish
  [ "$status" = 0 ]
  [ "$most" -gt 20 ]
  [ "$most" -le 212 ]
  listing | diff before -
  diff out $SHEET
  logged '[1/7]' left
  sheet_holds '.status == "complete" and .seconds < 45 and .tags == {rig: "a"}
    and [.sections[].name] == ["raw-limits", "ai-jobs", "training-large-files", "training-small-files", "checkpoint", "model-load", "kv-cache"]
    and all(.sections[]; (.answer | length) > 0 and (.result == null) != (.skipped == null) and (.command | startswith("aiload ")))
    and (part("checkpoint") | .status == "measured" and .command == "aiload run --workload CHECKPOINT \(.result | split("/results/")[0])/f")
    and part("kv-cache").status == "did-not-fit" and part("training-large-files").status == "did-not-fit"'
  for result in $(jq -r '.sections[].result // empty' $SHEET); do
    holds "$result/result.json" '.status == "complete" and .tags == {rig: "a"}'
    grep -q "href=\"parts/${result##*/}/disclosure.html\"" results/d/datasheet.html
  done
  lacks "$(cat results/d/datasheet.html)" '<b>'
  contains "$(cat results/d/datasheet.txt)" "$NOTICE"

  # Wherever it is moved to, it finds its parts.
  mv results/d moved
  aiload report moved --json >moved.json
  aiload report "$(jq -r "$LOOK"' part("checkpoint").result' moved.json)" >/dev/null
  refused unreadable datasheet -- check moved
}

@test "threads: Ctrl-C keeps the finished parts and removes the files, and --resume measures only the rest" {
  start_small
  await has_status checkpoint measured
  await test -d results/d/parts/model-load
  kill -INT "$PID"
  finish
  [ "$status" = 130 ]
  logged 'aiload datasheet --resume results/d'
  [ -z "$(ls -A f)" ]
  sheet_holds '.status == "interrupted" and (part("model-load") | .status == "pending" and .result == null)'
  cp results/d/parts/checkpoint/result.json first.json

  refused resume-differs -- datasheet --resume results/d m
  (cd m && aiload datasheet --resume ../results/d --time-limit 10 --max-space 65M)
  sheet_holds '.status == "complete" and .settings.max_space_bytes == 65 * 1048576 and (part("model-load") | .status == "measured" and (.result | endswith("/model-load-2")))'
  cmp first.json results/d/parts/checkpoint/result.json
  [ ! -e results/d/parts/checkpoint-2 ]
  [ -z "$(ls -A f)" ]
}

@test "the files of a killed sheet go with the next one, and a second sheet does not take those of a running one" {
  start_small 'read WEIGHTS hang 0'
  await test -e results/d/parts/model-load/result.json
  await sh -c 'find f -name "*.dat" | grep -q LOAD_MMAP'
  refused in-use -- datasheet "${SHORT[@]}" -s second f
  [ ! -e results/second ]
  kill -9 "$PID"
  finish
  [ -n "$(data_files f)" ]
  inject f "${CAPS[@]}"
  aiload datasheet --resume results/d --time-limit 10
  sheet_holds 'part("model-load").status == "measured"'
  [ -z "$(ls -A f)" ]
}

@test "a part that fails is named and gives no figure, and the rest go on" {
  start_small 'read CHECKPOINT error 5'
  finish
  [ "$status" = 1 ]
  logged checkpoint failed
  sheet_holds '.status == "complete" and (part("checkpoint") | .status == "failed" and .result == null and .figures == [])
    and part("model-load").status == "measured"'
  [ -z "$(ls -A f)" ]
}

@test "a part that is far too slow is stopped, and the sheet keeps to its time" {
  start_small 'read LOAD_MMAP delay 1500'
  finish
  sheet_holds '.seconds < 45 and part("model-load").status == "did-not-fit" and part("checkpoint").status == "measured"'
  [ -z "$(ls -A f)" ]
}

@test "on storage that crawls, it starts nothing that it could not stop in time" {
  mount_faulty f
  inject f 'write . cap 200000' 'read . cap 400000'
  run aiload datasheet "${SHORT[@]}" -s d f
  sheet_holds '.seconds < 45 and part("raw-limits").status == "did-not-fit"'
  [ ! -e results/d/parts/raw-limits ]
}

@test "it ends, and says so, where its data would pile up" {
  serve
  inject s 'set versioning' 'POST delete deny-versions' 'DELETE versionId 403'
  run -1 aiload datasheet --time-limit 30 --max-space 16M -s d "$B"
  mentions "$output" '[versions-stay]' 'aiload clean --set'
  sheet_holds '.status == "failed" and (.error | contains("old versions")) and part("model-load").status == "pending"'
}

@test "what would fail every part is refused before anything is written" {
  refused time-limit-too-short '20 s' -- datasheet --time-limit 20 m
  refused does-not-fit '1 MiB' -- datasheet --max-space 1M m
  refused bad-arguments -- datasheet
  refused bad-arguments -- datasheet m m
  refused unusable-folder absent -- datasheet absent
  refused nothing-to-resume -- datasheet --resume m/..
  mkdir m/aiload-data
  echo mine >m/aiload-data/notes
  refused foreign-files -- datasheet m
  [ ! -e results ]
}

@test "on a bucket, it runs what a bucket can do, and leaves the objects of others" {
  serve
  as_other put try/notes
  state >before
  aiload datasheet --time-limit 30 --max-space 40M -s d "$B"
  state | diff before -
  sheet_holds 'part("ai-jobs").status == "not-applicable" and part("kv-cache").status == "not-applicable"
    and part("checkpoint").status == "measured" and (part("model-load") | .status == "measured" and .workload == "LOAD_STREAM")'
  run ! grep -rF "$SECRET" results
  AWS_SECRET_ACCESS_KEY=other refused bad-keys -- datasheet -s other "$B"
  [ ! -e results/other ]
}

# Gives the stored sheet this mount, and derives its page again from parts that jq has edited.
derived_from() { # PART JQ-EDIT...
  rm -rf results
  mkdir results
  tar -xf "$FIXTURES/datasheets.tar.zst" -C results --no-same-owner fast
  mv results/fast results/d
  aiload inventory --json f >inventory.json
  jq --slurpfile host inventory.json '.mount = $host[0].mounts[0] | .settings.mounts = [.mount.path]' $SHEET >edited && mv edited $SHEET
  for ((i = 1; i < $#; i += 2)); do
    jq "${*:i+1:1}" "results/d/parts/${!i}/result.json" >edited
    mv edited "results/d/parts/${!i}/result.json"
  done
  aiload datasheet --resume results/d >/dev/null
}

@test "it suggests a change only on evidence, and each sweep that it names is accepted" {
  mount_faulty f
  idle='.points[].generator += {cpu_share: 0.2, host_cpu_share: 0.2} | .points[].checkpoint?.making_share = 0'
  saves_at() { echo "$idle"' | .points[].checkpoint |= (.min_seconds = .bytes / '"$1"')'; }
  loads_at() { echo '.points[] |= (.generator += {cpu_share: 0.2, host_cpu_share: 0.2} | .devices = [] | .model_load |= (.cpu_share = 0.2 | .min_seconds = .bytes / '"$1"'))'; }
  raw='.tests[].bytes_per_s = 2e9'
  drives() { echo "$raw"' | .members = ([2e9, 2e9, '"$1"'] | to_entries | map({name: "nvme\(.key)n1", bytes_per_s: .value}))'; }

  derived_from raw-limits "$(drives 1.9e9)" checkpoint "$(saves_at 1.5e9)" model-load "$(loads_at 1.5e9)"
  sheet_holds '.suggestions == []'

  derived_from raw-limits "$(drives 0.9e9)"' | .host.mounts[0].devices[0].solid_state = true' checkpoint "$(saves_at 0.5e9)" model-load "$(loads_at 0.5e9)"
  sheet_holds '[.suggestions[].code] == ["slow-drive", "not-preconditioned", "buffered-checkpoints", "low-read-ahead"]'
  mentions "$(jq -r '.suggestions[].evidence' $SHEET)" nvme2n1 900 2000
  mentions "$(jq -r '.suggestions[].evidence' $SHEET)" read-ahead '0.500 GB/s' '2.00 GB/s'
  need_disk
  mkdir other
  jq -r '.suggestions[].commands[] | select(startswith("aiload sweep"))' $SHEET >sweeps
  [ "$(wc -l <sweeps)" = 3 ]
  while read -r _ command; do
    command=${command//\/mnt\/test/m}
    read -ra words <<<"${command//\/mnt\/other/other}"
    [ "${words[-1]}" = --execute ]
    aiload "${words[@]::${#words[@]}-1}" </dev/null
  done <sweeps
}

@test "compare lays sheets side by side, with no change where one would mislead, and history lists them" {
  tar -xf "$FIXTURES/datasheets.tar.zst" --no-same-owner
  mkdir half
  jq '.label = "half" | (.sections[].figures[] | .value, .at_least) |= if type == "number" then . / 2 else false end
    | .sections[2].figures[0].at_least = true | .sections[5].is_doubtful = true' fast/datasheet.json >half/datasheet.json
  aiload compare fast half/datasheet.json --json >c.json
  row='def row($section; $figure): first(.figures[] | select(.section == $section and .figure == $figure and .datasheet == "half")) // error;'
  holds c.json "$row"' .kind == "datasheet-comparison" and (row("raw-limits"; "read_bytes_per_s").percent + 50 | fabs) < 0.1
    and (row("checkpoint"; "save_seconds") | .lower_is_better and (.percent + 50 | fabs) < 0.1)
    and row("ai-jobs"; "response_time_ms").percent == null and row("model-load"; "load_seconds").percent == null and row("training-large-files"; "load").percent == null'
  aiload compare fast bucket --json >c.json
  warns c.json not-like-for-like LOAD_STREAM LOAD_MMAP
  warns c.json part-missing
  refused no-effect -- compare fast half --fail-if-worse 5
  refused nothing-to-compare -- compare fast fast/parts/checkpoint
  refused no-effect -- report fast --format prometheus

  aiload history . --json >h.json
  holds h.json '[.results[].kind] == ["datasheet", "datasheet", "datasheet"] and .skipped == [] and (.results[0].answers | length) >= 5'
  jq '.format = 2' fast/datasheet.json >half/datasheet.json
  refused newer-format -- report half
  jq 'del(.sections[1].title)' fast/datasheet.json >half/datasheet.json
  refused damaged-result -- compare fast half
  aiload history . --json >h.json
  holds h.json '[.skipped[].path] == ["./half"]'
}

# bats test_tags=slow
@test "on capped storage, every answer agrees with the caps, within the time" {
  need_plain_build
  mount_faulty f
  inject f 'read . cap 400000000' 'write . cap 200000000'
  aiload datasheet --time-limit 150 --max-space 2G -s d f
  sheet_holds 'def near($wanted): . > 0.7 * $wanted and . < 1.1 * $wanted;
    .seconds < 165
    and (part("raw-limits") | (figure("read_bytes_per_s") | near(400e6)) and (figure("write_bytes_per_s") | near(200e6)))
    and (part("ai-jobs") | figure("load") | . >= 3 and . <= 4)
    and (part("training-small-files") | figure("load") | . >= 1 and . <= 2)
    and (part("training-large-files").raw_load | near(400 / 3177))
    and (part("checkpoint") | (112.4e9 / figure("save_seconds") | near(200e6)) and (112.4e9 / figure("restore_seconds") | near(400e6)))
    and (part("model-load") | 16.06e9 / figure("load_seconds") | near(400e6))
    and (part("kv-cache") | (.raw_load | near(11.5)) and all(.figures[]; .value == null))'
  [ -z "$(ls -A f)" ]
}
