#!/usr/bin/env bats
# Devices and mounts are known by what they are. tests/guest covers drives with several paths.
load common

KEPT=(--workload "$FIXTURES/format-1/workload.xml" --warmup 0)

# fake PROGRAM BODY: found before the real one, and notes its calls in "calls"
fake() {
  mkdir -p bin
  printf '#!/bin/sh\necho "%s $*" >>%s/calls\n%s\n' "$1" "$WORK" "$2" >"bin/$1"
  chmod +x "bin/$1"
  PATH=$WORK/bin:$PATH
}

# Attaches an image with a file system on it under the name DEVICE.
put_photos_at() {
  truncate -s 320M photos.img
  mkfs.ext4 -q -L photos photos.img
  losetup -d "$1"
  await losetup "$1" "$WORK/photos.img"
}

has_photos() { [ "$(blkid -p -o value -s LABEL photos.img)" = photos ]; }

interrupt_at() { # VALUE
  await logged "$1"
  kill -TERM "$PID"
  finish
  rm log
}

@test "a mounted image is refused through a hard link or a loop device on top" {
  need_loop
  device=$(new_device a)
  mkfs.ext4 -q "$device"
  mount "$device" m
  ln a.img link.img
  twin=$(losetup -f --show "$WORK/link.img")
  refused same-device .img -- provision --execute --wipe --mount x "$twin"
  losetup -d "$twin"
  above=$(losetup -f --show "$device")
  run aiload provision --execute --wipe --mount x "$above"
  losetup -d "$above"
  [ "$status" = 2 ]
  mentions "$output" '[same-device]' "${device#/dev/}"
}

@test "teardown spares a file system that is also attached under another name" {
  need_loop
  aiload provision --execute --mount m "$(new_device a)"
  losetup -f "$WORK/a.img"
  refused same-device .img -- teardown --execute m
  mountpoint m
}

@test "provision stops when a name passes to another device between two steps" {
  need_loop
  device=$(new_device a)
  mkfs.ext4 -q "$device"
  truncate -s 320M photos.img
  mkfs.ext4 -q -L photos photos.img
  fake wipefs "$(command -v wipefs) \"\$@\"; [ -e $WORK/swapped ] || { touch $WORK/swapped; losetup -d $device; sleep 0.5; losetup $device $WORK/photos.img; }"
  run aiload provision --execute --wipe --mkfs-options -f --mount x "$device"
  [ "$status" = 1 ]
  mentions "$output" '[device-changed]' "$device"
  has_photos
}

@test "a file system that appears after the check is neither formatted nor wiped" {
  need_loop
  device=$(new_device a)
  mkfs.ext4 -q "$device"
  fake wipefs "$(command -v wipefs) \"\$@\"; [ -e $WORK/made ] || { touch $WORK/made; mkfs.ext4 -q -L photos $device; }"
  run aiload provision --execute --wipe --mount x "$device"
  [ "$status" = 1 ]
  mentions "$output" '[device-not-blank]' ext4
  [ "$(blkid -p -o value -s LABEL "$device")" = photos ]
}

@test "a step that fails is itself undone" {
  need_loop
  devices=("$(new_device a)" "$(new_device b)")
  # shellcheck disable=SC2016 # the fake expands it
  fake mdadm '[ "$1" != --create ]'
  run aiload provision --execute --mount x "${devices[@]}"
  [ "$status" = 1 ]
  [ "$(cut -d' ' -f2 calls | xargs)" = "--create --stop --zero-superblock" ]
  fake mkfs.xfs "$(command -v mkfs.xfs) \"\$@\"; exit 1"
  run aiload provision --execute --mount x "${devices[0]}"
  [ "$status" = 1 ]
  [ -z "$(wipefs "${devices[0]}")" ]
}

@test "a resumed sweep spares another image at its device's name, and follows its own to a new one" {
  need_loop
  device=$(new_device a)
  start sweep "${KEPT[@]}" --runtime 2 --repeat 1 --execute -s s "$device"
  interrupt_at "$MEASURING"
  put_photos_at "$device"
  refused device-changed "$device" -- sweep --resume results/s --execute --wipe
  refused device-changed "$device" -- sweep --resume results/s --execute --wipe "$device"
  has_photos
  measure sweep --resume results/s --execute "$(attach a)"
  holds results/s/sweep.json '.status == "complete"'
  has_photos
}

