# shellcheck shell=bash
# md, LVM and NUMA: four NVMe drives, and two nodes of two CPUs and one. Each test builds on the last.
# shellcheck source=common.bash
. /run/tests/common.bash
await_disks 4 'nvme?n1'

DRIVES=()
for drive in /sys/block/nvme?n1; do
  if [ "$(cat "$drive/size")" = 2097152 ]; then DRIVES+=("/dev/${drive##*/}"); else SPARE=/dev/${drive##*/}; fi
done

printing_the_commands_changes_nothing() {
  aiload provision --mount /mnt/test "${DRIVES[@]}" >printed
  grep -F "mdadm --create /dev/md0 --run --metadata=1.2 --level=0 --chunk=512 --raid-devices=3 ${DRIVES[*]}" printed
  grep -F 'mkfs.xfs -f -d su=512k,sw=3 /dev/md0' printed
  blank "${DRIVES[@]}"
  [ ! -e /mnt/test ]
  aiload provision --mount /mnt/test --json "${DRIVES[@]}" "$SPARE" >outcome.json
  warns outcome.json unequal-devices "$SPARE" '768 MiB'
}

a_failed_step_is_shown_and_undone() {
  for option in --mkfs-options=-Z --mount-options=nonsense; do
    status=0
    aiload provision --execute --mount /mnt/test $option "${DRIVES[@]}" 2>said || status=$?
    cat said
    [ $status = 1 ]
    # The last line quotes what the program itself said.
    tail -n 1 said | grep -E ' (mkfs.xfs|mount): '
    blank "${DRIVES[@]}"
    [ ! -e "/sys/block/md0/slaves/${DRIVES[0]#/dev/}" ]
    [ ! -e /mnt/test ]
  done
}

a_missing_program_is_found_first() {
  rm -f /usr/sbin/mkfs.btrfs /usr/bin/mkfs.btrfs
  refused missing-program mkfs.btrfs -- provision --execute --fs btrfs --mount /mnt/test "${DRIVES[@]}"
  blank "${DRIVES[@]}"
}

provision_builds_the_array() {
  SUDO_UID=1000 SUDO_GID=1000 aiload provision --execute --mount /mnt/test "${DRIVES[@]}" >printed
  grep -E '^/dev/md0 /mnt/test xfs .*noatime' /proc/mounts
  grep -E 'UUID=[0-9a-f-]{36} /mnt/test xfs noatime' printed
  grep -E 'ARRAY /dev/md0 .*UUID=[0-9a-f:]{35}' printed
  [ "$(stat -c %u /mnt/test)" = 1000 ]
}

devices_in_use_are_refused_even_with_wipe() {
  provision=(provision --execute --wipe --mount /mnt/other)
  refused device-in-use md0 -- "${provision[@]}" "$SPARE" "${DRIVES[0]}"
  refused device-in-use /mnt/test -- "${provision[@]}" /dev/md0
  ln -s "$SPARE" alias
  refused same-device alias -- "${provision[@]}" "$SPARE" alias
  echo ',' | sfdisk -q "$SPARE"
  refused device-not-blank dos -- provision --mount /mnt/other "$SPARE"
  mkswap "${SPARE}p1"
  swapon "${SPARE}p1"
  refused device-in-use "${SPARE#/dev/}p1" swap -- "${provision[@]}" "$SPARE"
  refused device-in-use swap -- "${provision[@]}" "${SPARE}p1"
  swapoff "${SPARE}p1"
  aiload "${provision[@]}" "$SPARE"
  aiload teardown --execute /mnt/other
  blank "$SPARE"
}

both_engines_disclose_the_array_and_use_every_member() {
  for engine in io_uring posix; do
    setpriv --reuid 1000 --regid 1000 --clear-groups aiload "${RUN[@]}" --load '1 2' --engine $engine -s $engine /mnt/test || [ $? = 3 ]
    says $engine raid0 '512 KiB'
    says $engine '512 KiB' '1.5 MiB'
    says $engine NUMA '0, 1'
    for fact in noatime 'mdadm --create' 'QEMU NVMe Ctrl' "${DRIVES[@]#/dev/}"; do
      grep -qF "$fact" results/$engine/disclosure.txt
    done
    [ "$(grep -c SERIAL results/$engine/result.json)" = 0 ]
    holds $engine '.points[1] | .errors == 0 and (.devices | length) == 3 and all(.devices[]; .read_bytes_per_s > 0 and .iops > 0)
      and (([.devices[].read_bytes_per_s] | add) / .read_bytes_per_s | . > 0.6 and . < 1.5)'
    holds $engine 'all(.points[].generator; .threads > 0 and .threads_in_place == .threads)'
    aiload clean /mnt/test
  done
}

# The distinct sets of CPUs that the named threads of a running aiload may use.
# shellcheck disable=SC2016 # the dollar is for awk
cpus_of() { # THREAD-NAME OPTION...
  aiload "${RUN[@]}" --load 2 --runtime 60 "${@:2}" /mnt/test >/dev/null 2>log &
  await_phase "$MEASURING"
  grep -l "^Name:.$1" /proc/$!/task/*/status | xargs awk '/Cpus_allowed_list/ { print $2 }' | sort -u | xargs
  kill $!
  wait
}

workers_sit_on_their_nodes() {
  [ "$(cpus_of aiload-worker)" = '0,2 1' ]
  [ "$(cpus_of aiload-worker --numa off)" = 0-2 ]
  [ "$(cpus_of iou-wrk --engine io_uring --numa 1)" = 1 ]
  measure --load 2 --warmup 0 --runtime 1 --engine io_uring --numa 1 -s one /mnt/test
  holds one '.numa.nodes == [1] and (.points[0].generator | .threads_in_place == .threads)'
}

# With a worker for each node, the threads show where the streams are: at most one for each.
jobs_follow_the_cpus_of_each_node() {
  sed 's/instances="2"/instances="1"/; /name="WRITES"/,/component>/d' /run/tests/workload.xml >single.xml
  aiload run --workload single.xml --load 6 --warmup 0 --runtime 60 /mnt/test >/dev/null 2>log &
  await_phase "$MEASURING"
  # shellcheck disable=SC2016 # the dollar is for awk
  on_second=$(grep -l '^Name:.aiload-worker' /proc/$!/task/*/status | xargs grep -c '^Cpus_allowed_list:.1$' | awk -F: '{ n += $2 } END { print n }')
  kill $!
  wait
  [ "$on_second" = 2 ]
}

