#!/usr/bin/env bats
load common

@test "a figure that is missing fails every comparison of these tests" {
  echo '{"known": 1}' >r.json
  holds r.json '.known < 2 and .known <= 1 and .known > 0 and .known >= 1'
  for condition in '.missing < 2' '.missing <= 2' '.known > .missing' '.known >= .missing' '.known < 1'; do
    run ! holds r.json "$condition"
  done
}

# In memory, so that every point must keep up. tests/unit/pool.c has the same ladder in virtual time.
quick_ladder_has_the_published_rates() {
  mkdir "/dev/shm/${WORK##*/}"
  aiload run --quick --io buffered --engine "$1" -s r "/dev/shm/${WORK##*/}" >out
  holds r ".engine == \"$1\" and .status == \"complete\" and [.points[].load] == [1, 2, 3]"
  holds r 'all(.points[]; .valid and (.ops_per_s / .load | near(435; 0.01)) and (.disclosure_mb_per_s / .load | near(97.8; 0.02)))'
  contains "$(cat out)" "Business Metric (AI_Jobs)  Average Latency (msec)  AI_Jobs Ops/Sec  AI_Jobs MB/Sec"
  contains "$(cat out)" "$NOTICE"
  aiload plan --quick --json m >plan.json
  holds plan.json '.io == "direct"'
}

# bats test_tags=slow
@test "a quick ladder has the published rates on io_uring" {
  need_uring
  need_plain_build
  quick_ladder_has_the_published_rates io_uring
}

# bats test_tags=slow
@test "a quick ladder has the published rates on posix" {
  need_plain_build
  quick_ladder_has_the_published_rates posix
}

# Prints the calls that worker threads made on data files.
trace() {
  strace -ff -qq -y -s 0 -o "$1" -e trace=prctl,pread64,pwrite64,newfstatat,faccessat,faccessat2,openat2,fsync,io_uring_enter \
    "$AILOAD" run "${SMALL[@]}" --runtime 2 --engine "$1" -s "$1" "${@:2}" m >/dev/null || [ $? = 3 ]
  grep -l PR_SET_TIMERSLACK "$1".* | xargs cat
}

@test "strace counts the calls and bytes that are reported" {
  need_plain_build
  trace posix >calls
  # Each of three streams may have one op that completed after the window.
  agrees() { holds posix ".points[0] | ($1) as \$n | \$n > 0 and \$n <= $2 and \$n >= $2 - $3"; }
  agrees '.ops.read.count + .ops["random-read"].count' "$(grep -c '^pread64' calls)" 2
  agrees '.ops.write.count + .ops["random-write"].count' "$(grep -c '^pwrite64' calls)" 1
  agrees .ops.stat.count "$(grep -c '^newfstatat.*\.dat"' calls)" 2
  agrees .ops.access.count "$(grep -c '^faccessat' calls)" 2
  agrees .read_bytes "$(awk '/^pread64/ { n += $NF } END { print n }' calls)" 65536
  agrees .write_bytes "$(awk '/^pwrite64/ { n += $NF } END { print n }' calls)" 16384
  [ "$(grep -c '^fsync' calls)" -ge 4 ]
}

@test "both engines issue the same ops, and io_uring moves the data" {
  need_plain_build
  need_uring
  need_disk
  trace posix --io direct >by-posix
  trace io_uring --io direct >by-ring
  paths() { sed -nE 's/^(openat2|newfstatat|faccessat).*"(job-[^"]*\.dat)".*/\1 \2/p' "$1" | sort; }
  [ "$(paths by-posix | wc -l)" -gt 150 ]
  # A run that was held up at its end has fewer ops, but no others.
  [ "$(comm -12 <(paths by-posix) <(paths by-ring) | wc -l)" -ge $(($(for run in by-posix by-ring; do paths $run | wc -l; done | sort -n | head -1) - 15)) ]
  [ "$(grep -c '^pread64\|^pwrite64' by-ring)" = 0 ]
  [ "$(grep -c '^io_uring_enter' by-ring)" -gt 150 ]
}

@test "the kernel's counters agree with the bytes reported" {
  need_disk
  options=(--load 1 --dataset-per-job 64M --io direct --warmup 0)
  measure run "${options[@]}" --runtime 0.1 -s warm m
  /usr/bin/time -qo blocks -f %I "$AILOAD" run "${options[@]}" --runtime 3 -s r m || [ $? = 3 ]
  holds r ".points[0] | (.read_bytes / ($(cat blocks) * 512) - 1 | fabs) < 0.08 and .cache_share < 0.05"
}

