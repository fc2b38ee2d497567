#!/usr/bin/env bats
load common

READER=(--workload "$FIXTURES/lenient.xml" --warmup 0)

# bats test_tags=slow
@test "threads: a search finds the load that a bandwidth cap allows, and blames the storage" {
  mount_faulty f
  inject f "read .dat cap $((655360 * 5 + 200000))"
  aiload search --workload "$FIXTURES/reader.xml" --warmup 0 --runtime 5 -s r f >out
  holds r '.kind == "search" and .score.load == 5 and (.score.at_least | not)
    and (.probes | map(select(.valid | not)) | all(blames_storage)) and (.score.stopped_by | IN("storage", "unclear"))
    and [.probes[:4][].load] == [1, 2, 4, 8] and [.points[].load] == [5] and .sizing.slowed_first.op == "read"'
  holds r '.probes[3].seconds == 3 and .points[0].seconds == 5 and .score.overall_response_time_ms == .points[0].latency_ms.mean'
  holds r '.sizing.capacity_bytes == 5 * 1048576 and (.points[0].bytes_per_s / 3276800 - 1 | fabs) < 0.1'
  mentions "$(cat out)" '5 MiB'
  mentions "$(cat results/r/disclosure.html)" '5 MiB'
  xmllint --noout --schema "$TOP/reports/disclosure.xsd" results/r/disclosure.xml
}

@test "a latency bound that no load meets gives status 3" {
  mount_faulty f
  inject f 'read .dat delay 5'
  for bound in max-latency max-p99; do
    run aiload search "${READER[@]}" --runtime 1 --$bound 2 -s $bound f
    [ "$status" = 3 ]
    holds $bound ".score == null and .sizing.stopped_by == \"$bound\" and .points == [] and .probes[0].failed_rules[0].limit == 2"
  done
}

@test "a capped search says at least, and --ladder runs what it suggests" {
  measure search "${READER[@]}" --runtime 1 --max-load 3 --ladder --json -s r m >both.json
  holds both.json '.score | .load == 3 and .at_least and .stopped_by == "max-load"'
  holds both.json '(.sizing.ladder_command | test("^aiload run --load 1 --incr-load 1 --num-runs 3 .*--runtime 1 /")) and [.ladder.points[].load] == [1, 2, 3]'
  holds r-ladder '.kind == "run" and .status == "complete"'
}

# With limits that no busy machine can miss.
write_easy_workload() { write_workload easy.xml 1 50 '<op kind="stat" percent="100"/>' 'overall-rate="1" stream-rate="0"'; }

@test "the ladder of a search with limits on time and space can be run" {
  write_easy_workload
  aiload search --workload easy.xml --warmup 0 --runtime 0.5 --max-load 2 --time-limit 1m --max-space 1G --ladder -s r m
  holds r-ladder '.status == "complete"'
  PATH=$BUILD:$PATH sh -c "$(jq -r .sizing.ladder_command results/r/result.json) -s by-hand"
  holds by-hand '[.points[].load] == [1, 2]'
}

@test "a search's ladder keeps its monitor, label and other options" {
  write_easy_workload
  printf '#!/bin/sh\necho "$@" >>"%s/calls"\n' "$WORK" >monitor
  chmod +x monitor
  printf '%s\n' "PRIME_MON_SCRIPT=$WORK/monitor" PRIME_MON_ARGS=hello STOP_ON_INVALID=yes >rc
  aiload search -r rc --workload easy.xml --warmup 0 --runtime 0.5 --max-load 2 --label nightly --tag rig=a --seed 7 --ladder -d there -s r m
  kept='.label == "nightly" and .tags.rig == "a" and (.settings | .monitor_args == "hello" and .stop_on_invalid and .seed == 7 and .loads == [1, 2])'
  holds there/r-ladder/result.json "$kept"
  rm calls
  PATH=$BUILD:$PATH sh -c "$(jq -r .sizing.ladder_command there/r/result.json) -s by-hand"
  holds there/by-hand/result.json "$kept"
  [ "$(grep -c hello calls)" = 2 ]
}

@test "after finding 19, a search suggests a ladder that ends at 19" {
  write_easy_workload
  aiload search --workload easy.xml --warmup 0 --runtime 0.5 --max-load 19 -s r m
  holds r '.score.load == 19 and (.sizing.ladder_command | startswith("aiload run --load 1 --incr-load 1 --num-runs 19 "))'
}

