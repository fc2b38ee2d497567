#!/usr/bin/env bats
# Recording under the real strace, which must never harm the program.
# shellcheck disable=SC2016,SC2030,SC2031 # dollars for inner shells and jq; each test has its own PID
load common

PIPELINE=$BUILD/tests/support/pipeline
RECORD=(record --root m --output w.xml)

# A program that writes a line each 20 ms until "stop" exists, and counts the signals that it gets.
write_writer() {
  cat >writer <<'END'
#!/bin/bash
trap 'echo >>got-INT' INT
trap 'echo >>got-TERM' TERM
trap 'echo >>got-USR1' USR1
exec 4>>m/log
echo $$ >pid
until [ -e stop ] || [ ! -e pid ]; do
  echo line >&4 || echo failed >>failures
  sleep 0.02
done
for _ in $(seq "${1:-1}"); do echo line >&4 || echo failed >>failures; done
echo whole >m/saved
exit 7
END
  chmod +x writer
}

# As from a terminal: in a process group of its own, and with SIGINT not ignored.
start_in_group() {
  env --default-signal setsid "$AILOAD" "$@" >out 2>log 3>&- &
  PID=$!
  await test -s m/log
}

@test "a recording finds each group of files, tells no name, and can be searched" {
  need_strace
  make_memory_folder
  mkdir "$MEMORY/m"
  "$PIPELINE" "$MEMORY/m" make
  promptly "$AILOAD" record --root "$MEMORY/m" --output w.xml -- "$PIPELINE" "$MEMORY/m" 6 >out 2>log
  [ ! -s out ]
  value() { xmllint --xpath "string(//component[@name='$1']/$2)" w.xml; }
  [ "$(value WHOLE_FILES @instances) $(value WHOLE_FILES op/@kind) $(value WHOLE_FILES files/@per-directory)" = '2 read-file 65' ]
  [ "$(value RANDOM_READS op/@size) $(value RANDOM_READS files/@size)" = '8KiB 8MiB' ]
  [ "$(value SAVES 'op[1]/@kind') $(value SAVES 'op[1]/@sync') $(value SAVES 'op[2]/@kind')" = 'append close rename' ]
  [ "$(grep -c '<component' w.xml) $(grep -c '"stat"' w.xml)" = '3 0' ]
  [ "$(grep -ciE 'secret|jpg|images|table|model|pipeline|/m\b' w.xml)" = 0 ]
  logged WHOLE_FILES 65 2
  jq -ne "$(value SAVES @instances) * $(value SAVES @ops-per-second) * $(value SAVES 'op[2]/@percent') / 100 | . >= 4 and . < 6"
  mkdir other
  measure search --workload w.xml --time-limit 10 --max-load 2 -s r other
  holds r '.workload.metric == "Copies" and (.probes[0] | .errors == 0 and (.requested_ops_per_s / .load | near(285; 0.1)))'
  mentions "$(cat results/r/disclosure.txt)" "$(jq -r '.sizing.answer | split(". ")[0]' results/r/result.json)"
  lacks "$(cat results/r/disclosure.txt)" H100
}

@test "the program keeps its input, output, status, limits, signals and descriptors" {
  need_strace
  # shellcheck disable=SC2016 # for the inner shell
  look='for _ in 1 2 3; do echo >>m/log; sleep 0.01; done; cat; ls /proc/$$/fd; grep -E "^Sig(Ign|Blk)" /proc/self/status; ulimit -Sv; ulimit -Sn; printf "%s\n" "$@"; echo own >&2; exit 5'
  limited() { (trap '' HUP && ulimit -Sn 500 && "$@" sh -c "$look" sh -a 'b $c' <<<input) || echo "status $?"; }
  limited env >plain 2>/dev/null
  limited "$AILOAD" "${RECORD[@]}" -- >recorded 2>log
  diff plain recorded
  [ "$(tail -1 recorded) $(head -1 log)" = 'status 5 own' ]
  grep -q append w.xml
}

