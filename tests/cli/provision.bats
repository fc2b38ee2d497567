#!/usr/bin/env bats
# Only loop devices made here are ever named. tests/guest covers md and LVM.
load common

@test "one device needs no array, on each file system, and its receipt survives clean" {
  need_loop
  device=$(new_device a)
  for fs in xfs ext4 btrfs; do
    grep -qw $fs /proc/filesystems || modprobe $fs || continue
    aiload provision --mount 'new dir' --fs $fs "$device" >printed
    [ -z "$(wipefs "$device")" ]
    SUDO_UID=65534 SUDO_GID=65534 aiload provision --mount 'new dir' --fs $fs --execute "$device" >ran
    grep -qF 'new\040dir' ran
    [ "$(grep -v '^#\|^chown' ran)" = "$(grep -v '^#\|^chown' printed)" ]
    [ "$(stat -c %u 'new dir')" = 65534 ]
    aiload clean 'new dir'
    measure run "${SMALL[@]}" -s $fs 'new dir'
    holds $fs ".host.mounts[0].type == \"$fs\" and .points[0].devices[0].name == \"${device#/dev/}\""
    grep -q "^    mkfs.$fs .*$device" results/$fs/disclosure.txt
    aiload teardown --execute 'new dir'
    [ -z "$(wipefs "$device")" ]
    [ ! -e 'new dir' ]
  done
}

@test "a signature is refused by name, and no device is touched" {
  need_loop
  blank=$(new_device a)
  used=$(new_device b)
  mkfs.ext4 -q -L photos "$used"
  before=$(md5sum a.img b.img)
  refused device-not-blank "$used" ext4 photos -- provision --execute --mount x "$blank" "$used"
  [ "$(md5sum a.img b.img)" = "$before" ]
  aiload provision --execute --wipe --mount x "$used"
  [ "$(findmnt -no FSTYPE x)" = xfs ]
}

@test "a device in use, or named twice, is refused even with --wipe" {
  need_loop
  device=$(new_device a)
  wipe=(provision --execute --wipe --mount x)
  ln -s "$device" alias
  refused same-device "$device" alias -- "${wipe[@]}" "$device" alias
  refused unusable-device a.img -- "${wipe[@]}" a.img
  mkfs.ext4 -q "$device"
  mount "$device" m
  refused device-in-use "$WORK/m" -- "${wipe[@]}" "$device"
  twin=$(losetup -f --show "$WORK/a.img")
  refused same-device "$WORK/a.img" -- "${wipe[@]}" "$twin"
  losetup -d "$twin"
  exec 5<m
  umount -l m
  refused device-in-use "$device" -- "${wipe[@]}" "$device"
  exec 5<&-
}

@test "a wrong recipe or mount point is refused" {
  need_loop
  device=$(new_device a)
  other=$(new_device b)
  touch m/file
  refused foreign-files --mount -- provision --mount m "$device"
  refused missing-option --mount -- provision "$device"
  refused bad-value --chunk 512 -- provision --mount x --chunk 512 "$device"
  refused not-a-choice zfs xfs ext4 btrfs -- provision --mount x --fs zfs "$device"
  refused unsafe-option --mkfs-options "$other" -- provision --mount x --fs btrfs --mkfs-options "-f $other" "$device"
}

@test "a failed step shows the program's message and is undone" {
  need_loop
  device=$(new_device a)
  run aiload provision --execute --mount x --mount-options nonsense "$device"
  [ "$status" = 1 ]
  mentions "${lines[-1]}" 32 mount: "'nonsense'" --mount-options
  [ -z "$(wipefs "$device")" ]
  [ ! -e x ]
}

@test "teardown refuses other files and other mounts, and a run refuses the bare mount point" {
  need_loop
  device=$(new_device a)
  aiload provision --execute --mount m "$device"
  measure run "${SMALL[@]}" m
  hidden=$(echo m/aiload-data/*/job-0)/notes
  touch "$hidden"
  refused foreign-files job-0/notes -- teardown --execute m
  rm "$hidden"
  [ "$(data_files | wc -l)" = 19 ]
  mount_image y 320M mkfs.xfs -q
  refused not-provisioned -- teardown --execute y
  jq ".mount_point = \"$WORK/y\"" m/.aiload-provision.json >y/.aiload-provision.json
  refused device-changed -- teardown --execute y
  umount m
  refused not-mounted "$WORK/m" -- run "${SMALL[@]}" m
  mount "$device" m
  aiload teardown --execute m
  [ "$(ls -A m)" = "" ]
}

@test "threads: NUMA placement works on one node" {
  [ -e /proc/self/numa_maps ] || skip "this kernel has no NUMA"
  measure run "${SMALL[@]}" --numa 0 -s placed m
  holds placed '.numa == {nodes: [0], why_not: null} and (.points[0].generator | .threads > 0 and .threads_in_place == .threads)'
}

@test "threads: where the NUMA calls are forbidden, a run says so" {
  "$BUILD/tests/support/confined" "$AILOAD" run "${SMALL[@]}" --numa 0 -s forbidden m || [ $? = 3 ]
  holds forbidden '.numa.nodes == []'
  mentions "$(cat results/forbidden/disclosure.txt)" "$(jq -r '.numa.why_not | strings' results/forbidden/result.json)"
  refused bad-value --numa near -- run "${SMALL[@]}" --numa near m
}
