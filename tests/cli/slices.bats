#!/usr/bin/env bats
# Sweeps with --until or --search. tests/unit/slices.c has their statistics.
load common

ANY_LOAD=(--workload "$FIXTURES/lenient.xml" --warmup 0 --runtime 0.1)
BRIEF=("${ANY_LOAD[@]}" --load 1)

two_mounts() { # RULE-OF-A RULE-OF-B
  mount_faulty a
  mount_faulty b
  inject a "$1"
  inject b "$2"
  MOUNTS=(--dir a=a --dir b=b)
}

has_rounds() { [ "$(wc -l <results/s/rounds.jsonl)" -ge "$1" ]; }
orders() { jq -r '[.slices[].variant] | join("")' "results/$1/rounds.jsonl"; }

@test "slices tell two mounts apart in one sentence, which report and compare repeat" {
  two_mounts 'read .dat delay 10' 'read .dat delay 30'
  run aiload sweep "${BRIEF[@]}" "${MOUNTS[@]}" --until 60 --fail-if-worse 20 --execute -s s
  [ "$status" = 3 ]
  mentions "${lines[-1]}" --fail-if-worse 20%
  mentions "$output" "$(jq -r '.variants[1].sentence' results/s/comparison.json)"
  reason=$(jq -r '.variants[1].why[0]' results/s/comparison.json)
  mentions "$output" "$reason"
  mentions "$reason" read ms
  # The progress of round 8 shows that b takes longer.
  mentions "$output" 8 'b +'
  holds results/s/comparison.json '.until.settled and .until.rounds >= 20 and .until.reached_percent <= 60
    and (.variants[1] | .verdict == "worse" and .decided_by == "response-time" and .headline.settled and .headline.percent_low > 20 and .headline.percent < 400)
    and (.variants[1].values | length) == .until.rounds'
  [ "$(orders s | sort -u | xargs)" = "01 10" ]
  grep -q 'class="bar' results/s/comparison.html
  aiload report results/s | diff - results/s/comparison.txt
  aiload compare results/s/* --json | diff - results/s/comparison.json
  aiload compare results/s --fail-if-worse 2000 >/dev/null
  aiload compare results/s --metric p99 --json >p99.json
  holds p99.json '.metric == "p99"'
  refused not-like-for-like results/s -- compare results/s "$FIXTURES/format-1"
}

@test "the seed decides the order of the slices" {
  mkdir n
  for run in 1:first 1:again 2:other; do
    for _ in 1 2 3 4 5; do
      rm -rf results
      start sweep "${BRIEF[@]}" --dir a=m --dir b=n --until 0.1 --seed "${run%:*}" --execute -s s
      await has_rounds 8
      kill -INT "$PID"
      finish
      logged '[round-repeated]' || break # a pause makes it take a round again, in another order
    done
    orders s | head -8 >"${run#*:}"
  done
  cmp first again
  run ! cmp first other
}

@test "at the time limit it says how long the rest would take, and the gate is undecided" {
  two_mounts 'read .dat delay 10' 'read .dat delay 30'
  run aiload sweep "${BRIEF[@]}" "${MOUNTS[@]}" --until 0.1 --time-limit 10 --dataset-per-job 1M --execute -s s
  [ "$status" = 0 ]
  mentions "$output" 0.1% --time-limit
  mentions "$output" 'aiload sweep --execute --resume'
  holds results/s/sweep.json '.status == "out of time"'
  holds results/s/comparison.json '.until.seconds_needed > 1 and .variants[1].headline.settled == false'
  inside=$(jq '.variants[1].headline | (.percent + .percent_high) / 2' results/s/comparison.json)
  run aiload compare results/s --fail-if-worse "$inside"
  [ "$status" = 4 ]
}

@test "Ctrl-C keeps the rounds, and --resume adds to them, after a torn line too" {
  mkdir n
  start sweep "${BRIEF[@]}" --dir a=m --dir b=n --until 0.1 --execute -s s
  await has_rounds 4
  kill -INT "$PID"
  finish
  [ "$status" = 130 ]
  mentions "$(cat out)" "$(jq -r '.variants[1].sentence' results/s/comparison.json)"
  cp results/s/rounds.jsonl before
  kept=$(wc -l <before)
  holds results/s/comparison.json ".until.rounds == $kept"
  printf '{"slice_s":0.1,"sli' >>results/s/rounds.jsonl
  start sweep --resume results/s --execute
  await has_rounds $((kept + 2))
  kill -INT "$PID"
  finish
  head -n "$kept" results/s/rounds.jsonl | cmp - before
  holds results/s/comparison.json ".until.rounds > $kept and .until.rounds == $(jq -s length results/s/rounds.jsonl)"
}

@test "a mount that keeps missing the rate loses, although its ops are the quicker" {
  two_mounts 'read .dat delay 10' 'read .dat cap 160000'
  write_workload one.xml 1 50 "<op kind='read' percent='100' size='16K'/>" "overall-rate='60' stream-rate='60'"
  run aiload sweep --workload one.xml --load 1 --warmup 0 --runtime 0.3 "${MOUNTS[@]}" --metric cpu --until 50 --time-limit 10 \
    --dataset-per-job 8M --execute -s s
  [ "$status" = 3 ]
  warns results/s/comparison.json missed-slices b
  holds results/s/comparison.json '.variants[1] | .decided_by == "rate" and .keeps_missing and .achieved.mean < 0.5 and .rank == 2'
}

@test "a failing op ends the slices, since it could look fast" {
  two_mounts 'read .dat delay 1' 'read .dat error 5'
  run aiload sweep "${BRIEF[@]}" "${MOUNTS[@]}" --until 50 --execute -s s
  [ "$status" = 1 ]
  mentions "$output" b: 'Input/output error'
}

@test "a mistyped mount option leaves its variant out, and the rest are compared" {
  need_loop
  need_disk
  run aiload sweep "${BRIEF[@]}" --image 320M --mount-options noatime --mount-options noatmie --mount-options noatime,logbufs=4 \
    --until 400 --execute -s s
  [ "$status" = 1 ]
  holds results/s/comparison.json '[.variants[].label] == ["noatime", "noatime,logbufs=4"] and .missing == ["noatmie"]
    and .until.settled'
  warns results/s/comparison.json variant-failed noatmie mount
  run aiload compare results/s --fail-if-worse 1000000
  [ "$status" = 4 ]
  mentions "${lines[-1]}" --fail-if-worse noatmie
  run aiload sweep --resume results/s --execute
  [ "$status" = 1 ]
  mentions "${lines[-1]}" noatmie
  nothing_is_left
}

@test "a round is taken again after a pause, although it kept its rate" {
  mkdir n
  write_workload one.xml 1 50 "<op kind='read' percent='100' size='16K'/>" "overall-rate='1' stream-rate='1'"
  start sweep --workload one.xml --load 1 --warmup 0 --runtime 1.5 --dir a=m --dir b=n --until 0.1 --execute -s s
  await has_rounds 1
  sleep 0.5
  kill -STOP "$PID"
  sleep 0.4
  kill -CONT "$PID"
  await has_rounds 2
  kill -INT "$PID"
  finish
  logged '[round-repeated]'
  jq -se 'all(.[].slices[].point; .paused_seconds == 0)' results/s/rounds.jsonl
}

# bats test_tags=slow
@test "slices of training find the mount whose checkpoints are slow" {
  two_mounts 'write _checkpoints delay 2' 'write _checkpoints delay 40'
  run aiload sweep --workload "$FIXTURES/format-1-additions/training.xml" --load 1 --warmup 0 --runtime 0.6 "${MOUNTS[@]}" \
    --until 400 --time-limit 20 --fail-if-worse 20 --execute -s s
  [ "$status" = 3 ]
  holds results/s/comparison.json '.variants[1] | .verdict == "worse" and .decided_by == "checkpoint-save"'
}

@test "mount options share one file system, and a write-back option withholds \"the same\"" {
  need_loop
  need_disk
  sweep=(sweep "${BRIEF[@]}" --image 320M --fs ext4 --mount-options noatime --mount-options "noatime,commit=60" --until 400 -s s)
  aiload "${sweep[@]}" --json >plan.json
  holds plan.json '[.variants[].shares_with] == [null, "noatime"]'
  [ "$(aiload "${sweep[@]}" | grep -c mkfs.ext4)" = 1 ]
  measure "${sweep[@]}" --execute 2>log
  [ "$(grep -c mkfs.ext4 log)" = 1 ]
  holds results/s/sweep.json '[.variants[].description.host.mounts[0].options | test("commit=60")] == [false, true]'
  holds results/s/comparison.json 'all(.variants[]; .builds == 1 and .flush.seconds > 0 and .flush.bytes > 0 and .drives.iops > 0)
    and (.variants[1] | .write_back_settings == ["commit"] and .verdict != "same" and (.verdict != "unknown" or .withheld))'
  nothing_is_left
}

@test "slices that look the same are lengthened past the write-back" {
  need_loop
  need_disk
  start sweep "${BRIEF[@]}" --image 320M --mount-options noatime --mount-options strictatime --until 400 --execute -s s
  await has_rounds 1
  kill -INT "$PID"
  finish
  # Twenty equal rounds stand in for the wait, as if aiload had chosen their length.
  head -1 results/s/rounds.jsonl | jq -c '.slices[1] = .slices[0] + {variant: .slices[1].variant} | . as $round | range(20) | $round' >equal
  mv equal results/s/rounds.jsonl
  jq '.may_lengthen = true' results/s/sweep.json >state
  mv state results/s/sweep.json
  run aiload sweep --resume results/s --time-limit 1m --execute
  holds results/s/comparison.json '.variants[1].decided_by == "write-back" and .until.long_slice_s >= 10'
  long_slice="$(jq '.until.long_slice_s + 0' results/s/comparison.json) s"
  mentions "$output" "$long_slice" --time-limit
  start sweep --resume results/s --time-limit 24h --execute
  await logged '[longer-slices]' "$long_slice"
  kill -INT "$PID"
  finish
  nothing_is_left
}

@test "file systems are built anew for each round, and the interval says so" {
  need_loop
  need_disk
  start sweep "${BRIEF[@]}" --image 320M --fs xfs --fs ext4 --until 0.1 --execute -s s
  await has_rounds 1
  await has_rounds 2
  kill -INT "$PID"
  finish
  [ "$(grep -c mkfs.xfs log)" = 1 ]
  # shellcheck disable=SC2016 # the dollar is for jq
  holds results/s/comparison.json '.until.rounds as $rounds | all(.variants[]; .builds == $rounds) and (.builds | test("\\b\($rounds)\\b"))'
  nothing_is_left
}

@test "--io is an axis, and the drive's requests say why" {
  need_disk
  write_workload one.xml 1 2000 "<op kind='read' percent='100' size='4K'/>" "overall-rate='1' stream-rate='1'"
  mount_image x 320M mkfs.xfs
  measure sweep --workload one.xml --load 1 --warmup 0 --runtime 0.5 --repeat 1 --dir x=x --io direct --io buffered --execute -s s
  holds results/s/comparison.json '[.variants[].label] == ["direct", "buffered"]
    and .variants[0].drives.read_request_bytes < 8192 and .variants[1].drives.read_request_bytes > 16384'
  lacks_warning results/s/comparison.json not-like-for-like
  lacks_warning results/s/comparison.json same-file-system
  mentions "$(jq -r '.variants[1].why[]' results/s/comparison.json)" IOPS "$(printf %.0f "$(jq '.variants[1].drives.iops' results/s/comparison.json)")"
  holds results/s/cell-2/result.json '.io == "buffered"'
}

@test "a time limit shrinks a ladder's windows and data set" {
  mkdir n
  aiload sweep --load '1 2' --time-limit 2m --dir a=m --dir b=n --json >plan.json
  holds plan.json '.expected_seconds <= 120 and .settings.runtime_s >= 1 and .settings.dataset_per_job_bytes < 16 * 1073741824'
  aiload sweep --load '1 2' --time-limit 2m --dataset-per-job 70M --dir a=m --dir b=n --json >plan.json
  holds plan.json '.settings.dataset_per_job_bytes == 70 * 1048576'
  refused time-limit-too-short 12 '12 min' -- sweep --load '1 2' --time-limit 2m --runtime 60 --warmup 0 --dir a=m --dir b=n
}

# bats test_tags=slow
@test "--search compares the highest valid loads, of paced and training workloads" {
  need_plain_build
  two_mounts 'read .dat cap 3500000' 'read .dat cap 1500000'
  write_workload paced.xml 1 61 "<op kind='read' percent='100' size='16K'/>"
  echo "<workload name='MODEL'><training name='T' batch='5' compute='100ms' readers='2'>
    <files directories='2' per-directory='50' size='20000'/></training></workload>" >model.xml
  for name in paced model; do
    aiload sweep --search --workload $name.xml --io direct --warmup 1 --runtime 2 --max-load 4 --repeat 1 "${MOUNTS[@]}" --execute -s $name
    holds results/$name/comparison.json '.metric == "score" and [.variants[].lowest_score] == [3, 1]
      and (.variants[1] | .verdict == "worse" and .decided_by == "score")'
  done
}

@test "the gate passes no search that met no limit, and no sweep that lacks a variant" {
  mkdir n
  run aiload sweep --search "${ANY_LOAD[@]}" --max-load 1 --repeat 2 --dir a=m --dir b=n --fail-if-worse 5% --execute -s s
  [ "$status" = 4 ]
  mentions "$(jq -r '.variants[1].why[]' results/s/comparison.json)" b max-load
  measure sweep "${BRIEF[@]}" --repeat 2 --dir a=m --dir b=n --dir third=m --execute -s t
  jq '(.cells[] | select(.label == "third")).status = "failed"' results/t/sweep.json >state
  mv state results/t/sweep.json
  run aiload compare results/t --fail-if-worse 999999999999
  [ "$status" = 4 ]
  mentions "${lines[-1]}" --fail-if-worse third
}

@test "what slices cannot do is refused" {
  mkdir n
  sweep=(sweep "${ANY_LOAD[@]}" --dir a=m --dir b=n)
  refused conflicting-options --until --load -- "${sweep[@]}" --until 3 --load '1 2'
  refused conflicting-options --until --repeat -- "${sweep[@]}" --until 3 --repeat 2
  refused conflicting-options --until --search -- "${sweep[@]}" --until 3 --search
  refused wrong-metric score -- "${sweep[@]}" --until 3 --metric score
  refused needs-two-variants --until -- sweep "${BRIEF[@]}" --dir a=m --until 3
  refused bad-arguments '--dir LABEL=m' -- sweep --until 3 m n
  refused unknown-option --dry-run --execute -- "${sweep[@]}" --dry-run
  [ ! -e results ]
}