a_failed_array_leaves_a_stranger_of_its_name_alone() {
  mkdir -p bin
  # Somebody else makes an array under the chosen name, just before ours.
  # shellcheck disable=SC2016 # the script expands them
  printf '#!/bin/sh\n[ "$1" != --create ] || /usr/sbin/mdadm --create "$2" --run --force -l0 -n1 %s\nexec /usr/sbin/mdadm "$@"\n' "$SPARE" >bin/mdadm
  chmod +x bin/mdadm
  status=0
  PATH=$PWD/bin:$PATH aiload provision --execute --mount /mnt/test "${DRIVES[@]}" || status=$?
  [ $status = 1 ]
  array=$(ls "/sys/block/${SPARE#/dev/}/holders")
  mdadm --stop "/dev/$array"
  mdadm --zero-superblock "$SPARE"
}

a_cpuset_is_respected() {
  echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
  mkdir /sys/fs/cgroup/half
  echo 1 | tee /sys/fs/cgroup/half/cpuset.{cpus,mems}
  echo $BASHPID >/sys/fs/cgroup/half/cgroup.procs
  refused no-such-node 0 -- "${RUN[@]}" --numa 0 /mnt/test
  measure -s half /mnt/test
  holds half '.numa.nodes == [] and .points[0].generator.cpus == 1'
}

an_unmounted_array_is_refused() {
  umount /mnt/test
  refused not-mounted /mnt/test -- "${RUN[@]}" /mnt/test
  refused not-mounted /mnt/test -- teardown --execute /mnt/test
  mount -o noatime /dev/md0 /mnt/test
}

teardown_spares_other_files_and_then_undoes_all() {
  touch /mnt/test/thesis
  refused foreign-files thesis -- teardown --execute /mnt/test
  rm /mnt/test/thesis
  aiload teardown /mnt/test | grep 'mdadm --stop'
  grep /mnt/test /proc/mounts
  aiload teardown --execute /mnt/test
  blank "${DRIVES[@]}"
  [ ! -e /mnt/test ]
}

the_lvm_variant_is_striped() {
  aiload provision --execute --volume lvm --chunk 256K --mount /mnt/test "${DRIVES[@]}"
  refused device-in-use dm- -- provision --wipe --mount /mnt/other "${DRIVES[1]}"
  measure -s lvm /mnt/test
  holds lvm '(.host.mounts[0].devices[0] | .kind == "lvm" and .chunk_bytes == 262144) and ([.points[0].devices[] | select(.iops > 0)] | length) == 3'
  aiload teardown --execute /mnt/test
  blank "${DRIVES[@]}"
}

lvm_takes_a_chunk_above_its_default_extent() {
  aiload provision --execute --volume lvm --chunk 16M --mount /mnt/test "${DRIVES[@]}"
  dmsetup table >mapping
  aiload inventory --json /mnt/test >host.json
  aiload teardown --execute /mnt/test
  grep 'striped 3 32768 ' mapping
  jq -e '.mounts[0] | .devices[0].chunk_bytes == 16777216 and .xfs.stripe_unit_bytes == 16777216' host.json
}

run_tests printing_the_commands_changes_nothing a_failed_step_is_shown_and_undone a_missing_program_is_found_first \
  provision_builds_the_array devices_in_use_are_refused_even_with_wipe both_engines_disclose_the_array_and_use_every_member \
  workers_sit_on_their_nodes jobs_follow_the_cpus_of_each_node a_cpuset_is_respected an_unmounted_array_is_refused teardown_spares_other_files_and_then_undoes_all \
  the_lvm_variant_is_striped lvm_takes_a_chunk_above_its_default_extent a_failed_array_leaves_a_stranger_of_its_name_alone
