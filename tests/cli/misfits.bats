#!/usr/bin/env bats
# A fitted workload keeps its program's concurrency, rates and sizes, or the refusal names the cause.
# shellcheck disable=SC2016,SC2119,SC2120 # dollars for awk; some calls go through a variable
load common

MIB=1048576
TIB=1099511627776
JOB=(fio --directory=m --name=a --size=4m --bs=4k --rw=randread --time_based --runtime=1 --disk_util=0 --output=/dev/null)

need_fio() { command -v fio >/dev/null || skip "fio is not installed"; }
fit() { aiload fit --root /data --json "$@" >out; }
record() { aiload record --root m --output w.xml --json "$@" >out; }

# The bytes of the first component's files, to within 3%.
has_bytes() { # BYTES
  holds out '.workload | capture("directories=\"(?<a>[0-9]+)\" per-directory=\"(?<b>[0-9]+)\" size=\"(?<size>[0-9]+)(?<unit>[^\"]*)") |
    (.a | tonumber) * (.b | tonumber) * (.size | tonumber) * {"": 1, KiB: 1024, MiB: 1048576, GiB: 1073741824}[.unit] | near('"$1"'; 0.03)'
}

# 2,000 reads of 4 KiB at 200 a second. The offset is an awk expression of i and of r, a random share.
reads() { # FORMAT OFFSET
  awk -v format="$1" 'BEGIN { for (i = 0; i < 2000; i++) { r = rand(); offset = '"$2"'; printf format "\n", (format ~ /pread/ ? 1800000000 + i / 200 : i * 5000), offset - offset % 4096 } }'
}

fio_log() { # OFFSET
  printf '%s\n' 'fio version 3 iolog' '0 /data/a add' '0 /data/a open'
  reads '%d /data/a read %.0f 4096' "${1:-r * 16 * $MIB}"
}

strace_log() { # OFFSET
  reads '7 %.6f pread64(3</data/a>, ""..., 4096, %.0f) = 4096 <0.000100>' "${1:-r * 16 * $MIB}"
}