@test "threads: the timeline adds up to the points, and all six kinds are measured" {
  measure run "${SMALL[@]}" --warmup 1 --runtime 2 --load "1 40" --verify -s r m
  holds r '.points[1] | .errors == 0 and (.ops | keys) == ["access", "random-read", "random-write", "read", "stat", "write"]
    and ([.ops[].count] | add) == .op_count and ([.components[].count] | add) == .op_count'
  holds r 'all(.points[] | ., .ops[], .components[]; .latency_ms.mean <= .latency_ms.max and .latency_ms.p50 <= .latency_ms.p999
    and .latency_ms.max <= .from_schedule_ms.max)'
  zstd -lv results/r/timeline.csv.zst | grep -q 'Check: XXH64'
  zstd -dc results/r/timeline.csv.zst >rows
  [ "$(wc -l <rows)" = 13 ]
  # A thread that is held up as the warm-up ends credits its op to the next second.
  holds r ".points[1] | ($(awk -F, '$2 == 40 && $3 == "measure" { n += $6 } END { print n }' rows) - .op_count) as \$late
    | \$late >= 0 and \$late <= .generator.threads"
}

@test "report renders a stored result to the same bytes, in any locale" {
  measure run "${SMALL[@]}" --json -s 'é,1' m >printed.json
  cd 'results/é,1'
  cmp result.json ../../printed.json
  for locale in C C.UTF-8; do
    LC_ALL=$locale aiload report . | cmp - disclosure.txt
  done
  aiload report result.json --format csv | cmp - summary.csv
  aiload report . --json | cmp - result.json
  for file in disclosure.txt summary.csv result.json; do grep -q "$NOTICE" $file; done
}

@test "data neither compresses nor repeats, even over rewrites and runs" {
  mkdir again
  options=(--load 1 --dataset-per-job 64M --warmup 0 --runtime 1)
  measure run "${options[@]}" m
  measure run "${options[@]}" again
  read -r count repeats < <(data_files . | xargs cat | "$BUILD/tests/support/blocks")
  [ "$count" -gt 30000 ]
  [ "$repeats" = 0 ]
  [ "$(data_files | xargs cat | zstd -c --long | wc -c)" -ge "$(data_files | xargs cat | wc -c)" ]
  # A checkpoint is rewritten whole, by the same op under the same seed.
  checkpoint=$(data_files | grep AI_CP)
  cp "$checkpoint" before
  measure run "${options[@]}" --runtime 2 m
  [ "$(cat before "$checkpoint" | "$BUILD/tests/support/blocks")" = "512 0" ]
}

@test "jobs go round-robin over the mounts, and the set grows with the load" {
  mkdir n
  measure run "${SMALL[@]}" --load "1 3" -s r m n
  [ "$(cd m/aiload-data/ALL* && echo job-*)" = "job-0 job-2" ]
  [ "$(cd n/aiload-data/ALL* && echo job-*)" = "job-1" ]
  holds r '.points[1].populating.bytes == 2 * .points[0].populating.bytes'
}

@test "where io_uring is forbidden, auto falls back and io_uring is refused" {
  run "$BUILD/tests/support/confined" "$AILOAD" run "${SMALL[@]}" --engine io_uring m
  [ "$status" = 2 ]
  mentions "$output" '[no-io-uring]' 'Operation not permitted'
  [ ! -e results ]
  run "$BUILD/tests/support/confined" "$AILOAD" run "${SMALL[@]}" -s r m
  mentions "$output" 'Operation not permitted' posix
  holds r '.engine == "posix" and .points[0].op_count > 0'
}

@test "a wrong call gets one line and status 2, before anything is written" {
  printf 'LOAD=1\nPASSWORD=x\nWARMUP=3\n' >bad.rc
  head -c 1100000 /dev/zero | tr '\0' '#' >huge
  refused unknown-command rnu run -- rnu m
  refused unknown-option --lod --load -- run --lod 3 m
  refused not-a-number --load many -- run --load many m
  refused not-a-choice --io fast buffered direct -- run --io fast m
  refused unknown-key bad.rc:3 WARMUP_TIME -- run -r bad.rc m
  refused unusable-folder nowhere 'No such file' -- run --quick nowhere
  refused unusable-folder bad.rc 'Not a directory' -- run --quick bad.rc
  refused bad-arguments DIR -- run --quick
  refused unknown-workload SWBUILD AI_IMAGE -- run --workload SWBUILD m
  refused bad-value --dataset-per-job '64 MiB' -- run --dataset-per-job 1M m
  refused bad-value --suffix ../x -- run --quick -s ../x m
  refused unwritable bad.rc --results-dir -- run --quick -d bad.rc/x m
  refused too-large huge '1 MiB' -- run -r huge m
  refused too-large huge '1 MiB' -- run --workload huge m
  truncate -s 257M huge
  refused too-large huge '256 MiB' -- report huge
  [ "$(echo * m/*)" = "bad.rc huge m m/*" ]
}

