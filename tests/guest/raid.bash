#!/usr/bin/bash
# The guest's first process: runs the tests below in order, and powers off.
/bin/busybox --install -s /bin || exit
export PATH=/usr/bin:/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
ln -s /proc/self/fd /dev/fd
while read -r module; do insmod "$module"; done </modules/order
until [ "$(find /dev -name 'nvme?n1' | wc -l)" = 4 ]; do sleep 0.2; done
chmod 1777 /tmp
cd /tmp || exit

DRIVES=()
for drive in /sys/block/nvme?n1; do
  if [ "$(cat "$drive/size")" = 2097152 ]; then DRIVES+=("/dev/${drive##*/}"); else SPARE=/dev/${drive##*/}; fi
done
RUN=(run --workload /workload.xml --io direct --warmup 1 --runtime 2)

measure() { aiload "${RUN[@]}" "$@" || [ $? = 3 ]; }
holds() { jq -e "$2" "results/$1/result.json"; }
blank() { [ -z "$(wipefs "$@")" ]; }

refused() {
  local status=0
  aiload "${@:2}" >said 2>&1 || status=$?
  cat said
  [ $status = 2 ] && grep -q -- "$1" said
}

printing_the_commands_changes_nothing() {
  aiload provision --mount /mnt/test "${DRIVES[@]}" >printed
  grep -F "mdadm --create /dev/md0 --run --metadata=1.2 --level=0 --chunk=512 --raid-devices=3 ${DRIVES[*]}" printed
  grep -F 'mkfs.xfs -f -d su=512k,sw=3 /dev/md0' printed
  blank "${DRIVES[@]}"
  [ ! -e /mnt/test ]
  aiload provision --mount /mnt/test "${DRIVES[@]}" "$SPARE" 2>&1 | grep 'warning: .*unequal'
}

a_failed_step_is_shown_and_undone() {
  for option in --mkfs-options=-Z --mount-options=nonsense; do
    status=0
    aiload provision --execute --mount /mnt/test $option "${DRIVES[@]}" 2>said || status=$?
    cat said
    [ $status = 1 ]
    grep -E 'failed with status [0-9]+: (mkfs.xfs|mount): ' said
    blank "${DRIVES[@]}"
    [ ! -e "/sys/block/md0/slaves/${DRIVES[0]#/dev/}" ]
    [ ! -e /mnt/test ]
  done
}

a_missing_program_is_found_first() {
  refused 'mkfs.btrfs is not installed' provision --execute --fs btrfs --mount /mnt/test "${DRIVES[@]}"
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
  refused 'held by md0' "${provision[@]}" "$SPARE" "${DRIVES[0]}"
  refused 'mounted on /mnt/test' "${provision[@]}" /dev/md0
  ln -s "$SPARE" alias
  refused 'the same device' "${provision[@]}" "$SPARE" alias
  echo ',' | sfdisk -q "$SPARE"
  refused 'dos partition table' provision --mount /mnt/other "$SPARE"
  mkswap "${SPARE}p1"
  swapon "${SPARE}p1"
  refused 'its partition .* swap' "${provision[@]}" "$SPARE"
  refused 'in use as swap' "${provision[@]}" "${SPARE}p1"
  swapoff "${SPARE}p1"
  aiload "${provision[@]}" "$SPARE"
  aiload teardown --execute /mnt/other
  blank "$SPARE"
}

both_engines_disclose_the_array_and_use_every_member() {
  for engine in io_uring posix; do
    setpriv --reuid 1000 --regid 1000 --clear-groups aiload "${RUN[@]}" --load '1 2' --engine $engine -s $engine /mnt/test || [ $? = 3 ]
    for fact in 'md raid0, 512 KiB chunk' 'unit 512 KiB, width 1.5 MiB' noatime 'mdadm --create' 'QEMU NVMe Ctrl' "${DRIVES[@]#/dev/}" 'nodes 0, 1'; do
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
  measure --load 2 --runtime 3 "${@:2}" /mnt/test >/dev/null 2>log &
  until grep -q measuring log; do sleep 0.2; done
  grep -l "^Name:.$1" /proc/"$(pidof aiload)"/task/*/status | xargs awk '/Cpus_allowed_list/ { print $2 }' | sort -u | xargs
  wait
  rm log
}

workers_sit_on_their_nodes() {
  [ "$(cpus_of aiload-worker)" = '0 1' ]
  [ "$(cpus_of aiload-worker --numa off)" = 0-1 ]
  [ "$(cpus_of iou-wrk --numa 1 -s one)" = 1 ]
  holds one '.numa.nodes == [1] and (.points[0].generator | .threads_in_place == .threads)'
}

a_cpuset_is_respected() {
  mount -t cgroup2 none /sys/fs/cgroup
  echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
  mkdir /sys/fs/cgroup/half
  echo 1 | tee /sys/fs/cgroup/half/cpuset.{cpus,mems}
  echo $BASHPID >/sys/fs/cgroup/half/cgroup.procs
  refused 'node 0' "${RUN[@]}" --numa 0 /mnt/test
  measure -s half /mnt/test
  holds half '.numa.nodes == [] and .points[0].generator.cpus == 1'
}

an_unmounted_array_is_refused() {
  umount /mnt/test
  refused 'not mounted' "${RUN[@]}" /mnt/test
  refused 'not mounted' teardown --execute /mnt/test
  mount -o noatime /dev/md0 /mnt/test
}

teardown_spares_other_files_and_then_undoes_all() {
  touch /mnt/test/thesis
  refused thesis teardown --execute /mnt/test
  rm /mnt/test/thesis
  aiload teardown /mnt/test | grep 'mdadm --stop'
  grep /mnt/test /proc/mounts
  aiload teardown --execute /mnt/test
  blank "${DRIVES[@]}"
  [ ! -e /mnt/test ]
}

the_lvm_variant_is_striped() {
  aiload provision --execute --volume lvm --chunk 256K --mount /mnt/test "${DRIVES[@]}"
  refused 'held by dm-' provision --wipe --mount /mnt/other "${DRIVES[1]}"
  measure -s lvm /mnt/test
  holds lvm '(.host.mounts[0].devices[0] | .kind == "lvm" and .chunk_bytes == 262144) and ([.points[0].devices[] | select(.iops > 0)] | length) == 3'
  aiload teardown --execute /mnt/test
  blank "${DRIVES[@]}"
}

echo
for test in printing_the_commands_changes_nothing a_failed_step_is_shown_and_undone a_missing_program_is_found_first \
  provision_builds_the_array devices_in_use_are_refused_even_with_wipe both_engines_disclose_the_array_and_use_every_member \
  workers_sit_on_their_nodes a_cpuset_is_respected an_unmounted_array_is_refused teardown_spares_other_files_and_then_undoes_all \
  the_lvm_variant_is_striped; do
  (
    set -ex
    $test
  ) >output 2>&1
  status=$?
  if [ $status = 0 ]; then echo "ok ${test//_/ }"; else echo "not ok ${test//_/ }" && tail -n 25 output | sed 's/^/# /'; fi
done
echo '# finished'
poweroff -f
