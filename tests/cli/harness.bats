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

# Runs a copy of .ci/run, with a make that fails for the target FAILING and logs the calls in "made".
run_ci() { # FAILING
  mkdir -p .ci bin config/setup
  cp "$TOP/.ci/run" .ci
  ln -sf "$(type -P true)" config/setup/packages
  cat >bin/make <<'END'
#!/bin/sh
echo "$*" >>made
[ "$1" != "$FAILING" ] || exit 2
[ "$*" != 'test-asan SLOW=only' ] || printf 'ok 1 ran in 5ms\nok 2 a (plain) one in 5ms # skip why\n'
case $1 in test*) echo '2 passed, 0 failed, 1 skipped' ;; esac
END
  chmod +x bin/make
  : >made
  FAILING=$1 PATH=$WORK/bin:$PATH run .ci/run
}

@test "CI adds up its steps, fails if one in the background does, and stops after a failed quick check" {
  run_ci nothing
  [ "$status ${lines[-1]}" = '0 16 passed, 0 failed, 8 skipped' ]
  grep -qx test made
  grep -qxF 'test-slow FILTER=^/|^a..plain..one' made
  run_ci lint-clang
  [ "$status ${lines[-1]}" = '1 16 passed, 1 failed, 8 skipped' ]
  run_ci test-guest
  [ "$status ${lines[-1]}" = '1 14 passed, 1 failed, 7 skipped' ]
  run_ci lint-quick
  [ "$status ${lines[-1]}" = '1 0 passed, 1 failed, 0 skipped' ]
  [ "$(cat made)" = lint-quick ]
}
