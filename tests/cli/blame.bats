#!/usr/bin/env bats
# Who is blamed for a point that fails. tests/guest covers cgroup v2, and tests/unit the weighing.
load common

# Sets BUSY to a process that computes until it is killed.
start_busy() {
  "$@" 3>&- >/dev/null 2>&1 &
  export BUSY=$!
}

first_cpu() { awk -F'[-,[:space:]]+' '/Cpus_allowed_list/ { print $2 }' /proc/self/status; }

@test "ops that fail fast are not blamed on the generator, and give no 'at least'" {
  write_workload w.xml 4 200 '<op kind="stat" percent="100"/>' 'overall-rate="50" stream-rate="50"'
  start run --workload w.xml --warmup 1 --runtime 1 --load "1 2" -s r m
  await holds r '.points[0].valid'
  await sh -c 'ls m/aiload-data/*/job-1/C-3/dir-0/file-0.dat'
  await logged 2/2 "$WARMING_UP"
  rm -r m/aiload-data/*/job-*/C-*
  finish
  holds r '.points[1].errors > 0 and .points[1].limited_by != "generator" and .score.load == 1 and (.score.at_least | not)'
}

@test "a run that dies while populating claims no 'at least'" {
  mount_faulty f
  inject f 'write job-1/ error 5'
  run aiload run --workload "$FIXTURES/lenient.xml" --warmup 0 --runtime 1 --load "1 2" -s r f
  [ "$status" = 1 ]
  holds r '.score.load == 1 and (.score.at_least | not)'
}

# bats test_tags=slow
@test "a CPU that another program shares is not called slow storage" {
  need_plain_build
  write_workload w.xml 1 100000 '<op kind="read" percent="100" size="8M"/>'
  mkdir "/dev/shm/${WORK##*/}"
  start_busy taskset -c "$(first_cpu)" sh -c 'while :; do :; done'
  run taskset -c "$(first_cpu)" "$AILOAD" run --workload w.xml --warmup 0.5 --runtime 2 -s r "/dev/shm/${WORK##*/}"
  holds r '.points[0] | .limited_by == "generator" and .generator.cpu_share < 0.9 and .generator.cpu_wait_share > 0.2'
  # With a third of the CPUs or more, other programs are named as the cause.
  holds r '.points[0].generator | .host_cpu_share - .cpu_share > 1 / 3'
  mentions "$output" "$(printf %.1f%% "$(jq '100 * .points[0].generator.cpu_wait_share' results/r/result.json)")"
}

@test "threads: a pause is named, and neither the storage nor the CPUs are blamed" {
  mount_faulty f
  inject f 'read .dat delay 15'
  write_workload w.xml 4 50 '<op kind="read" percent="100" size="4K"/>'
  start run --workload w.xml --warmup 0 --runtime 4 -s r f
  await logged "$MEASURING"
  kill -STOP "$PID"
  sleep 2
  kill -CONT "$PID"
  finish
  holds r '.points[0] | .limited_by == "paused" and .paused_seconds > 1.8 and .paused_seconds < 3'
  warns r paused
  lacks_warning r generator-late
  lacks_warning r unsteady
  jq '.suffix = "unpaused" | .points[0].valid = true' results/r/result.json >unpaused.json
  aiload compare unpaused.json results/r --json >compared.json
  holds compared.json '.variants[1] | .verdict == "unknown"'
}

@test "a pause after the window excuses nothing in it" {
  mount_faulty f
  write_workload w.xml 1 50 '<op kind="read" percent="100" size="4K"/>'
  start run --workload w.xml --engine posix --warmup 0 --runtime 3 -s r f
  await logged "$MEASURING"
  inject f 'read .dat delay 5500 1'
  await logged "$DRAINING"
  kill -STOP "$PID"
  sleep 1
  kill -CONT "$PID"
  finish
  holds r '.points[0] | (.limited_by | IN("storage", "unclear")) and .paused_seconds == 0 and .paused_after_seconds > 0.8'
  warns r paused
}

@test "another user of the drive is named, and only when there is one" {
  need_loop
  need_disk
  device=$(new_device a)
  mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 "$device"
  mount "$device" m
  measure run "${SMALL[@]}" --io direct -s alone m >out
  holds alone '.points[0].other_io_bytes_per_s < 1e6'
  lacks_warning alone other-io
  start_busy sh -c "while dd if=$device of=/dev/null iflag=direct bs=1M count=20; do sleep 0.05; done"
  measure run "${SMALL[@]}" --io direct -s shared m >out
  holds shared '.points[0] | .other_io_bytes_per_s / (.devices[0].bytes_per_s - .bytes_per_s) | . > 0.7 and . < 1.05'
  warns shared other-io
  # A pause past the window's end puts the readings further apart.
  start run "${SMALL[@]}" --runtime 2 --io direct -s paused m
  await logged "$MEASURING"
  kill -STOP "$PID"
  sleep 3
  kill -CONT "$PID"
  finish
  holds paused '.points[0] | .other_io_bytes_per_s < 1.05 * .devices[0].bytes_per_s'
}

@test "an I/O limit of cgroup v1 is disclosed, and is named as the limit" {
  need_loop
  [ -w /sys/fs/cgroup/blkio/cgroup.procs ] || skip "there is no cgroup v1 blkio controller"
  device=$(new_device a)
  mkfs.xfs -q "$device"
  mount "$device" m
  CGROUP=/sys/fs/cgroup/blkio/${WORK##*/}
  mkdir "$CGROUP"
  echo "$(cat "/sys/block/${device#/dev/}/dev") 50" >"$CGROUP/blkio.throttle.read_iops_device"
  write_workload w.xml 4 50 '<op kind="read" percent="100" size="4K"/>'
  run sh -c "echo \$\$ >$CGROUP/cgroup.procs && exec '$AILOAD' run --workload w.xml --io direct --warmup 1 --runtime 2 -s r m"
  holds r '.points[0].limited_by == "io-limit" and .host.mounts[0].devices[0].io_limits == {read_iops: 50}'
  warns r io-limit 50 IOPS "${device#/dev/}"
  mentions "$(sh -c "echo \$\$ >$CGROUP/cgroup.procs && exec '$AILOAD' plan --workload w.xml m" 2>&1)" '[io-limit]' 50 IOPS
  # What others read from the device is no use of our limit.
  start_busy sh -c "while dd if=$device of=/dev/null iflag=direct bs=4K count=200; do sleep 0.05; done"
  write_workload w.xml 1 10 '<op kind="read" percent="100" size="4K"/>'
  run sh -c "echo \$\$ >$CGROUP/cgroup.procs && exec '$AILOAD' run --workload w.xml --io direct --warmup 0 --runtime 2 -s light m"
  holds light '.points[0].io_limit_share | . > 0.1 and . < 0.3'
}

@test "being bound to a few of the CPUs is a warning, in a plan too" {
  [ "$(getconf _NPROCESSORS_ONLN)" -gt 1 ] || skip "there is only one CPU"
  run taskset -c "$(first_cpu)" "$AILOAD" plan "${SMALL[@]}" m
  mentions "$output" '[limited-cpus]' 1 "$(getconf _NPROCESSORS_ONLN)"
  run taskset -c "$(first_cpu)" "$AILOAD" run "${SMALL[@]}" -s r m
  warns r limited-cpus 1
  mentions "$output" '--bind-to none'
}
