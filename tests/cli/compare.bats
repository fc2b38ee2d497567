#!/usr/bin/env bats
load common

@test "compare lists what differs, and warns when the method does" {
  stored=$FIXTURES/format-1/result.json
  jq '.label = "=b<i>" | .io = "buffered" | .host.vm.swappiness = 60 | .host.mounts[0].options = "rw,relatime"
    | .points[].latency_ms.mean *= 1.5' "$stored" >b.json
  run aiload compare "$stored" b.json --fail-if-worse 20
  [ "$status" = 2 ]
  for value in '[not-like-for-like]' vm.swappiness rw,relatime 50.0%; do
    mentions "$output" "$value"
  done
  aiload compare "$stored" b.json --json >c.json
  warns c.json not-like-for-like direct buffered
  holds c.json '.variants[1] | .headline.percent_low == null and any(.details[]; .figure == "read p99 ms")'
  aiload compare "$stored" b.json --metric p99 --format csv | grep -qF "\"'=b<i>\",1,,headline,"
  aiload compare "$stored" b.json --format html >page.html
  lacks "$(cat page.html)" "<i>"
  refused given-twice 2 -- compare b.json b.json
  refused bad-arguments -- compare b.json
}

@test "a rehearsal is drawn over an imported result" {
  aiload import "$FIXTURES/published/supermicro-75.txt" >target.json
  aiload compare target.json "$FIXTURES/format-1" --json >c.json
  holds c.json '[.variants[].curve | length] == [15, 3] and .variants[1].verdict == "unknown"'
  warns c.json published
  aiload compare target.json "$FIXTURES/format-1" --format html | grep -q 'curve s1'
}

@test "two mounts with different delays are ranked correctly" {
  mount_faulty slow
  mount_faulty fast
  inject slow 'read .dat delay 12'
  inject fast 'read .dat delay 1'
  sweep=(sweep --workload "$FIXTURES/lenient.xml" --warmup 0 --runtime 1 --dir slow=slow --dir fast=fast -s s)
  mentions "$(aiload "${sweep[@]}")" '6 s'
  [ ! -e results ]
  measure "${sweep[@]}" --execute --json >c.json
  holds c.json '[.variants[] | [.label, .rank, .runs, .verdict]] == [["slow", 2, 3, "reference"], ["fast", 1, 3, "better"]]
    and [.cells[].label] == ["slow", "fast", "fast", "slow", "slow", "fast"]'
  aiload compare results/s/cell-? --json >again.json
  holds again.json ".variants[1].headline == $(jq .variants[1].headline c.json)"
  aiload sweep "${SMALL[@]}" --dir here=m --dir above=. --json >plan.json
  warns plan.json same-file-system here above
}

@test "XFS and ext4, each with noatime and strictatime, on a loop image" {
  need_loop
  need_disk
  measure sweep "${SMALL[@]}" --runtime 0.5 --image 320M --fs xfs --fs ext4 --mount-options noatime --mount-options strictatime \
    --repeat 2 --execute --json -s s >c.json 2>log
  holds c.json '[.variants[] | [.label, .runs]] == [["xfs noatime", 2], ["xfs strictatime", 2], ["ext4 noatime", 2], ["ext4 strictatime", 2]]
    and all(.cells[]; (.label | test("noatime")) == (.options_in_effect | test("noatime")))'
  lacks_warning c.json identical-variants
  lacks_warning c.json same-file-system
  holds s/cell-1 '.host.mounts[0].devices[0].direct_io and .warning_codes[0] == "loop-image"'
  grep -q '<svg' results/s/comparison.html
  nothing_is_left
}

@test "a failing cell is reported, the rest go on, and twins are pointed out" {
  need_loop
  need_disk
  run aiload sweep "${SMALL[@]}" --runtime 0.2 --image 320M --mount-options nonsense --mount-options defaults --mount-options relatime --repeat 1 --execute -s s
  [ "$status" = 1 ]
  warns results/s/comparison.json cell-failed 1 nonsense 'mount -t xfs'
  warns results/s/comparison.json identical-variants defaults relatime
  nothing_is_left
}

