#!/usr/bin/env bats
load common

@test "threads: 5 ms in reads shows in reads and not in stat, on both engines" {
  mount_faulty f
  inject f 'read .dat delay 5'
  for engine in auto posix; do
    measure run "${ISOLATION[@]}" --engine $engine -s $engine f
    holds $engine '.points[0].ops | .read.latency_ms | .mean >= 5 and .p50 >= 4.95 and .p50 < 8'
    holds $engine '.points[0] | .ops.stat.latency_ms.p50 < 1.5 and .cache_share == null and (.cache_share_reason | endswith("/f") or contains("/f "))'
  done
}

@test "threads: EIO and ENOSPC make the point invalid, naming op, file and error" {
  mount_faulty f
  run_with_faults eio auto 'read VICTIM error 5 3'
  [ "$status" = 3 ]
  holds eio '.points[0] | .errors == 3 and .failed_rules[-1].rule == "errors"'
  mentions "$(cat results/eio/disclosure.txt)" read VICTIM-0/dir-0/file- 'Input/output error'
  run_with_faults full posix 'fsync VICTIM error 28 1'
  [ "$status" = 3 ]
  mentions "$(cat results/full/disclosure.txt)" fsync .dat 'No space left on device'
}

@test "an error while populating fails the run and names the file" {
  mount_faulty f
  inject f 'write OTHERS-2 error 28'
  run aiload run "${ISOLATION[@]}" -s r f
  [ "$status" = 1 ]
  holds r '.status == "failed" and (.error | contains("OTHERS-2/dir-0/file-0.dat") and contains("No space left"))'
}

@test "--verify names the file and offset of wrong data" {
  mount_faulty f
  run_with_faults r auto 'read OTHERS-1 corrupt 20000'
  [ "$status" = 3 ]
  mentions "$(cat results/r/disclosure.txt)" OTHERS-1/dir-0/file- 16384
}

@test "short transfers, EINTR and EAGAIN are retried and counted once" {
  mount_faulty f
  for engine in auto posix; do
    run_with_faults $engine $engine 'read .dat short 1024' 'write .dat short 512' 'read OTHERS-0 error 4 7' 'read OTHERS-1 error 11 7' \
      'write VICTIM error 11 3' 'open .dat error 4 3' 'stat .dat error 4 3' 'fsync .dat error 4 2'
    holds $engine '.points[0] | .errors == 0 and .op_count > 480 and .op_count <= 605 and .read_bytes == 4096 * .ops.read.count'
  done
  VERIFY=--seed=1 run_with_faults ring auto 'read .dat short 1024' 'read OTHERS-0 error 4 7' 'read OTHERS-1 error 11 7'
  holds ring '.points[0] | .errors == 0 and .op_count > 480 and .op_count <= 605'
}

# bats test_tags=slow
@test "slow storage is blamed, with the evidence" {
  mount_faulty f
  inject f 'read OTHERS delay 80'
  run aiload run "${ISOLATION[@]}" -s r f
  [ "$status" = 3 ]
  holds r '.points[0] | blames_storage and .generator.waiting_share < 0.1 and [.failed_rules[].rule] == ["overall-rate", "stream-rate", "balance"]'
  mentions "$output" overall-rate "$(printf %.1f%% "$(jq '100 - 100 * .points[0].generator.waiting_share' results/r/result.json)")"
}