@test "space caps a search, and a shrunken set means direct I/O and capacity at full size" {
  need_disk
  # With limits that no busy machine can miss, so that there is a score.
  sed 's/<limits[^>]*>//; s/<workload [^>]*>/&<limits overall-rate="1" stream-rate="0" balance="100"\/>/' "$TOP/workloads/builtin/ai_image.xml" >w.xml
  aiload search --workload w.xml --max-space 130M --warmup 0 --runtime 1 -s r m
  holds r '.io == "direct" and .search.cap == 2 and .search.capped_by == "capacity" and .workload.dataset_bytes_per_job <= 67108864'
  holds r '.score.load == 2 and .sizing.capacity_bytes == 2 * 104700313600 and .sizing.bytes_written_per_day == 2 * 1572864 * 86400'
  [ "$(du -sm m | cut -f1)" -le 130 ]
}

@test "a time limit picks the windows, and plan shows them" {
  aiload plan --search --quick --json m >plan.json
  holds plan.json '.io == "direct" and .settings.time_limit_s == 300 and .settings.runtime_s == 33 and .search.probe_runtime_s == 5 and .expected_seconds <= 300'
  aiload search "${READER[@]}" --time-limit 10 -s r m
  holds r '.score.stopped_by == "time-limit" and .score.at_least and .settings.runtime_s == 2'
  refused time-limit-too-short --time-limit --warmup -- search --time-limit 1m --runtime 60 m
  refused does-not-fit --max-space '64 MiB' -- search --max-space 1M m
  refused bad-value --max-latency 0 -- search --max-latency 0 m
  refused conflicting-options --max-load --search -- plan --max-load 3 m
}

@test "an interrupted search keeps its probes" {
  start search "${READER[@]}" --runtime 2 -s r m
  await holds r '.probes | length == 1'
  kill -TERM "$PID"
  finish
  [ "$status" = 143 ]
  holds r '.status == "interrupted" and (.probes | length) == 1 and .score == null'
}

# bats test_tags=slow
@test "threads: a baseline measures known bandwidth, and the ceiling follows" {
  mount_faulty f
  inject f 'read .dat cap 210000000'
  aiload baseline --size 160M --streams 4 --warmup 0.2 --runtime 1 -s r f >out
  holds r '.kind == "baseline" and (has("points") or has("score") | not) and ([.tests[] | select(.group == "corner")] | length) == 6 and .io == "direct"'
  holds r '.tests[2] | .name == "64 KiB sequential read" and .bytes_per_s < 220e6 and .bytes_per_s > 20e6 and .write_bytes == 0'
  holds r '.tests[5] | .ops["random-write"].count / .op_count | . > 0.19 and . < 0.21'
  holds r '.ceiling | .ai_jobs == (1 / (98566144 / .read_bytes_per_s + 1572864 / .write_bytes_per_s) | floor)'
  aiload report results/r | cmp - results/r/disclosure.txt
}

# bats test_tags=slow
@test "a baseline's curves, grid and members" {
  need_plain_build
  need_loop
  truncate -s 400M a.img
  device=$(losetup -f --show -b 4096 "$WORK/a.img")
  aiload provision --execute --mount m "$device"
  aiload baseline --size 160M --streams 2 --warmup 0 --runtime 0.1 --curve --grid --members -s r m >out 2>log
  holds r '[.tests[] | select(.group == "curve")] | length == 72 and ([.[:12][].percent_of_peak] == [range(10; 121; 10)])'
  holds r '(.tests[6].requested_ops_per_s / .tests[0].ops_per_s - 0.1 | fabs) < 0.001'
  holds r '[.tests[] | select(.group == "grid")] | length == 66 and .[0].block_bytes == 4096 and [.[:3][].streams] == [1, 10, 40]'
  holds r "all(.tests[]; .errors == 0) and .members[0].name == \"${device#/dev/}\" and .members[0].bytes > 0"
  [ "$(grep -o '<figure' results/r/disclosure.html | wc -l)" = 7 ]
  xmllint --noout --schema "$TOP/reports/disclosure.xsd" results/r/disclosure.xml
  refused bad-value --size '160 MiB' -- baseline --size 1M m
}

@test "wrong data stops a search, and is not called a speed limit" {
  mount_faulty f
  inject f 'read job-1/ corrupt 100'
  aiload search "${READER[@]}" --runtime 1 --verify -s r f
  holds r '.score.load == 1 and .score.stopped_by == "errors"'
  warns r probe-errors job-1/READS-0/ 'offset 0'
}

@test "a ladder that could never fit is refused before the search" {
  need_loop
  mount_image x 320M mkfs.xfs -q
  refused does-not-fit --ladder -- search --quick --ladder x
}

@test "a baseline runs every test, and gives a ceiling" {
  need_disk
  aiload baseline --size 160M --warmup 0 --runtime 1 -s b m
  holds b '(.tests | length) == 10 and .ceiling.read_bytes_per_s > 0 and .ceiling.write_bytes_per_s > 0'
}