@test "an interrupted or killed sweep leaves nothing behind, and resumes" {
  need_loop
  need_disk
  start sweep "${SMALL[@]}" --runtime 2 --image 320M --fs xfs --fs ext4 --repeat 1 --execute -s s \
    --metric p99 --fail-if-worse 1000000 --sut "$FIXTURES/sut-format-1.xml"
  await sh -c "grep -wA99 2/2 log | grep -q '$MEASURING'"
  kill -INT "$PID"
  finish
  [ "$status" = 130 ]
  nothing_is_left
  refused resume-differs --repeat 1 2 -- sweep --resume results/s --repeat 2
  rm log
  start sweep --resume results/s --execute
  await logged "$MEASURING"
  kill -9 "$PID"
  finish
  mentions "$(aiload sweep --resume results/s 2>&1)" '[left-mounted]' results/s/mnt
  run aiload sweep --resume results/s --execute
  contains "$output" "--fail-if-worse"
  holds results/s/sweep.json '.status == "complete" and [.cells[].result] == ["cell-1", "cell-2.3"]'
  holds results/s/comparison.json '.metric == "p99"'
  holds results/s/sweep.json '.settings.fail_if_worse_percent == 1000000'
  holds results/s/cell-2.3/result.json '.sut["tested-by"] == "Storage lab"'
  nothing_is_left
}

@test "a sweep has provision's guards" {
  need_loop
  truncate -s 320M a.img
  mkfs.ext4 -q a.img
  device=$(losetup -f --show "$WORK/a.img")
  refused device-not-blank ext4 -- sweep "${SMALL[@]}" --execute "$device"
  refused does-not-fit '320 MiB' -- sweep --quick --wipe --execute "$device"
  refused missing-option --image --dir -- sweep "${SMALL[@]}"
  contains "$(wipefs "$device")" ext4
  [ ! -e results ]
  measure sweep "${SMALL[@]}" --runtime 0.2 --repeat 2 --wipe --execute "$device"
  [ -z "$(wipefs "$device")" ]
}

@test "a sweep of format 1 resumes" {
  mkdir -p n results/s
  cp "$FIXTURES/format-1/sweep.json" results/s
  cp "$FIXTURES/format-1/workload.xml" .
  measure sweep --resume results/s --execute
  holds results/s/sweep.json '.status == "complete" and [.cells[].label] == ["a", "b"]'
}

@test "a cell that a pause spoiled is measured again on --resume" {
  mkdir n
  start sweep --workload "$FIXTURES/lenient.xml" --warmup 0 --runtime 2 --repeat 1 --dir a=m --dir b=n --execute -s s
  await logged "$MEASURING"
  kill -STOP "$PID"
  sleep 0.6
  kill -CONT "$PID"
  finish
  holds results/s/cell-1/result.json '.points[0].paused_seconds > 0.4'
  mentions "$(aiload sweep --resume results/s 2>&1)" '[cell-repeated]' 1
  measure sweep --resume results/s --execute
  holds results/s/sweep.json '.status == "complete" and .cells[0].result == "cell-1.2"'
}

@test "a sweep runs no command that its dry run did not show" {
  need_loop
  sweep=(sweep "${SMALL[@]}" --runtime 0.2 --image 320M --mount-options noatime --mount-options relatime --repeat 1 -s s)
  aiload "${sweep[@]}" >plan
  measure "${sweep[@]}" --execute 2>log
  sed -nE "s,/dev/loop[0-9]+,LOOP,; s,$WORK/results/s/mnt,MOUNT,; s/^aiload: (.*(LOOP|MOUNT).*)/\1/p" log >ran
  grep -q wipefs ran
  while read -r command; do grep -qxF "    $command" plan; done <ran
  refused no-effect --chunk -- "${sweep[@]}" -s t --chunk 64K
}