@test "a signal reaches the program once, whether it was for the group or for aiload alone" {
  need_strace
  write_writer
  start_in_group "${RECORD[@]}" -- ./writer
  kill -INT -- "-$PID"
  kill -TERM "$PID"
  await test -e got-TERM
  sleep 0.5
  touch stop
  finish
  [ "$status $(wc -l <got-INT) $(wc -l <got-TERM) $(cat m/saved)" = '7 1 1 whole' ]
  grep -q append w.xml
}

@test "a signal to every process of the job leaves strace alive" {
  need_strace
  write_writer
  start_in_group "${RECORD[@]}" -- ./writer
  tracer=$(awk '/TracerPid/ { print $2 }' "/proc/$(cat pid)/status")
  for signal in USR1 USR2 RTMIN+1 TERM HUP; do kill -s $signal "$tracer"; done
  kill -USR1 -- "-$PID"
  await test -e got-USR1
  touch stop
  finish
  [ "$status $(cat m/saved)" = '7 whole' ]
  [ ! -e failures ]
}

@test "Ctrl-C reaches a program that has left the group, and stops the script around it" {
  need_strace
  env --default-signal setsid bash -c '"$@"; touch went-on' sh "$AILOAD" "${RECORD[@]}" -- \
    setsid sh -c 'for _ in 1 2 3; do echo >>m/log; sleep 0.01; done; touch begun; exec sleep 30' 2>log 3>&- &
  PID=$!
  await test -e begun
  kill -INT -- "-$PID"
  finish
  [ "$status" = 130 ]
  [ "$SECONDS" -lt 25 ]
  [ ! -e went-on ]
  grep -q append w.xml
}

@test "a program that suspends itself suspends the job, and goes on with it" {
  need_strace
  # timeout makes a process group that is not orphaned, in which the signal would be ignored.
  timeout -s KILL 60 "$AILOAD" "${RECORD[@]}" -- sh -c \
    'for _ in 1 2 3; do echo >>m/log; sleep 0.01; done; kill -TSTP $$; touch resumed; exit 7' 2>log 3>&- &
  PID=$!
  await pgrep -P "$PID" -r T
  [ ! -e resumed ]
  pkill -CONT -P "$PID"
  finish
  [ "$status" = 7 ]
  [ -e resumed ]
  grep -q append w.xml
}

@test "a program that is killed is still fitted" {
  need_strace
  write_writer
  start_in_group "${RECORD[@]}" -- ./writer
  sleep 0.3
  kill -KILL "$(cat pid)"
  finish
  [ "$status" = 137 ]
  grep -q append w.xml
}

