#!/usr/bin/env bats
load common

start_ladder() {
  start run "${SMALL[@]}" --runtime 2 --load "1 2 3" -s "$1" "${2:-m}"
  await logged 2/3 "$MEASURING"
}

@test "threads: SIGINT, SIGTERM and SIGHUP keep the finished points" {
  for signal in INT TERM HUP; do
    [ $signal != HUP ] || [ -z "$(trap -p HUP)" ] || continue # started under nohup
    start_ladder $signal
    kill -$signal "$PID"
    finish
    [ "$status" = $((128 + $(kill -l $signal))) ]
    holds $signal '.status == "interrupted" and [.points[].load] == [1] and .conforming == false'
    aiload report results/$signal | cmp - results/$signal/disclosure.txt
    rm log
  done
}

@test "kill -9 loses only the current point, and --resume finishes and extends the ladder" {
  start_ladder r
  kill -9 "$PID"
  finish
  zstd -t results/r/timeline.csv.zst
  holds r '.status == "running" and [.points[].load] == [1]'
  first=$(jq -c '.points[0]' results/r/result.json)
  refused resume-differs --runtime 2.0 3.0 -- run --resume results/r --runtime 3
  refused resume-differs --workload AI_IMAGE -- run --resume results/r --workload AI_IMAGE
  measure run --resume results/r --load 5
  holds r ".status == \"complete\" and [.points[].load] == [1, 2, 3, 5] and .points[0] == $first and .resumed[0].after_points == 1"
  mentions "$(cat results/r/disclosure.txt)" "$(jq -r '.resumed[0].utc' results/r/result.json)"
  [ "$(zstd -dc results/r/timeline.csv.zst | wc -l)" = 17 ]
}

@test "a full results disk is an error that leaves the earlier result whole" {
  need_root
  mkdir results
  mount -t tmpfs -o size=2M none results
  start_ladder r
  cat /dev/zero >results/filler || true
  finish
  [ "$status" = 1 ]
  logged results/r/ 'No space left'
  holds r '[.points[].load] == [1]'
  aiload report results/r | cmp - results/r/disclosure.txt
  zstd -t results/r/timeline.csv.zst
}

@test "a closed pipe is an error, and the result is whole" {
  "$AILOAD" run "${SMALL[@]}" -s r m 2>log | true
  [ "${PIPESTATUS[0]}" = 1 ]
  grep -q 'Broken pipe' log
  holds r '.status == "complete"'
}

@test "threads: on a hung mount the watchdog names the op, and Ctrl-C works" {
  mount_faulty f
  start_ladder r f
  inject f 'read job-1/READS-0 hang 0'
  await logged '[stuck]' read /job-1/READS-0/ .dat
  kill -INT "$PID"
  finish
  [ "$status" = 130 ]
  holds r '.status == "interrupted" and [.points[].load] == [1]'
}

@test "a second signal exits at once" {
  mount_faulty f
  start_ladder r f
  inject f 'stat job-0/READS hang 0'
  sleep 0.3
  kill -TERM "$PID"
  sleep 0.2
  kill -TERM "$PID"
  finish
  [ "$status" = 143 ]
  holds r '.status == "running" and [.points[].load] == [1]'
}

@test "a truncated, foreign or newer result gets a clear error" {
  head -c 3000 "$FIXTURES/format-1/result.json" >cut.json
  echo '{"fio version": "3.33"}' >foreign.json
  jq '.format = 2' "$FIXTURES/format-1/result.json" >newer.json
  jq '.points = 3' "$FIXTURES/format-1/result.json" >damaged.json
  refused truncated-json cut.json -- report cut.json
  refused not-a-result foreign.json -- report foreign.json
  refused newer-format newer.json 2 -- report newer.json
  refused damaged-result damaged.json points -- report damaged.json
  refused bad-json LICENSE -- report "$TOP/LICENSE"
}
