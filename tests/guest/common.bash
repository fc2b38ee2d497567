# shellcheck shell=bash disable=SC2034,SC2154 # the suites use these; the kernel sets suite and filter
# Shared by the suites, each of which is a guest's first process.
export PATH=/run/build:/usr/sbin:/usr/bin LVM_SYSTEM_DIR=/run/lvm
echo "# $suite began"
mkdir /run/lvm
echo 'activation { udev_sync = 0 udev_rules = 0 monitoring = 0 } devices { obtain_device_list_from_udev = 0 }' >/run/lvm/lvm.conf
modprobe -a crc32c_generic nvme raid0 dm_mod xfs
cd /tmp || exit
# shellcheck source=messages.bash
. /run/tests/messages.bash

RUN=(run --workload /run/tests/workload.xml --io direct --warmup 1 --runtime 2)
# The main job at its smallest. An emulated CPU may not keep up with it, so no test needs it valid.
MAIN=(run --dataset-per-job 64M --warmup 0 --runtime 3)

# These accept an invalid point.
measure() { aiload "${RUN[@]}" "$@" || [ $? = 3 ]; }
main_job() { aiload "${MAIN[@]}" "$@" || [ $? = 3 ]; }

holds() { # SUFFIX JQ-CONDITION
  jq -e "$(</run/tests/strict.jq) $2" "results/$1/result.json" || {
    jq -c '.warnings, (.points[] | del(.histograms, .rules, .ops, .components, .timeline))' "results/$1/result.json"
    return 1
  }
}

says() { mentions "$(<"results/$1/disclosure.txt")" "${@:2}"; } # SUFFIX VALUE...
blank() { [ -z "$(wipefs "$@")" ]; }

await_disks() { # COUNT PATTERN
  until [ "$(find /dev -name "$2" | wc -l)" = "$1" ]; do sleep 0.2; done
}

# Waits until the file "log" shows that phase, and removes it.
await_phase() {
  until grep -qs "$1" log; do sleep 0.2; done
  rm log
}

# What the kernel says that the named block devices have read.
bytes_read_by() {
  for name in "$@"; do cat "/sys/block/$name/stat"; done | awk '{ sum += $3 } END { printf "%d\n", 512 * sum }'
}

# Populates, then runs the main job as SUFFIX, and checks the bytes that it reports against COUNTER,
# a command that prints a count of the kernel's. The ops in flight at the end make the difference.
main_job_agrees_with() { # COUNTER SUFFIX OPTION...
  main_job "${@:3}" --runtime 0.1 >/dev/null
  local before after
  before=$($1)
  main_job -s "$2" "${@:3}"
  after=$($1)
  holds "$2" ".points[0] | .errors == 0 and .read_bytes > 0
    and ($after - $before - .read_bytes | . >= 0 and . < 23 * 1048576)"
}

run_tests() {
  local chosen=() number=0
  for test in "$@"; do
    [[ ! $test =~ $filter ]] || chosen+=("$test")
  done
  printf '\n1..%d\n' ${#chosen[@]}
  for test in "${chosen[@]}"; do
    began=$SECONDS
    (
      set -ex
      $test
    ) >output 2>&1
    status=$?
    title="$((++number)) ${test//_/ } in $((SECONDS - began))s"
    if [ $status = 0 ]; then echo "ok $title"; else echo "not ok $title" && tail -n 25 output | sed 's/^/# /'; fi
  done
  echo "# $suite finished"
  busybox poweroff -f
}