# Its last 20,000 writes make a log several times as large as the pipe.
@test "the program finishes its work when aiload or its reader is killed, and after --to" {
  need_strace
  write_writer
  for victim in aiload trace-reader none; do
    rm -f stop m/* w.xml
    start_in_group "${RECORD[@]}" --to "$([ $victim = none ] && echo 0.5 || echo 1h)" -- ./writer 20000
    sleep 0.3
    if [ $victim = none ]; then await test -e w.xml; else pkill -KILL -g "$PID" -x $victim; fi
    touch stop
    await test -s m/saved
    finish
    echo "$victim $status" >>statuses
    [ ! -e failures ]
    [ "$(wc -l <m/log)" -gt 20000 ]
    lacks "$(cat log)" strace:
  done
  [ "$(xargs <statuses)" = 'aiload 137 trace-reader 1 none 7' ]
}

@test "a process that the program leaves behind is followed, and outlives an interrupted recording" {
  need_strace
  write_writer
  start_in_group "${RECORD[@]}" -- sh -c './writer 20000 >/dev/null 2>&1 &'
  await logged '[program-ended]'
  kill -TERM "$PID"
  finish
  [ "$status" = 0 ]
  grep -q append w.xml
  touch stop
  await test -s m/saved
  [ ! -e failures ]
}

@test "--pid watches a running process, and leaves it running" {
  need_strace
  need_root
  write_writer
  ./writer 3>&- &
  BUSY=$!
  await test -s m/log
  aiload "${RECORD[@]}" --pid "$BUSY" --to 1 --json >out
  holds out '.application.mean_write_bytes == 5 and .to_s <= 1'
  start "${RECORD[@]}" --pid "$BUSY"
  await grep -qE 'TracerPid:\s+[1-9]' "/proc/$BUSY/status"
  sleep 0.5
  kill -TERM "$PID"
  finish
  [ "$status" = 0 ]
  grep -qE 'TracerPid:\s+0' "/proc/$BUSY/status"
  [ ! -e got-TERM ]
}

@test "recording needs no root" {
  need_strace
  need_root
  write_writer
  touch stop
  cp "$AILOAD" own-aiload
  chown -R nobody .
  run setpriv --reuid nobody --regid nogroup --clear-groups ./own-aiload "${RECORD[@]}" -- ./writer 500
  [ "$status" = 7 ]
  grep -q append w.xml
}

@test "io_submit is seen, and what cannot be is named" {
  need_strace
  "$PIPELINE" m make
  aiload "${RECORD[@]}" --from 0 --to 1h --json -- "$PIPELINE" m unseen >out
  holds out '(.application.read_bytes_per_s * (.to_s - .from_s) | near(100 * 16384; 0.001))'
  warns out untraced-mmap '64 KiB'
}

@test "a program that waits for its storage is told apart from one that does not" {
  need_strace
  mount_faulty f
  head -c 2M /dev/zero >"/dev/shm/${WORK##*/}/f/data"
  inject f 'read data delay 20'
  aiload record --root f --output w.xml --json -- dd if=f/data of=/dev/null bs=64K iflag=direct >out
  holds out '.groups[0].in_calls_share > 0.8'
  warns out paced-by-storage
  aiload record --root f --output w.xml --json -- sh -c 'for _ in 1 2 3 4; do head -c 1 f/data >/dev/null; sleep 0.3; done' >out
  holds out '.groups[0].in_calls_share < 0.4'
  lacks_warning out paced-by-storage
}

@test "a wrong call is refused before the program runs, and one that touches nothing says so" {
  need_strace
  refused missing-option --root -- record --output w.xml -- touch ran
  refused missing-option --output -- record --root m -- touch ran
  refused not-a-folder --root absent -- record --root absent --output w.xml -- touch ran
  refused unwritable absent/w.xml -- record --root m --output absent/w.xml -- touch ran
  refused bad-value --output /dev/null -- record --root m --output /dev/null -- touch ran
  refused bad-value --to --from -- "${RECORD[@]}" --from 5 --to 5 -- touch ran
  refused conflicting-options --pid -- "${RECORD[@]}" --pid 1 -- touch ran
  refused conflicting-options --pid -- "${RECORD[@]}"
  refused missing-program absent -- "${RECORD[@]}" -- absent
  [ ! -e ran ]
  echo mine >w.xml
  refused empty-trace "$WORK/m" -- "${RECORD[@]}" -- touch ran
  [ "$(cat w.xml)" = mine ]
}

# bats test_tags=slow
@test "recording aiload's AI_IMAGE gives back its rates, mix and bytes" {
  need_strace
  own=(run --engine posix --dataset-per-job 256M --warmup 0 m)
  measure "${own[@]}" --runtime 0.1
  measure "${RECORD[@]}" -- "$AILOAD" "${own[@]}" --runtime 30 >/dev/null
  mkdir other
  measure run --workload w.xml --warmup 0 --runtime 40 -s r other
  holds r '.points[0] | (.requested_ops_per_s | near(435; 0.05)) and (.read_bytes_per_s | near(98566144; 0.05)) and (.write_bytes_per_s | near(1572864; 0.05))'
  holds r '.points[0] | .seconds as $s | .ops | map_values(.count / $s) |
    (keys == ["access", "read", "stat", "write"]) and (.read | near(176.5; 0.05)) and (.stat | near(225.5; 0.05))
    and (.access | near(28; 0.05)) and (.write | near(5; 0.05))'
}
