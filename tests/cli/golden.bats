#!/usr/bin/env bats
# Stored results of every kind render to the bytes in tests/fixtures/golden.
# After a change that is meant, UPDATE_GOLDEN=1 rewrites those files; read their diff.
load common

GOLDEN=$FIXTURES/golden

# gives FILE ARGUMENT...
gives() {
  measure "${@:2}" >rendered
  # An import bears the version that made it, and the stored one is also a result of that version.
  [ "$2" != import ] || sed -i 's/^  "version": ".*"/  "version": "0.1.0"/' rendered
  [ -z "${UPDATE_GOLDEN:-}" ] || cp rendered "$GOLDEN/$1"
  diff -u "$GOLDEN/$1" rendered
}

gives_each_format() { # NAME ARGUMENT...
  for format in text html xml csv json; do
    gives "$1.${format/text/txt}" "${@:2}" --format $format
  done
}

@test "golden: a run of format 1, with a SUT file" {
  for format in text html xml json; do
    gives "run.${format/text/txt}" report "$FIXTURES/format-1/result.json" --sut "$FIXTURES/sut-format-1.xml" --format $format
  done
  gives run.csv report "$FIXTURES/format-1/result.json" --format csv
}

# Each of these is its own JSON rendering, so loading and saving lose nothing.
@test "golden: runs, searches, a baseline and an import" {
  for name in clients troubled search training baseline import; do
    gives_each_format $name report "$GOLDEN/$name.json"
  done
}

@test "golden: importing" {
  gives import.json import "$FIXTURES/published/supermicro-75.txt"
}

@test "golden: a comparison" {
  jq '.suffix = "again" | (.points[] | .latency_ms.mean, .ops[]?.latency_ms.p99) *= 1.1' "$GOLDEN/clients.json" >again.json
  for factor in 3 3.2; do
    jq ".label = \"slow\" | .suffix = \"$factor\" | .points[].latency_ms.mean *= $factor" "$GOLDEN/clients.json" >slow-$factor.json
  done
  gives_each_format comparison compare "$GOLDEN/clients.json" again.json slow-*.json "$FIXTURES/format-1/result.json"
}

@test "golden: a check" {
  gives check.txt check "$GOLDEN/troubled.json"
  gives check.json check "$GOLDEN/troubled.json" --json
}

@test "golden: an inventory" {
  "$TOP/tests/support/nine-drive-server" root
  gives inventory.txt inventory --sysroot root /mnt/test /
  gives inventory.json inventory --sysroot root /mnt/test / --json
}