@test "a new image under the old one's file name is another device" {
  need_loop
  device=$(new_device photos)
  start sweep "${KEPT[@]}" --runtime 2 --repeat 1 --execute -s s "$device"
  interrupt_at "$MEASURING"
  rm photos.img
  put_photos_at "$device"
  refused device-changed "$device" -- sweep --resume results/s --execute --wipe
  has_photos
}

@test "a sweep of format 1 goes on only once its devices are named again" {
  need_loop
  device=$(new_device a)
  mkdir -p results/s
  jq ".settings.devices = [\"$device\"]" "$FIXTURES/format-1/sweep-on-device.json" >results/s/sweep.json
  cp "$FIXTURES/format-1/workload.xml" .
  mkfs.ext4 -q "$device"
  refused device-unconfirmed "$device" -- sweep --resume results/s --execute --wipe
  aiload sweep --resume results/s --wipe 2>log
  logged "$device" --resume
  contains "$(wipefs "$device")" ext4
  measure sweep --resume results/s --execute --wipe "$device"
  holds results/s/sweep.json '.status == "complete"'
  jq 'del(.devices)' results/s/sweep.json >older
  mv older results/s/sweep.json
  measure sweep --resume results/s --execute
  holds results/s/sweep.json '.devices == null'
  # With a cell to go by, not even naming it makes another image the sweep's.
  jq 'del(.devices) | .cells[1].status = "pending"' results/s/sweep.json >older
  mv older results/s/sweep.json
  put_photos_at "$device"
  refused device-changed "$device" -- sweep --resume results/s --execute --wipe "$device"
  has_photos
}

@test "a resumed run refuses the disk below its mount, and a twin of its file system" {
  for fs in xfs ext4; do
    mount_image m 320M mkfs.$fs -q
    start run "${KEPT[@]}" --runtime 1 --load "1 2 3" -s $fs m
    interrupt_at 2/3
    umount m
    before=$(cat results/$fs/* | md5sum)
    refused mount-changed -- run --resume results/$fs
    [ "$(ls -A m)" = "" ]
    mv m.img first.img
    mount_image m 320M mkfs.$fs -q
    refused mount-changed -- run --resume results/$fs
    [ ! -e m/aiload-data ]
    [ "$(cat results/$fs/* | md5sum)" = "$before" ]
    umount m
    rm m.img
    mount -o loop first.img m
    measure run --resume results/$fs
    holds $fs '.status == "complete" and [.points[].load] == [1, 2, 3]'
    umount m
  done
}

@test "a result and a timeline of format 1 resume on their file system, and on no other" {
  mount_image m 320M mkfs.xfs -q
  mkdir -p results/r
  cp "$FIXTURES/format-1/unfinished/timeline.csv.zst" results/r
  jq 'del(.host.mounts[0].provisioned)' "$FIXTURES/format-1/unfinished/result.json" |
    sed "s,/mnt/test,$WORK/m,; s,/srv/test.img,$WORK/m.img," >results/r/result.json
  umount m
  refused mount-changed "$WORK/m" -- run --resume results/r
  cp m.img copy.img
  mount -o loop copy.img m
  refused mount-changed "$WORK/m" -- run --resume results/r
  umount m
  mount -o loop m.img m
  measure run --resume results/r
  holds r '.status == "complete" and [.points[].load] == [1, 2]'
  cmp <(zstd -dc results/r/timeline.csv.zst | head -4) <(zstd -dc "$FIXTURES/format-1/unfinished/timeline.csv.zst" | head -4)
  [ "$(zstd -dc results/r/timeline.csv.zst | cut -d, -f2,4 | xargs)" = "load,second 1,-1 1,0 1,1 2,-1 2,0 2,1" ]
}

@test "a sweep over folders refuses the disk below one, when resumed and between cells" {
  mount_image x 320M mkfs.xfs -q
  start sweep "${KEPT[@]}" --runtime 2 --repeat 1 --dir a=m --dir b=x --execute -s s
  await logged "$MEASURING"
  umount x
  finish
  [ "$status" = 1 ]
  holds results/s/sweep.json ".cells[1] | .status == \"failed\" and (.error | contains(\"$WORK/x\") and contains(\"xfs\"))"
  refused mount-changed -- sweep --resume results/s --execute
  [ "$(ls -A x)" = "" ]
  mount -o loop x.img x
  measure sweep --resume results/s --execute
}

@test "a sweep keeps its workload when the file is edited" {
  cp "$FIXTURES/format-1/workload.xml" w.xml
  start sweep --workload w.xml --warmup 0 --runtime 1 --repeat 3 --dir a=m --execute -s s
  await logged 1/3
  sed -i 's/ops-per-second="100"/ops-per-second="7"/' w.xml
  interrupt_at 3/3
  refused resume-differs --workload w.xml -- sweep --resume results/s --execute --workload w.xml
  # As a sweep of format 1 is, which has only its cells to go by.
  cp -r results/s results/older
  jq 'del(.workload, .mounts)' results/s/sweep.json >results/older/sweep.json
  for sweep in s older; do
    measure sweep --resume results/$sweep --execute
    [ "$(jq '.workload.ops_per_s_per_job + 0' results/$sweep/cell-*/result.json | sort -u)" = 100 ]
  done
}

