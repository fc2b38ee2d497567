#!/usr/bin/env bats
# An option either takes effect or is refused.
load common

@test "report refuses an option that its format cannot show" {
  result=$FIXTURES/golden/troubled.json
  echo '<svg xmlns="http://www.w3.org/2000/svg" width="5" height="5"/>' >rack.svg
  for format in csv json prometheus; do
    refused no-effect --no-appendix $format -- report "$result" --no-appendix --format $format
  done
  for format in csv prometheus; do
    refused no-effect --diagram $format -- report "$result" --diagram rack.svg --format $format
  done
  refused no-effect --sut csv -- report "$result" --sut "$FIXTURES/sut-format-1.xml" --format csv
}

@test "provision refuses the options of a stripe for one device" {
  need_loop
  device=$(new_device a)
  refused no-effect --chunk -- provision --mount m --chunk 64K "$device"
  refused no-effect '--volume md' -- provision --mount m --volume md "$device"
}

@test "an rc file's keys that a command does not use are named" {
  printf '%s\n' LOAD=3 TIME_LIMIT=1m >rc
  aiload plan -r rc "${SMALL[@]}" m 2>log
  logged TIME_LIMIT ignored
  lacks "$(cat log)" LOAD
  aiload plan --search -r rc "${SMALL[@]}" m 2>log
  logged rc LOAD
  lacks "$(cat log)" TIME_LIMIT
  echo UNTIL=5 >rc
  aiload plan -r rc "${SMALL[@]}" m 2>log
  logged rc UNTIL
  refused unknown-option --step-time 'other commands' -- workloads --step-time 1s
  echo PRIME_MON_ARGS=hello >rc
  refused missing-option PRIME_MON_ARGS PRIME_MON_SCRIPT -- plan -r rc "${SMALL[@]}" m
}

@test "a step that would add no point is refused" {
  refused missing-option --incr-load --num-runs -- plan "${SMALL[@]}" --load 5 --incr-load 2 m
  refused missing-option --incr-load --num-runs -- plan "${SMALL[@]}" --quick --load 5 --incr-load 2 m
  aiload plan "${SMALL[@]}" --quick --incr-load 2 --json m >plan.json
  holds plan.json '.settings.loads == [1, 3, 5]'
}

@test "record takes no --duration, which would stretch its trace's true times" {
  refused unknown-option --duration -- record --root m --output w.xml --duration 30 -- true
}
