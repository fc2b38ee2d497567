#!/usr/bin/env bats
# The paths that ops take, on real rings. tests/unit/lane.c has the shared ring's timing.
load common

READ="<op kind='random-read' percent='100' size='4K'/>"
ANY_RATE="overall-rate='0' stream-rate='0' balance='100'"

# ext4 on a loop device whose reads take at least MS, one at a time, as the mount "slow".
mount_slow_drive() { # MS
  need_loop
  mount_faulty f
  truncate -s 300M "/dev/shm/${WORK##*/}/f/drive"
  mkfs.ext4 -q "/dev/shm/${WORK##*/}/f/drive"
  DEVICE=$(losetup --show -f --direct-io=on f/drive)
  mkdir slow
  mount "$DEVICE" slow
  losetup -d "$DEVICE" # once it is unmounted
  measure run --workload w.xml --io direct --warmup 0 --runtime 0.1 slow
  inject f "read drive delay $1"
}

@test "auto shares a ring only for direct transfers on a drive, and the result says so" {
  need_shared_ring
  mount_faulty f
  paths() { aiload plan --dataset-per-job 64M --json "$@" | jq -c '[.engine, .paths.read, .paths.write, .paths.stat]'; }
  [ "$(paths --io direct m)" = '["io_uring","shared-ring","call","call"]' ]
  [ "$(paths --io direct --engine io_uring m)" = '["io_uring","shared-ring","own-ring","call"]' ]
  [ "$(paths --io buffered --engine io_uring m)" = '["io_uring","own-ring","call","call"]' ]
  [ "$(paths --io direct --load 2 m f)" = '["io_uring","call and shared-ring","call","call"]' ]
  for plain in "--io buffered m" "--io direct f" "--io direct --verify m" "--io direct --engine posix m"; do
    # shellcheck disable=SC2086 # several words
    [ "$(paths $plain)" = '["posix","call","call","call"]' ]
  done
  measure run --quick --load 1 --dataset-per-job 64M --warmup 0 --runtime 1 -s r m >out
  holds r '.paths.read == "shared-ring" and (.points[0] | .generator.shared_ring.transfers == .ops.read.count)'
  mentions "$(aiload report results/r)" read shared-ring
  mentions "$(aiload plan --quick --load 2 m f)" read 'call and shared-ring'
  aiload plan --quick --load 2 --json m f >plan.json
  holds plan.json ".unshared | length == 1 and (.[0] | contains(\"$WORK/f\"))"
  mentions "$(aiload plan --quick --load 2 m f)" "$(jq -r '.unshared[0]' plan.json)"
  # A search that chooses direct I/O for itself chooses the paths with it.
  [ "$(aiload plan --search --quick --json m | jq -r '.io + " " + .paths.read')" = 'direct shared-ring' ]
}

@test "threads: a few threads keep many transfers in flight, and the drive sees each" {
  need_shared_ring
  mount_image x 400M mkfs.xfs
  echo "<workload name='DEEP'><limits $ANY_RATE/><component name='C' instances='48' ops-per-second='1000000'>
    <files directories='1' per-directory='2' size='1M'/><op kind='random-read' percent='70' size='8K'/>
    <op kind='random-write' percent='30' size='4K'/></component></workload>" >w.xml
  measure run --workload w.xml --io direct --warmup 0.3 --runtime 1.5 -s r x
  holds r '.points[0] | .errors == 0 and .generator.shared_ring.depth >= 16 and .generator.shared_ring.transfers > 0
    and (.devices[0].read_bytes_per_s / .read_bytes_per_s | near(1; 0.2))'
  # What went through the ring's buffers is what belongs there.
  sed -i "s/<op kind='random-read'.*/<op kind='read' percent='100' size='1M'\/>/; s/<op kind='random-write'[^>]*>//" w.xml
  measure run --workload w.xml --io direct --verify --warmup 0 --runtime 1.5 -s v x
  holds v '.points[0] | .errors == 0 and .populating.bytes == 0 and .ops.read.count > 96'
}

@test "a known delay reads the same through a shared ring as through plain calls" {
  need_shared_ring
  write_workload w.xml 2 10 "$READ" "$ANY_RATE"
  mount_slow_drive 20
  for engine in auto posix; do
    measure run --workload w.xml --io direct --engine $engine --warmup 0 --runtime 2 -s $engine slow
    holds $engine '.points[0].latency_ms | .p50 >= 19.5 and .p50 < 30'
  done
  holds auto '.points[0] | .generator.shared_ring.transfers > 0.9 * .op_count'
}

