#!/usr/bin/env bats
# Logs as the real strace and fio write them. tests/unit/fit.c has the fit's arithmetic.
load common

PIPELINE=$BUILD/tests/support/pipeline

# A busy machine can delay the program's ops but drops none, so the whole log has known totals.
WHOLE=(--from 0 --to 1h)

# What tests/support/pipeline.c does in two seconds. Its log lasts from that long to as long as
# strace ran, give or take the STEP-S of the log's clock.
is_pipeline() { # FILE [STEP-S]
  holds "$1" "[.groups[].name] | sort == [\"RANDOM_READS\", \"SAVES\", \"WHOLE_FILES\"]"
  holds "$1" ".length_s > 1.99 and .length_s < $TRACED_S + 2 * ${2:-0.01}"
  holds "$1" ".strange_lines == 0 and ((.to_s - .from_s) as \$s | .fitted | (.read_bytes_per_s * \$s | near(2 * 7372800; 0.05))
    and (.write_bytes_per_s * \$s | near(2 * 5242880; 0.05)) and (.syncs_per_s * \$s | near(10; 0.05)) and (.mean_write_bytes | near(65536; 0.1)))"
}

trace() { # STRACE-OPTION...
  local began=$EPOCHREALTIME
  strace "$@" "$PIPELINE" "$WORK/m" 2
  TRACED_S="(${EPOCHREALTIME/,/.} - ${began/,/.})"
}

@test "strace's ways of giving tasks, times and paths all give the same fit" {
  need_strace
  "$PIPELINE" m make
  for options in '-f -ttt -T -y -s 0' '-f -tt -yy -i' '-f -r -xx -y' '-f -tt -r -v -s 300'; do
    # shellcheck disable=SC2086 # several words
    trace $options -o log
    aiload fit --root m "${WHOLE[@]}" --json log >out
    is_pipeline out
  done
  trace -f -t -n -o log
  aiload fit --root m "${WHOLE[@]}" --json log >out
  is_pipeline out 1
  # Left to itself, the fit keeps to whole seconds.
  aiload fit --root m --json log >out
  holds out '.from_s == (.from_s | floor) and .to_s == (.to_s | floor) and .fitted.read_bytes_per_s > 0'
}

@test "logs from a terminal, for each task, in zstd and on standard input" {
  need_strace
  "$PIPELINE" m make
  trace -f -tt 2>terminal
  grep -q '^\[pid' terminal
  aiload fit --root m "${WHOLE[@]}" --json terminal >out
  is_pipeline out
  # Separate logs do not show which of two threads had a descriptor's number first, so they need -y.
  trace -ff -ttt -y -o task
  aiload fit --root m "${WHOLE[@]}" --json task.* >plain
  is_pipeline plain
  zstd -q --rm task.*
  aiload fit --root m "${WHOLE[@]}" --json task.*.zst | diff - plain
  zstd -q <terminal | aiload fit --root m "${WHOLE[@]}" --json - | diff - out
  # The first frame is whole, however short the log is.
  { zstd -q <terminal && zstd -q <terminal | head -c 100; } >cut.zst
  aiload fit --root m --json cut.zst >out
  warns out log-cut-short
}

@test "a log without times or paths gets the flags to use, or takes what the user supplies" {
  need_strace
  "$PIPELINE" m make
  trace -f -o untimed
  refused incomplete-trace 'strace -ttt' --duration -- fit --root m untimed
  aiload fit --root m --duration 2 --json untimed >out
  is_pipeline out
  trace -f -tt -e trace=read,write -o pathless
  refused incomplete-trace 'strace -f -ttt -T -y' -- fit --root m pathless
  grep -v chdir untimed >relative
  refused incomplete-trace --cwd -- fit --root m --duration 2 relative
  aiload fit --root m --duration 2 --cwd m --json relative >out
  is_pipeline out
  refused empty-trace --root -- fit --root other --duration 2 untimed
  gzip untimed
  refused bad-trace zstd -- fit --root m untimed.gz
  : >empty
  refused empty-trace 'strace -f -ttt -T -y' -- fit --root m empty
  tail -n +2 "$FIXTURES/database.iolog" >headless
  refused bad-trace '0 /data/a add' 'fio version 3 iolog' -- fit --root /data headless
}

@test "fio's logs give its rates" {
  command -v fio >/dev/null || skip "fio is not installed"
  fio --directory=m --size=4m --bs=16k --rw=randrw --rate_iops=150,50 --fsync=10 --time_based --runtime=3 \
    --name=a --write_iolog=a.log --name=b --write_iolog=b.log >/dev/null
  # On a busy machine fio falls short of its rates, so its logs say how much it did.
  count() { cat a.log b.log | grep -c " $1 "; }
  expected="(.to_s - .from_s) as \$s | .fitted | (.read_bytes_per_s * \$s | near($(count read) * 16384; 0.05))
    and (.write_bytes_per_s * \$s | near($(count write) * 16384; 0.05)) and (.syncs_per_s * \$s | near($(count sync); 0.2))"
  last_s=$(awk '$1 + 0 > last { last = $1 } END { print last / 1e6 }' a.log b.log)
  aiload fit --root m --cwd . "${WHOLE[@]}" --json a.log b.log >out
  holds out ".strange_lines == 0 and .groups[0].streams == 2 and (.workload | contains(\"random-write\"))"
  holds out "(.length_s | near($last_s; 0.01)) and ($expected)"
  sed -i -E 's/^[0-9]+ //; s/version 3/version 2/' a.log b.log
  refused unknown-queue-depth --iodepth -- fit --root m --duration 3 a.log b.log
  refused incomplete-trace --duration -- fit --root m --iodepth 1 a.log b.log
  aiload fit --root m --iodepth 1 --duration 3 --json a.log b.log >out
  holds out ".strange_lines == 0 and .length_s == 3 and ($expected)"
}

@test "the workload goes to standard output or a file, and never over a trace" {
  cp "$FIXTURES/loader.strace" log
  aiload fit --root /data log >out.xml 2>summary
  aiload fit --root /data --output w.xml log >empty 2>/dev/null
  cmp out.xml w.xml
  [ ! -s empty ]
  mentions "$(cat summary)" RANDOM_READS
  lacks "$(cat summary)" '<workload'
  refused would-overwrite --output log -- fit --root /data --output ./log log
  cmp log "$FIXTURES/loader.strace"
  refused unreadable absent -- fit --root /data absent
  refused unreadable m folder -- fit --root /data m
}

@test "a long log takes no more memory than a short one" {
  need_plain_build
  log() { awk -v lines="$1" 'BEGIN { for (i = 0; i < lines; i++) printf "7 %.4f pread64(3</data/%d>, \"\"..., 4096, %d) = 4096 <0.000010>\n", 1800000000 + i / 1000, i % 50, i % 997 * 4096 }'; }
  log 50000 | /usr/bin/time -f %M -o short "$AILOAD" fit --root /data --json - >out
  log 2000000 | /usr/bin/time -f %M -o long "$AILOAD" fit --root /data --json - >out
  holds out '.lines == 2000000 and (.fitted.ops_per_s | near(1000; 0.001))'
  [ "$(cat long)" -lt $(($(cat short) + 2048)) ]
  log 50000 | TMPDIR=absent aiload fit --root /data --json - >out || [ "${PIPESTATUS[1]}" = 0 ]
  warns out trace-too-long absent
}
