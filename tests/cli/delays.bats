#!/usr/bin/env bats
# One stalled call holds up no other stream. tests/unit/pool.c has the pool's side of this.
load common

stall_delays_no_other_stream() {
  mount_faulty f
  for engine in auto posix; do
    VERIFY=--seed=1 run_with_faults $engine $engine "$1 VICTIM-0/dir-0/ delay 1200 1"
    holds $engine ".points[0].components | .VICTIM.ops.$2.latency_ms.max >= 1200 and .OTHERS.from_schedule_ms.max < 600 and .OTHERS.count >= 320"
  done
}

@test "threads: a stalled open delays no other stream" { stall_delays_no_other_stream open 'read.latency_ms.max + .VICTIM.ops.write'; }
@test "a stalled read delays no other stream" { stall_delays_no_other_stream read read; }
@test "a stalled write delays no other stream" { stall_delays_no_other_stream write write; }
@test "a stalled fsync delays no other stream" { stall_delays_no_other_stream fsync write; }
@test "a stalled close delays no other stream" { stall_delays_no_other_stream close 'read.latency_ms.max + .VICTIM.ops.write'; }
@test "a stalled stat delays no other stream" { stall_delays_no_other_stream stat stat; }
@test "a stalled access delays no other stream" { stall_delays_no_other_stream access access; }