@test "threads: a full drive queue, which blocks a submission, sends the work to threads" {
  need_shared_ring
  write_workload w.xml 24 20 "$READ" "$ANY_RATE"
  mount_slow_drive 100
  queue=/sys/block/${DEVICE#/dev/}/queue
  before=$(cat "$queue/nr_requests")
  echo 4 >"$queue/nr_requests"
  measure run --workload w.xml --io direct --warmup 0 --runtime 3 -s r slow || true
  echo "$before" >"$queue/nr_requests"
  holds r '.points[0] | .errors == 0 and .generator.threads >= 16 and .generator.shared_ring.transfers < 0.6 * .op_count and .limited_by != "generator"'
  holds r '.points[0] | .generator.shared_ring.transfers + .generator.shared_ring.passed_on == .op_count'
}

@test "where no memory may be locked, the ring's buffers go unregistered" {
  need_shared_ring
  need_root
  need_plain_build
  write_workload w.xml 4 50 "<op kind='read' percent='100' size='1M'/>" "$ANY_RATE"
  cp "$AILOAD" own-aiload
  chown -R nobody .
  for limit in 1048576 8388608; do
    strace -f -qq -o trace-$limit -e trace=io_uring_register prlimit --memlock=$limit setpriv --reuid nobody --regid nogroup --clear-groups \
      ./own-aiload run --workload w.xml --io direct --warmup 0 --runtime 1 -s r$limit m
    holds r$limit '.points[0] | .errors == 0 and .generator.shared_ring.transfers > 0.5 * .op_count'
  done
  grep -q 'BUFFERS_UPDATE.*ENOMEM' trace-1048576
  grep -q 'BUFFERS_UPDATE.*= 1$' trace-8388608
}

@test "a sweep takes the paths that all its variants have, and compare warns where they differ" {
  need_shared_ring
  mkdir n
  mount_faulty f
  write_workload w.xml 2 50 "$READ" "$ANY_RATE"
  brief=(--workload w.xml --warmup 0 --runtime 0.2 --repeat 1 --execute)
  paths() { jq -sc 'map(.paths["random-read"])' "results/$1"/cell-*/result.json; }
  measure sweep "${brief[@]}" --io direct --dir a=m --dir b=n -s drives
  measure sweep "${brief[@]}" --io direct --dir a=m --dir b=f -s mixed
  measure sweep "${brief[@]}" --io direct --io buffered --dir a=m -s modes
  [ "$(paths drives) $(paths mixed) $(paths modes)" = '["shared-ring","shared-ring"] ["call","call"] ["call","call"]' ]
  lacks_warning results/mixed/comparison.json not-like-for-like
  lacks_warning results/modes/comparison.json not-like-for-like
  # Only the ring that was held back can set these two accounts of the method apart.
  holds results/mixed/comparison.json "(.method | length) > $(jq '.method | length' results/drives/comparison.json)"
  measure run --workload w.xml --warmup 0 --runtime 0.2 --io direct --engine io_uring -s own f
  aiload compare results/drives/cell-1 results/own --json >c.json
  warns c.json not-like-for-like random-read shared-ring own-ring
}

@test "a run or sweep that names no paths goes on with a ring for each thread" {
  need_shared_ring
  write_workload w.xml 2 50 "$READ" "$ANY_RATE"
  brief=(--workload w.xml --io direct --warmup 0 --runtime 0.2)
  measure run "${brief[@]}" -s r m
  measure run --resume results/r --num-runs 2
  holds r '[.points[].generator.shared_ring.transfers > 0] == [true, true]'
  jq 'del(.paths)' results/r/result.json >edited
  mv edited results/r/result.json
  for runs in 3 4; do measure run --resume results/r --num-runs $runs; done
  holds r '.engine == "io_uring" and [.points[2, 3].generator.shared_ring] == [null, null]'
  measure sweep "${brief[@]}" --repeat 1 --dir a=m --execute -s s
  jq 'del(.path_limit) | .cells[0].status = "pending"' results/s/sweep.json >edited
  mv edited results/s/sweep.json
  measure sweep --resume results/s --execute
  holds results/s/cell-1.2/result.json '.paths == {"random-read": "own-ring"}'
}

@test "a transfer that hangs on the shared ring is named, and waited for" {
  need_shared_ring
  write_workload w.xml 1 10 "$READ" "$ANY_RATE"
  mount_slow_drive 1
  start run --workload w.xml --io direct --warmup 0 --runtime 2 -s r slow
  await logged "$MEASURING"
  inject f 'read drive delay 7000'
  await logged '[stuck]' read file-0.dat
  inject f ''
  finish
  holds r '.points[0] | .errors == 0 and .latency_ms.max > 6900 and .generator.shared_ring.passed_on == 0'
}
