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
  await grep -q 'point 1/2.*valid' log
  await sh -c 'ls m/aiload-data/*/job-1/C-3/dir-0/file-0.dat'
  await grep -q 'point 2/2.*warming' log
  rm -r m/aiload-data/*/job-*/C-*
  finish
  holds r '.points[1].errors > 0 and .points[1].limited_by != "generator" and .score.load == 1 and (.score.at_least | not)'
  lacks "$(cat out)" "Score = at least"
  lacks "$(cat out)" "generator was the limit"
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
  contains "$output" "using or waiting for a CPU"
  contains "$output" "Other programs were the limit"
}

@test "threads: a pause is named, and neither the storage nor the CPUs are blamed" {
  mount_faulty f
  inject f 'read .dat delay 15'
  write_workload w.xml 4 50 '<op kind="read" percent="100" size="4K"/>'
  start run --workload w.xml --warmup 0 --runtime 4 -s r f
  await grep -q measuring log
  kill -STOP "$PID"
  sleep 2
  kill -CONT "$PID"
  finish
  holds r '.points[0] | .limited_by == "paused" and .paused_seconds > 1.8 and .paused_seconds < 3'
  contains "$(cat out)" "the process was paused for"
  lacks "$(cat out)" "was the limit"
  lacks "$(cat out)" "CPUs were busy"
  lacks "$(cat out)" "longer warm-up"
  jq '.suffix = "unpaused" | .points[0].valid = true' results/r/result.json >unpaused.json
  aiload compare unpaused.json results/r --json >compared.json
  holds compared.json '.variants[1] | .verdict == "unknown"'
}

@test "a pause after the window excuses nothing in it" {
  mount_faulty f
  write_workload w.xml 1 50 '<op kind="read" percent="100" size="4K"/>'
  start run --workload w.xml --engine posix --warmup 0 --runtime 3 -s r f
  await grep -q measuring log
  inject f 'read .dat delay 5500 1'
  await grep -q 'waiting for ops' log
  kill -STOP "$PID"
  sleep 1
  kill -CONT "$PID"
  finish
  holds r '.points[0] | (.limited_by | IN("storage", "unclear")) and .paused_seconds == 0 and .paused_after_seconds > 0.8'
  contains "$(cat out)" "the process was paused for"
}

@test "another user of the drive is named, and only when there is one" {
  need_loop
  need_disk
  device=$(new_device a)
  mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 "$device"
  mount "$device" m
  measure run "${SMALL[@]}" --io direct -s alone m >out
  holds alone '.points[0].other_io_bytes_per_s < 1e6'
  lacks "$(cat out)" "not aiload's"
  start_busy sh -c "while dd if=$device of=/dev/null iflag=direct bs=1M count=20; do sleep 0.05; done"
  measure run "${SMALL[@]}" --io direct -s shared m >out
  holds shared '.points[0] | .other_io_bytes_per_s / (.devices[0].bytes_per_s - .bytes_per_s) | . > 0.7 and . < 1.05'
  contains "$(cat out)" "MB/s that was not aiload's"
  # A pause past the window's end puts the readings further apart.
  start run "${SMALL[@]}" --runtime 2 --io direct -s paused m
  await grep -q measuring log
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
  contains "$output" "to 50 read IOPS on ${device#/dev/}"
  lacks "$output" "storage was the limit"
  contains "$(sh -c "echo \$\$ >$CGROUP/cgroup.procs && exec '$AILOAD' plan --workload w.xml m" 2>&1)" "to 50 read IOPS"
  # What others read from the device is no use of our limit.
  start_busy sh -c "while dd if=$device of=/dev/null iflag=direct bs=4K count=200; do sleep 0.05; done"
  write_workload w.xml 1 10 '<op kind="read" percent="100" size="4K"/>'
  run sh -c "echo \$\$ >$CGROUP/cgroup.procs && exec '$AILOAD' run --workload w.xml --io direct --warmup 0 --runtime 2 -s light m"
  holds light '.points[0].io_limit_share | . > 0.1 and . < 0.3'
}

@test "being bound to a few of the CPUs is a warning, in a plan too" {
  [ "$(getconf _NPROCESSORS_ONLN)" -gt 1 ] || skip "there is only one CPU"
  run taskset -c "$(first_cpu)" "$AILOAD" plan "${SMALL[@]}" m
  contains "$output" "only 1 of this machine's $(getconf _NPROCESSORS_ONLN) CPUs"
  run taskset -c "$(first_cpu)" "$AILOAD" run "${SMALL[@]}" -s r m
  holds r 'any(.warnings[]; test("only 1 of this machine.*--bind-to none"))'
}
