#!/usr/bin/env bats
# Logs as the real strace and fio write them. tests/unit/fit.c has the fit's arithmetic.
load common

PIPELINE=$BUILD/tests/support/pipeline

# What tests/support/pipeline.c does, within the share that is given.
is_pipeline() { # FILE SHARE
  holds "$1" "[.groups[].name] | sort == [\"RANDOM_READS\", \"SAVES\", \"WHOLE_FILES\"]"
  holds "$1" ".strange_lines == 0 and (.fitted | (.read_bytes_per_s | near(7372800; $2)) and (.write_bytes_per_s | near(5242880; $2))
    and (.syncs_per_s | near(5; $2)) and (.mean_write_bytes | near(65536; 0.1)))"
}

trace() { # STRACE-OPTION...
  strace "$@" "$PIPELINE" "$WORK/m" 4
}

@test "strace's ways of giving tasks, times and paths all give the same fit" {
  need_strace
  "$PIPELINE" m make
  for options in '-f -ttt -T -y -s 0' '-f -tt -yy -i' '-f -r -xx -y' '-f -t -n' '-f -tt -r -v -s 300'; do
    # shellcheck disable=SC2086 # several words
    trace $options -o log
    aiload fit --root m --json log >out
    is_pipeline out 0.2
  done
}

@test "logs from a terminal, for each task, in zstd and on standard input" {
  need_strace
  "$PIPELINE" m make
  trace -f -tt 2>terminal
  grep -q '^\[pid' terminal
  aiload fit --root m --json terminal >out
  is_pipeline out 0.2
  trace -ff -ttt -o task
  aiload fit --root m --json task.* >plain
  is_pipeline plain 0.2
  zstd -q --rm task.*
  aiload fit --root m --json task.*.zst | diff - plain
  zstd -q <terminal | aiload fit --root m --json - | diff - out
  zstd -q <terminal | head -c -100 >cut.zst
  aiload fit --root m --json cut.zst >out
  holds out '.warnings | any(contains("breaks off"))'
}

@test "a log without times or paths gets the flags to use, or takes what the user supplies" {
  need_strace
  "$PIPELINE" m make
  trace -f -o untimed
  refused "give strace -ttt, or say how long it lasted with --duration" fit --root m untimed
  aiload fit --root m --duration 4 --json untimed >out
  is_pipeline out 0.05
  trace -f -tt -e trace=read,write -o pathless
  refused "make it with strace -f -ttt -T -y" fit --root m pathless
  grep -v chdir untimed >relative
  refused "say where the program began with --cwd" fit --root m --duration 4 relative
  aiload fit --root m --duration 4 --cwd m --json relative >out
  is_pipeline out 0.05
  refused "check --root" fit --root other --duration 4 untimed
  gzip untimed
  refused "it may be plain or zstd" fit --root m untimed.gz
  : >empty
  refused "the log is empty" fit --root m empty
  tail -n +2 "$FIXTURES/database.iolog" >headless
  refused "first '0 /data/a add'; fio's must start with" fit --root /data headless
}

@test "fio's logs give its rates" {
  command -v fio >/dev/null || skip "fio is not installed"
  fio --directory=m --size=4m --bs=16k --rw=randrw --rate_iops=150,50 --fsync=10 --time_based --runtime=3 \
    --name=a --write_iolog=a.log --name=b --write_iolog=b.log >/dev/null
  expected='(.read_bytes_per_s | near(300 * 16384; 0.2)) and (.write_bytes_per_s | near(100 * 16384; 0.2)) and .syncs_per_s > 5'
  aiload fit --root m --cwd . --json a.log b.log >out
  holds out ".strange_lines == 0 and .groups[0].streams == 2 and (.workload | contains(\"random-write\")) and (.fitted | $expected)"
  sed -i -E 's/^[0-9]+ //; s/version 3/version 2/' a.log b.log
  refused "with --iodepth" fit --root m --duration 3 a.log b.log
  refused "with --duration" fit --root m --iodepth 1 a.log b.log
  aiload fit --root m --iodepth 1 --duration 3 --json a.log b.log >out
  holds out ".strange_lines == 0 and (.fitted | $expected)"
}

@test "the workload goes to standard output or a file, and never over a trace" {
  cp "$FIXTURES/loader.strace" log
  aiload fit --root /data log >out.xml 2>summary
  aiload fit --root /data --output w.xml log >empty 2>/dev/null
  cmp out.xml w.xml
  [ ! -s empty ]
  grep -qE '^Figure +Application +Workload' summary
  refused "would replace the trace" fit --root /data --output ./log log
  cmp log "$FIXTURES/loader.strace"
  refused "cannot read absent" fit --root /data absent
  refused "cannot read m: Is a directory" fit --root /data m
}

@test "a long log takes no more memory than a short one" {
  need_plain_build
  log() { awk -v lines="$1" 'BEGIN { for (i = 0; i < lines; i++) printf "7 %.4f pread64(3</data/%d>, \"\"..., 4096, %d) = 4096 <0.000010>\n", 1800000000 + i / 1000, i % 50, i % 997 * 4096 }'; }
  log 50000 | /usr/bin/time -f %M -o short "$AILOAD" fit --root /data --json - >out
  log 2000000 | /usr/bin/time -f %M -o long "$AILOAD" fit --root /data --json - >out
  holds out '.lines == 2000000 and (.fitted.ops_per_s | near(1000; 0.001))'
  [ "$(cat long)" -lt $(($(cat short) + 2048)) ]
  log 50000 | TMPDIR=absent aiload fit --root /data --json - >out || [ "${PIPESTATUS[1]}" = 0 ]
  holds out '.warnings | any(contains("Only the first part was fitted"))'
}