one_folder_by_two_paths() {
  aiload plan "${SMALL[@]}" --load 4 --json "$1" >one.json
  aiload plan "${SMALL[@]}" --load 4 --json "$1" "$2" >two.json
  holds two.json "[.needs[] | select(.resource == \"space\").needed] == [$(jq .needs[0].needed one.json)]"
  measure run "${SMALL[@]}" --load 2 --verify -s r "$1" "$2"
  holds r '.points[0].errors == 0 and (.host.mounts | length) == 2'
  [ "$(data_files "$1" | wc -l)" = 38 ]
  aiload clean --json "$1" "$2" >cleaned.json
  holds cleaned.json '[.removed[].files] == [38] and .left == []'
  [ "$(ls -A "$1")" = "" ]
}

@test "one folder can be given through a bind mount too" {
  need_root
  mkdir b
  mount --bind m b
  one_folder_by_two_paths m b
}

@test "one folder behind two mounts has its space counted once" {
  mount_faulty f
  mount_faulty g f
  one_folder_by_two_paths f g
}

@test "a run that resumes under other mount options says which, before it measures" {
  need_loop
  aiload provision --execute --mount m "$(new_device a)"
  measure run "${KEPT[@]}" --runtime 0.2 -s r m
  mount -o remount,strictatime m
  measure run --resume results/r --load 2 2>log
  mentions "$(sed '/2\/2/q' log)" '[changed-on-resume]' rw,noatime
  warns r changed-on-resume rw,noatime
  mentions "$(cd m && aiload teardown --execute . 2>&1)" '[inside-mount]'
  umount m
  mentions "$(aiload clean m 2>&1)" "$WORK/m" UUID=
}

@test "two FUSE mounts that only look alike each have their own space" {
  mount_faulty f
  sleep 0.05 # folders of one clock tick pass for one
  mount_faulty g
  aiload plan "${SMALL[@]}" --load 2 --json f g >plan.json
  holds plan.json '[.needs[] | select(.resource == "space")] | length == 2'
}

@test "a result without a fingerprint resumes on its provisioned file system after that has grown" {
  need_loop
  device=$(new_device a)
  aiload provision --execute --mount m "$device"
  measure run "${KEPT[@]}" --runtime 0.2 -s r m
  jq 'del(.host.mounts[].fingerprint)' results/r/result.json >older
  mv older results/r/result.json
  truncate -s 500M a.img
  losetup -c "$device"
  xfs_growfs m
  measure run --resume results/r --load 2
  holds r '.points | length == 2'
}

@test "a provision receipt of format 1 is disclosed, and lets its mount be torn down" {
  need_loop
  device=$(new_device a)
  mkfs.xfs -q -m "uuid=$(jq -r .uuid "$FIXTURES/format-1/provision.json")" "$device"
  mount "$device" m
  cp "$FIXTURES/format-1/provision.json" m/.aiload-provision.json
  aiload inventory --json m >host.json
  holds host.json ".mounts[0].provisioned == $(cat "$FIXTURES/format-1/provision.json")"
  sed -i "s,/mnt/test,$WORK/m," m/.aiload-provision.json
  aiload teardown --execute m
  [ -z "$(wipefs "$device")" ]
}
