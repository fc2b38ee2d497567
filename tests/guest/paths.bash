# shellcheck shell=bash
# Drives that have a name for each path: two dual-ported NVMe drives without native multipath, and
# a SCSI disk behind two host adapters.
# shellcheck source=common.bash
. /run/tests/common.bash
modprobe -a sd_mod dm_multipath dm_round_robin
modprobe scsi_debug add_host=2 vpd_use_hostno=0 dev_size_mb=400
await_disks 4 'nvme?n?'
await_disks 2 'sd?'

# The paths of the first NVMe drive, and then those of the second.
mapfile -t PATHS < <(grep . /sys/block/nvme?n?/wwid | sort -t: -k2 | sed -E 's,/sys/block/([^/]*)/.*,/dev/\1,')
WIPE=(provision --execute --wipe --mount /mnt/other)
mkdir /mnt/photos

spares_photos_mounted_through() { # PATH OTHER-PATH
  mkfs.xfs -qf "$1"
  mount "$1" /mnt/photos
  echo cat >/mnt/photos/cat
  refused device-in-use /mnt/photos -- "${WIPE[@]}" "$2"
  refused device-in-use /mnt/photos -- sweep --quick --load 1 --wipe --execute "$2"
  umount /mnt/photos
  mount "$1" /mnt/photos
  [ "$(cat /mnt/photos/cat)" = cat ]
  umount /mnt/photos
  wipefs -a "$1"
}

a_drive_mounted_through_another_path_is_spared() {
  spares_photos_mounted_through "${PATHS[0]}" "${PATHS[1]}"
  spares_photos_mounted_through /dev/sda /dev/sdb
}

a_partition_or_array_on_another_path_is_spared() {
  echo ',400M' | sfdisk -q "${PATHS[0]}"
  spares_photos_mounted_through "${PATHS[0]}p1" "${PATHS[1]}"
  wipefs -a "${PATHS[0]}"
  mdadm --create /dev/md9 --run --level=0 --raid-devices=2 "${PATHS[0]}" "${PATHS[2]}"
  refused device-in-use md9 -- "${WIPE[@]}" "${PATHS[3]}"
  mdadm --stop /dev/md9
  mdadm --zero-superblock "${PATHS[0]}" "${PATHS[2]}"
}

a_drive_is_not_striped_with_itself() {
  refused same-device -- "${WIPE[@]}" "${PATHS[0]}" "${PATHS[1]}"
  refused same-device -- "${WIPE[@]}" /dev/sda /dev/sdb
}

read_by_first_paths() { bytes_read_by "${PATHS[0]#/dev/}" "${PATHS[2]#/dev/}"; }

the_main_job_agrees_with_the_drives_without_multipath() {
  aiload provision --execute --wipe --mount /mnt/test "${PATHS[0]}" "${PATHS[2]}"
  main_job_agrees_with read_by_first_paths plain --io direct /mnt/test
  # shellcheck disable=SC2016 # the dollar is for jq
  holds plain '.points[0] | .read_bytes_per_s as $own | [.devices[].read_bytes_per_s] | length == 2 and (add | near($own; 0.15))'
  aiload teardown --execute /mnt/test
}

a_sweep_follows_its_drive_and_no_other() {
  sweep=(sweep --workload /run/tests/workload.xml --warmup 0 --runtime 0.2 --repeat 1 --wipe --execute)
  aiload "${sweep[@]}" -s s "${PATHS[0]}" || [ $? = 3 ]
  # As after a reboot that gave the name to the other drive.
  jq ".cells[0].status = \"pending\" | .settings.devices = [\"${PATHS[2]}\"]" results/s/sweep.json >moved
  mv moved results/s/sweep.json
  mkfs.xfs -qf "${PATHS[2]}"
  refused device-changed "${PATHS[2]}" -- sweep --resume results/s --wipe --execute
  aiload sweep --resume results/s --wipe --execute "${PATHS[1]}" || [ $? = 3 ]
  wipefs "${PATHS[2]}" | grep xfs
  [ "$(grep -c SERIAL results/s/sweep.json)" = 0 ]
}

read_by_scsi_paths() { bytes_read_by sda sdb; }

the_paths_of_dm_multipath_are_one_drive() {
  dmsetup create --noudevsync photos --uuid mpath-photos \
    --table "0 $(blockdev --getsz /dev/sda) multipath 0 0 1 1 round-robin 0 2 1 /dev/sda 1 /dev/sdb 1"
  refused device-in-use dm-0 -- "${WIPE[@]}" /dev/sdb
  aiload provision --execute --wipe --mount /mnt/test /dev/dm-0
  main_job_agrees_with read_by_scsi_paths mapped --io direct /mnt/test
  holds mapped '.host.mounts[0].devices[0] | .kind == "drive" and .model == "scsi_debug" and .paths == ["sda", "sdb"] and .members == []'
  # shellcheck disable=SC2016 # the dollar is for jq
  holds mapped '.points[0] | .read_bytes_per_s as $own | [.devices[].read_bytes_per_s] | length == 1 and (add | near($own; 0.15))'
  aiload teardown --execute /mnt/test
}

two_maps_of_the_same_sectors_are_one_device() {
  dmsetup create --noudevsync first --table "0 700000 linear ${PATHS[0]} 0"
  dmsetup create --noudevsync second --table "0 700000 linear ${PATHS[0]} 600000"
  dmsetup create --noudevsync apart --table "0 700000 linear ${PATHS[0]} 1300000"
  dmsetup mknodes
  node() { echo "/dev/dm-$(dmsetup info -c --noheadings -o minor "$1")"; }
  mkfs.xfs -qf "$(node first)"
  mount "$(node first)" /mnt/photos
  refused device-in-use /mnt/photos -- "${WIPE[@]}" "$(node second)"
  aiload provision --wipe --mount /mnt/other "$(node apart)"
  umount /mnt/photos
  dmsetup remove --noudevsync first second apart
}

run_tests a_drive_mounted_through_another_path_is_spared a_partition_or_array_on_another_path_is_spared \
  a_drive_is_not_striped_with_itself the_main_job_agrees_with_the_drives_without_multipath \
  a_sweep_follows_its_drive_and_no_other the_paths_of_dm_multipath_are_one_drive two_maps_of_the_same_sectors_are_one_device