# Streams are a mean over time, and on a busy machine fio can take seconds to start and to end. So
# this fits only the middle half of the lines of "log" that match, whose times are in FIELD.
fit_the_middle_of() { # PATTERN FIELD SECONDS-OF-A-UNIT OPTION...
  local span
  read -ra span < <(awk -v pattern="$1" -v field="$2" -v unit="$3" '
    NR == 1 { start = $field + 0 }
    $0 ~ pattern { at[count++] = ($field - start) * unit }
    END { printf "--from %.6f --to %.6f\n", at[int(count / 4)], at[int(count * 3 / 4)] }' log)
  aiload fit --root m --cwd . --json "${span[@]}" "${@:4}" log >out
}

traced() { strace -f -ttt -T -y -s 0 -e 'abbrev=!io_submit' -o log "$@"; }

@test "a queue of Linux AIO becomes as many streams as it is deep" {
  need_strace
  need_fio
  need_disk
  "${JOB[@]}" --create_only=1
  queued=("${JOB[@]}" --ioengine=libaio --iodepth=32 --direct=1 --time_based=0 --runtime=0)
  traced "${queued[@]}"
  fit_the_middle_of 'io_submit\\(' 2 1
  # On a busy machine, the time inside io_submit can add a stream.
  holds out '.groups[0].streams | . >= 32 and . <= 34'
  # A recording has the calls that show the depth, or it would be refused.
  record --from 0 --to 1h -- "${queued[@]}"
  holds out '.groups[0].streams <= 32 and .application.mean_read_bytes == 4096'
  # Without O_DIRECT the kernel does one request at a time. Much time in calls adds a stream to spare.
  record --from 0 --to 1h -- "${JOB[@]}" --ioengine=libaio --iodepth=32
  holds out '.groups[0] | .streams == 1 or (.streams == 2 and .in_calls_share > 0.6)'
}

@test "queues add up, with threads beside them, and one of unknown depth is refused" {
  fit "$FIXTURES/queue.strace" --from 0 --to 0.52
  holds out '.groups[0].streams == 9 and .strange_lines == 0 and (.application.read_bytes_per_s | near(54 * 8192 / 0.52; 0.01))'
  for call in io_setup io_getevents; do
    grep -v $call "$FIXTURES/queue.strace" >log
    refused unknown-queue-depth --iodepth -- fit --root /data log
    fit --iodepth 10 log
    holds out '.groups[0].streams == 21'
  done
  sed -E '/^8 .*io_submit/s/\[.*\]\)/[...])/' "$FIXTURES/queue.strace" >log
  refused incomplete-trace 24 io_submit -- fit --root /data log
  refused no-effect --iodepth -- fit --root /data --iodepth 4 "$FIXTURES/loader.strace"
}

@test "a log of fio's needs its depth, unless its times show one request in flight" {
  need_fio
  "${JOB[@]}" --ioengine=libaio --iodepth=32 --number_ios=20000 --write_iolog=log
  refused unknown-queue-depth --iodepth -- fit --root m --cwd . log
  fit_the_middle_of ' read ' 1 1e-6 --iodepth 32
  holds out '.groups[0].streams == 32'
  fio_log >paced
  fit paced
  holds out '.groups[0].streams == 1'
  # The file takes 22 ms to open, and the job catches up with its rate.
  awk 'NR > 2 && $1 < 22000 { $1 = 22000 + NR } 1' paced | fit -
  holds out '.groups[0].streams == 1'
  sed 's/ 4096$/ 4194304/' paced >large
  refused unknown-queue-depth --iodepth -- fit --root /data large
  # A slow drive: the queue fills at once, and then each completion lets one more in.
  awk 'NR > 3 { $1 = NR < 8 ? 10 * NR : $1 - 15000 } 1' paced >slow
  refused unknown-queue-depth --iodepth -- fit --root /data slow
}

@test "POSIX AIO has a stream for each file, as glibc does one request of a descriptor at a time" {
  need_strace
  need_fio
  "${JOB[@]}" --nrfiles=4 --create_only=1
  traced "${JOB[@]}" --nrfiles=4 --ioengine=posixaio --iodepth=32 --time_based=0 --runtime=0 --loops=2
  fit_the_middle_of 'pread64\\(.*/m/a' 2 1
  holds out '.groups[0].streams >= 3 and .groups[0].streams <= 8 and .application.mean_read_bytes == 4096'
}

@test "I/O through io_uring is refused" {
  need_strace
  need_fio
  need_uring
  refused unseen-io io_uring -- record --root m --output w.xml -- "${JOB[@]}" --ioengine=io_uring --iodepth=32
  [ ! -e w.xml ]
  { echo '7 1800000000.0 io_uring_setup(8, {flags=IORING_SETUP_SQPOLL}) = 4' && strace_log; } >log
  refused unseen-io io_uring -- fit --root /data log
}

@test "I/O through mmap is refused, but a library or a small index is not" {
  mapping() { echo "7 1800000000.0 mmap(NULL, $1, $2, 4</data/b>, 0) = 0x7f00" && strace_log; }
  mapping $((64 * MIB)) 'PROT_READ, MAP_SHARED' >log
  refused unseen-io mmap '64 MiB' -- fit --root /data log
  mapping $((64 * MIB)) 'PROT_READ, MAP_PRIVATE|MAP_DENYWRITE' >log
  fit log
  mapping 32768 'PROT_READ|PROT_WRITE, MAP_SHARED' >log
  fit log
  for _ in {1..20}; do echo '7 1800000010.0 msync(0x7f00, 4096, MS_SYNC) = 0'; done >>log
  refused unseen-io msync 20 -- fit --root /data log
  need_strace
  need_fio
  "${JOB[@]}" --create_only=1
  refused unseen-io mmap '4 MiB' -- record --root m --output w.xml -- "${JOB[@]}" --ioengine=mmap
}

@test "--pid finds the files that were mapped before it began, and leaves code out" {
  need_strace
  need_fio
  need_root
  "${JOB[@]}" --ioengine=mmap --thread --runtime=60 --rate_iops=100 3>&- &
  BUSY=$!
  await grep -q m/a.0.0 "/proc/$BUSY/maps"
  refused unseen-io mmap '4 MiB' -- record --root m --output w.xml --pid "$BUSY" --to 0.3
  kill "$BUSY"
  wait "$BUSY" || true
  cp "$(command -v bash)" m/bash
  m/bash -c 'while sleep 0.02; do echo >>m/log; done' 3>&- &
  BUSY=$!
  await test -s m/log
  record --pid "$BUSY" --to 0.5
  lacks_warning out untraced-mmap
}

@test "a log that fio has appended to is refused, and each run alone keeps its rate" {
  need_fio
  for _ in 1 2; do "${JOB[@]}" --rate_iops=200 --write_iolog=log; done
  second=$(grep -n 'fio version' log | tail -1 | cut -d: -f1)
  refused several-runs "$second" -- fit --root m --cwd . log
  tail -n +"$second" log >one
  aiload fit --root m --cwd . --from 0 --to 1h --json one >out
  holds out ".fitted.ops_per_s | near($(awk '$3 == "read" { count++ } END { print count / $1 * 1e6 }' one); 0.05)"
}

@test "logs that are joined, repeated or timed in different ways are refused" {
  strace_log >one
  cat one one >log
  refused several-runs '10.0 s' 2001 -- fit --root /data log
  cp one copy
  refused given-twice one copy -- fit --root /data one copy
  fio_log >fio
  refused bad-trace one fio -- fit --root /data one fio
  { cat one && echo '7 1800000010.0 +++ exited with 0 +++' && sed 's/^7 18000000/8 18000001/' one; } >log
  refused several-runs --from --to -- fit --root /data log
  fit --from 100 log
  holds out '.fitted.ops_per_s | near(200; 0.01)'
}

@test "a close that is logged late spares the file that another thread has opened under its number" {
  line() { echo "$1 1800000000.$2 $3"; }
  start='clone(child_stack=0x7f, flags=CLONE_VM|CLONE_FILES) = 8'
  # Thread 8 closes 4, and before strace reports that, thread 7 uses the number twice.
  {
    line 7 00 "$start"
    line 8 01 'open("/data/a", O_RDONLY) = 4'
    line 8 02 'close(4 <unfinished ...>'
    line 7 03 'open("/data/b", O_RDONLY) = 4'
    line 7 04 'close(4) = 0'
    line 7 05 'open("/data/c", O_RDONLY) = 4'
    line 8 06 '<... close resumed>) = 0'
    line 7 07 'read(4, ""..., 4096) = 4096'
    line 8 08 'close(4) = 0'
    line 7 09 'read(4, ""..., 512) = 512'
  } >log
  fit log
  holds out '.application.mean_read_bytes == 4096'
  warns out unnamed-descriptors 1
  # Separate logs are put in order by when their calls began.
  { line '' 00 "$start" && line '' 02 'open("/data/b", O_RDONLY) = 4' && line '' 04 'read(4, ""..., 4096) = 4096'; } >task.7
  { line '' 01 'open("/data/a", O_RDONLY) = 4' && line '' 03 'close(4) = 0'; } >task.8
  fit task.7 task.8
  holds out '.application.mean_read_bytes == 4096'
}

@test "a trace of very many calls a second is said to have slowed its program" {
  strace_log >log
  fit log
  lacks_warning out slowed-by-tracing
  fit --duration 0.4 log
  warns out slowed-by-tracing 5000
}

@test "two tracers may use one id for different tasks" {
  strace_log >one
  strace_log "(1 - r) * 16 * $MIB" >other
  fit one other
  holds out '.groups[0].streams == 2 and (.fitted.ops_per_s | near(400; 0.01))'
}

@test "a log that fio's jobs have shared is refused" {
  need_fio
  "${JOB[@]}" --numjobs=4 --thread --rate_iops=500 --write_iolog=log
  # The second code is for a header that happens to fall between two lines.
  run aiload fit --root m --cwd . log
  [ "$status" = 2 ]
  mentions "$output" '[torn-trace]' || mentions "$output" '[several-runs]'
}

@test "one torn line changes no size, or is refused" {
  fio_log >clean
  awk 'NR == 1000 { $4 = $4 "4096" } 1' clean >log
  fit log
  has_bytes $((16 * MIB))
  awk 'NR == 1000 { $2 = "/data/a/data/a" } 1' clean >log
  fit log
  holds out '.groups[0].files == 1 and .strange_lines == 1'
  awk 'NR == 1000 { $5 = $5 "5000" } 1' clean >log
  refused torn-trace 40965000 -- fit --root /data log
  awk 'NR == 1000 { $1 = $1 "50" } 1' clean >log
  refused several-runs 1001 -- fit --root /data log
  awk 'NR > 3 && NR % 5 == 0 { $3 = "rea" } 1' clean >log
  refused bad-trace 400 2002 -- fit --root /data log
}

@test "a raw drive keeps the size of the parts that were used" {
  for log in fio_log strace_log; do
    $log "r * 3.35 * $TIB" | fit -
    has_bytes "3.35 * $TIB"
    $log "3 * $TIB + r * 64 * $MIB" | fit -
    has_bytes $((64 * MIB))
    $log "i % 4 * $TIB + r * 64 * $MIB" | fit -
    has_bytes $((256 * MIB))
    $log "3 * $TIB + i % 256 * 4096" | fit -
    has_bytes $MIB
  done
}

@test "a file keeps its whole size while the program moves on through it" {
  sized() { echo '7 1800000000.0 fstat(3</data/a>, {st_mode=S_IFREG|0644, st_size=1073741824, ...}) = 0' && strace_log "$1"; }
  for offset in 'i * 4096' "i * 65536 + r * $MIB"; do
    sized "$offset" | fit -
    has_bytes $((1024 * MIB))
  done
  sized "r * 64 * $MIB" | fit -
  has_bytes $((64 * MIB))
}

@test "a large data set keeps its size, up to the limit of a workload" {
  files() { strace_log "(1 - r / 100) * $1" | awk '{ sub("/data/a", "/data/" NR % 200) } 1'; }
  files $((50 * 1024 * MIB)) | fit -
  has_bytes $((10000 * 1024 * MIB))
  files $((2 * TIB)) >log
  refused too-large '100 TiB' -- fit --root /data log
}

@test "the names of older and 32-bit calls give the same fit" {
  strace_log | awk 'NR % 4 == 0 { sub("pread", "pwrite") } 1' >log
  aiload fit --root /data --json log >expected
  sed -E 's/(pread|pwrite)64/\1/' log | fit -
  diff expected out
  echo '7 1800000010.0 fstat64(3</data/a>, {st_mode=S_IFREG|0644, st_size=17825792, ...}) = 0' | cat log - | fit -
  has_bytes $((17 * MIB))
}

@test "logs from zstd --long and pzstd give the same fit" {
  strace_log >log
  aiload fit --root /data --json log >expected
  zstd -q --long=28 <log | fit -
  diff expected out
  pzstd -q -c <log | fit -
  diff expected out
}
