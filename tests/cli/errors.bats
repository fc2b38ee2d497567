#!/usr/bin/env bats
# Calls that fail, fall short or take long, outside the measured ops themselves.
load common

LENIENT=(--workload "$FIXTURES/lenient.xml" --warmup 0 --runtime 0.5)

# Runs aiload while the kernel seems to answer one system call as told.
run_tampered() { # CALL:TAMPERING ONLY-ON-PATH ARGUMENT...
  need_strace
  run timeout -s KILL 40 strace -f -qq -o calls -e "trace=${1%%:*}" -e "inject=$1" ${2:+-P "$2"} "$AILOAD" "${@:3}"
  grep -qE 'INJECTED|DELAYED' calls
}

@test "a long sync of the file system is not called stuck" {
  run_tampered syncfs:delay_enter=7000000:when=1 '' run "${LENIENT[@]}" m
  mentions "$output" '[still-waiting]'
  lacks "$output" '[stuck]'
}

@test "threads: a long sync of a new data file is not called stuck" {
  mount_faulty f
  inject f 'write .dat align 1000003' 'fsync file-0.dat delay 7000 1'
  run aiload run "${LENIENT[@]}" f
  mentions "$output" '[still-waiting]'
  lacks "$output" '[stuck]'
}

@test "short writes and reads of the ledger lose no finished file" {
  mount_faulty f
  inject f 'write finished short 16'
  measure run "${LENIENT[@]}" -s first f
  [ "$(stat -c %s f/aiload-data/*/job-0/finished)" = 64 ]
  inject f 'read finished short 16' 'write .dat error 5'
  measure run "${LENIENT[@]}" -s second f
  aiload plan "${LENIENT[@]}" --json f >plan.json
  holds plan.json '.sets[0].files == 4'
}

@test "a result folder that cannot be locked is not written" {
  measure run "${LENIENT[@]}" -s r m
  run_tampered flock:error=EIO '' run --resume results/r --num-runs 2
  mentions "$output" '[cannot-lock]' results/r 'Input/output error'
  run_tampered openat:error=EMFILE "$WORK/results/r" run --resume "$WORK/results/r" --num-runs 2
  mentions "$output" '[cannot-lock]' results/r 'Too many open files'
  holds r '(.points | length) == 1'
  # A file system that has no locks can still take results.
  run_tampered flock:error=ENOSYS '' run --resume results/r --num-runs 2
  holds r '(.points | length) == 2'
}

@test "a result whose folder cannot be synced is not reported as saved" {
  mkdir results
  run_tampered fsync:error=EIO "$WORK/results" run "${LENIENT[@]}" -s a m
  mentions "$output" '[unwritable]' results 'Input/output error'
  [ "$status" = 2 ]
  run_tampered fsync:error=EIO "$WORK/results/b" run "${LENIENT[@]}" -s b m
  mentions "$output" results/b 'Input/output error'
  [ "$status" = 1 ]
}

@test "a data file whose end was not written back fails the run" {
  sed 's/size="256K"/size="100001"/' "$FIXTURES/lenient.xml" >odd.xml
  run_tampered 'sync_file_range:error=EIO' '' run --workload odd.xml --warmup 0 --runtime 0.5 m
  contains "$output" "Input/output error"
  [ "$status" = 1 ]
}

@test "clean does not call a file that it cannot examine somebody else's" {
  mount_faulty f
  measure run "${LENIENT[@]}" f
  inject f 'stat file-1.dat error 5'
  run aiload clean f
  mentions "$output" file-1.dat 'Input/output error'
  [ "$status" = 1 ]
}

@test "threads: transfers that a shared ring cannot submit go to threads" {
  need_uring
  need_disk
  run_tampered io_uring_enter:error=ENOMEM '' run "${LENIENT[@]}" --io direct -s r m
  holds r '.status == "complete" and (.points[0] | .errors == 0 and .read_bytes > 0 and .generator.shared_ring.passed_on > 0)'
}

@test "threads: a thread's ring that fails is given up, and no op fails" {
  need_uring
  run_tampered io_uring_enter:error=ENOMEM:when=2 '' run "${LENIENT[@]}" --engine io_uring --verify -s r m
  holds r '.points[0] | .errors == 0 and .generator.ringless_transfers > 0'
}
