#!/usr/bin/env bats
# The counting of tests, which decides whether a run of them passes.
load common

counted() { # STATUS TOTAL TAP-LINE...
  printf '%s\n' "${@:3}" >log.tap
  run "$TOP/tests/count" log.tap
  [ "${lines[-1]}" = "$2" ]
  [ "$status" = "$1" ]
}

@test "a log without tests fails, and so does a program that ends before its last test" {
  counted 0 '2 passed, 0 failed, 0 skipped' 1..2 'ok 1 a' 'ok 2 b'
  counted 1 '0 passed, 1 failed, 0 skipped' 1..0
  counted 1 '2 passed, 2 failed, 0 skipped' 1..3 'ok 1 a' 1..1 'ok 1 b'
  counted 1 '1 passed, 1 failed, 0 skipped' 1..1 'ok 1 a' 'not ok - x ended with status 99'
  counted 1 '0 passed, 1 failed, 0 skipped' 1..1 'not ok 1 a' 'not ok - x ended with status 1'
}

@test "a skip passes only if its cause is found on this machine" {
  skipped='ok 2 b in 5ms # skip a sanitizer would distort it'
  SANITIZED=1 counted 0 '1 passed, 0 failed, 1 skipped' 1..2 'ok 1 a' "$skipped"
  SANITIZED='' counted 1 '1 passed, 1 failed, 0 skipped' 1..2 'ok 1 a' "$skipped"
  counted 1 '1 passed, 1 failed, 0 skipped' 1..2 'ok 1 a' 'ok 2 b # skip no such cause'
  counted 1 '1 passed, 1 failed, 0 skipped' 1..2 'ok 1 a' 'ok 2 b # skip'
}

@test "a unit test that finds no ring fails where the kernel has one" {
  need plain_build shared_ring
  QUIRKS=linux-5.10 LD_PRELOAD=$BUILD/tests/support/quirks.so CMOCKA_MESSAGE_OUTPUT=TAP "$BUILD/tests/unit/ring" >log.tap
  run ! "$TOP/tests/count" log.tap
  contains "$output" 'Unexpected skip'
}
