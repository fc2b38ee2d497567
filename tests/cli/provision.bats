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
  refused "found ext4 labelled photos" provision --execute --mount x "$blank" "$used"
  [ "$(md5sum a.img b.img)" = "$before" ]
  aiload provision --execute --wipe --mount x "$used"
  [ "$(findmnt -no FSTYPE x)" = xfs ]
}

@test "a device in use, or named twice, is refused even with --wipe" {
  need_loop
  device=$(new_device a)
  wipe=(provision --execute --wipe --mount x)
  ln -s "$device" alias
  refused "the same device" "${wipe[@]}" "$device" alias
  refused "not a block device" "${wipe[@]}" a.img
  mkfs.ext4 -q "$device"
  mount "$device" m
  refused "mounted on $WORK/m" "${wipe[@]}" "$device"
  twin=$(losetup -f --show "$WORK/a.img")
  refused "both are attached to" "${wipe[@]}" "$twin"
  losetup -d "$twin"
  exec 5<m
  umount -l m
  refused "open exclusively" "${wipe[@]}" "$device"
  exec 5<&-
}

@test "a wrong recipe or mount point is refused" {
  need_loop
  device=$(new_device a)
  other=$(new_device b)
  touch m/file
  refused "not empty" provision --mount m "$device"
  refused "--mount DIR is required" provision "$device"
  refused "with its unit" provision --mount x --chunk 512 "$device"
  refused "not one of xfs, ext4, btrfs" provision --mount x --fs zfs "$device"
  refused "reach beyond" provision --mount x --fs btrfs --mkfs-options "-f $other" "$device"
}

@test "a failed step shows the program's message and is undone" {
  need_loop
  device=$(new_device a)
  run aiload provision --execute --mount x --mount-options nonsense "$device"
  [ "$status" = 1 ]
  [[ $output =~ failed\ with\ status\ 32:\ mount: ]]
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
  refused "notes" teardown --execute m
  rm "$hidden"
  [ "$(data_files | wc -l)" = 19 ]
  mount_image y 320M mkfs.xfs -q
  refused "not a mount that aiload provision built" teardown --execute y
  jq ".mount_point = \"$WORK/y\"" m/.aiload-provision.json >y/.aiload-provision.json
  refused "not the one that aiload provision made" teardown --execute y
  umount m
  refused "is not mounted" run "${SMALL[@]}" m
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
  grep -q 'NUMA .*not placed: the NUMA calls are forbidden' results/forbidden/disclosure.txt
  refused "not auto, off, or nodes" run "${SMALL[@]}" --numa near m
}
