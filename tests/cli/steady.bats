#!/usr/bin/env bats
# Whether a point was steady, and --warmup auto. A delay far above this machine's noise sets the latency.
load common

READS=(run --workload w.xml --runtime 5)

slow_mount() { # MS
  mount_faulty f
  write_workload w.xml 4 5 '<op kind="read" percent="100" size="4K"/>'
  inject f "read .dat delay $1"
}

@test "a point that slows down is not steady, and one that is too short does not say" {
  slow_mount 20
  start "${READS[@]}" --warmup 0 -s r f
  await logged "$MEASURING"
  inject f 'read .dat delay 120'
  finish
  holds r '.points[0] | (has("drift") | not) and (.steady | .reached == false and .range_percent > 50 and .slope_percent > 30)'
  warns r unsteady
  measure "${READS[@]}" --warmup 0 --runtime 2 -s short f
  holds short '.points[0] | has("steady") and .steady == null'
  lacks_warning short unsteady
}

# bats test_tags=slow
@test "threads: --warmup auto waits until the latency has settled, and a resumed run does so too" {
  slow_mount 20
  start "${READS[@]}" --warmup auto -s r f
  await logged "$WARMING_UP"
  sleep 2
  inject f 'read .dat delay 120'
  finish
  holds r '.settings.warmup_s == "auto" and (.points[0] | .warmup_seconds >= 8 and .warmup_seconds < 26 and .steady.reached)'
  lacks "$(cat log)" '[never-settled]'
  lacks_warning r unsteady
  measure run --resume results/r --load 2
  holds r '.settings.warmup_s == "auto" and .points[1].warmup_seconds >= 6'
}

# bats test_tags=slow
@test "--warmup auto gives up after 25 rounds, and says so" {
  slow_mount 1
  inject f 'read .dat swing 400000'
  measure "${READS[@]}" --warmup auto --runtime 1 -s r f 2>log
  holds r '.points[0].warmup_seconds | . >= 26 and . < 30'
  logged '[never-settled]'
}

@test "a plan states the longest automatic warm-up, and only a run takes one" {
  aiload plan --warmup Auto --dataset-per-job 64M --json m >plan.json
  holds plan.json '.max_warmup_seconds == 1501 and .running_seconds == 601 and .settings.warmup_s == "auto"'
  echo WARMUP_TIME=auto >auto.rc
  mentions "$(aiload plan -r auto.rc --dataset-per-job 64M m)" '5 min 1 s' '25 min 1 s'
  refused conflicting-options auto -- search -r auto.rc m
  refused conflicting-options auto -- plan --search --warmup auto m
  refused conflicting-options auto -- baseline --warmup auto m
  refused conflicting-options auto -- sweep --warmup auto --dir a=m --dir b=m
}

@test "an automatic warm-up conforms by the time that each point really took" {
  warmed() { # SECONDS-OF-THE-SECOND-POINT
    jq ".settings.warmup_s = \"auto\" | .points[].warmup_seconds = 400 | .points[1].warmup_seconds = $1" "$FIXTURES/golden/clients.json" >r.json
    measure check r.json --json | jq '.rules[] | select(.rule == "warmup").met'
  }
  [ "$(warmed 301)" = true ]
  [ "$(warmed 299)" = false ]
}