@test "an existing result is never overwritten" {
  measure run "${SMALL[@]}" -s r m
  cp results/r/result.json before
  refused would-overwrite --suffix -- run "${SMALL[@]}" -s r m
  cmp before results/r/result.json
}

@test "help has examples, and goes to standard output" {
  contains "$(aiload --help 2>/dev/null)" "aiload run --quick"
  contains "$(aiload run --help 2>/dev/null)" "WARMUP_TIME"
  [[ $(aiload --version) =~ ^aiload\ [0-9.]+$ ]]
}

@test "a terminal gets a live line, and a pipe plain ones" {
  TERM=xterm script -qc "'$AILOAD' run --workload '$FIXTURES/all-kinds.xml' --warmup 0 --runtime 2 m" screen >/dev/null </dev/null
  mentions "$(grep -oP '\r\K[^\r]*(?=\e\[K)' screen)" 1/1 "$MEASURING" 50% ops/s ms '1 s'
  measure run "${SMALL[@]}" m 2>log
  lacks "$(cat log)" $'\r'
}

@test "odd paths stay text" {
  odd='a b:c,d "e" & <f> é=1'
  mkdir "$odd"
  measure run "${SMALL[@]}" -d "$odd/out" -s '=1+1' "$odd"
  [ "$(jq -r '.settings.mounts[0]' "$odd/out/=1+1/result.json")" = "$WORK/$odd" ]
  grep -qF ",\"'=1+1\"," "$odd/out/=1+1/summary.csv"
  measure run --resume "$odd/out/=1+1" --num-runs 2
  holds "$odd/out/=1+1/result.json" '.points | length == 2'
  aiload clean "$odd"
  [ ! -e "$odd/aiload-data" ]
}

@test "an ordinary user can run it with 64 KiB of locked memory" {
  cp "$AILOAD" "$FIXTURES/all-kinds.xml" .
  chmod 777 . m
  as_user=()
  [ "$(id -u)" != 0 ] || as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
  prlimit --memlock=65536 --nofile=64:4096 "${as_user[@]}" ./aiload run --workload all-kinds.xml --load 50 --warmup 0 --runtime 2 --verify -s r m || [ $? = 3 ]
  holds r '.status == "complete" and .points[0].errors == 0 and .points[0].op_count > 1000'
}

@test "cached reads and memory-backed mounts are called what they are" {
  need_disk
  measure run "${SMALL[@]}" --warmup 2 -s cached m
  holds cached '.points[0] | .cache_share > 0.5 and .dataset_to_memory < 0.1'
  warns cached cached-reads
  mkdir "/dev/shm/${WORK##*/}"
  measure run "${SMALL[@]}" -s memory "/dev/shm/${WORK##*/}"
  holds memory '.points[0].cache_share == null'
  warns memory memory-file-system
}

@test "our files are evicted before each point" {
  need_disk
  sed 's/directories="2" per-directory="4"/directories="8" per-directory="50"/; s/random-read/read/' "$FIXTURES/all-kinds.xml" >wide.xml
  measure run "${SMALL[@]}" --workload wide.xml m
  data_files | xargs cat >/dev/null
  measure run "${SMALL[@]}" --workload wide.xml -s r m
  holds r '.points[0].cache_share < 0.2'
}

@test "a rate that no CPU can reach is blamed on the generator" {
  sed 's/instances="2" ops-per-second="100"/instances="50" ops-per-second="1000000"/' "$FIXTURES/all-kinds.xml" >fast.xml
  mkdir "/dev/shm/${WORK##*/}"
  run aiload run "${SMALL[@]}" --runtime 0.2 --workload fast.xml --load "1 2" --stop-on-invalid -s r "/dev/shm/${WORK##*/}"
  [ "$status" = 3 ]
  mentions "$output" overall-rate 95%
  holds r '.score == null and .status == "complete" and (.points | length) == 1 and .points[0].limited_by == "generator"'
}
