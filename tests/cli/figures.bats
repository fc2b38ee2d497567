#!/usr/bin/env bats
# No figure may flatter, and nothing may be dropped in silence.
load common

STORED=$FIXTURES/format-1/result.json

# Prints job 0's first reads at each point, a line a point.
first_reads() { # ARGUMENT...
  rm -f trace
  strace -f -qq -e signal=none -z -y -s 0 -o trace -e trace=pread64,write "$AILOAD" run "$@" >/dev/null 2>&1 || [ $? = 3 ]
  awk '/pread64.*job-0.*, 8192, [0-9]+/ && n++ < 12 { match($0, /file-[0-9]+/); file = substr($0, RSTART, RLENGTH)
      match($0, /8192, [0-9]+/); printf "%s:%s ", file, substr($0, RSTART + 6, RLENGTH - 6) }
    /write.*result.json/ && n { print ""; n = 0 }' trace
}

@test "each point reads its own way, and the same way when repeated or resumed" {
  need_plain_build
  write_workload w.xml 1 50 '<op kind="random-read" percent="100" size="8K"/>'
  options=(--workload w.xml --engine posix --warmup 0 --runtime 1 m)
  mapfile -t whole < <(first_reads "${options[@]}" --load "1 2")
  [ "${#whole[@]}" = 2 ]
  [ "${whole[0]}" != "${whole[1]}" ]
  [ "$(first_reads "${options[@]}" --load 1 -s r)" = "${whole[0]}" ]
  [ "$(first_reads --resume results/r --load 2)" = "${whole[1]}" ]
}

@test "a baseline uses all of the size that it states" {
  need_plain_build
  mkdir "/dev/shm/${WORK##*/}"
  mount_faulty f
  baseline=(baseline --streams 16 --warmup 0 --runtime 0.1 --engine posix)
  strace -f -qq -e trace=openat2 -o trace "$AILOAD" "${baseline[@]}" --size 320M -s r f >out
  holds r '.workload.dataset_bytes_per_job == 320 * 1048576 and all(.tests[]; .dataset_bytes == 320 * 1048576)'
  [ "$(grep -o 'job-0[^"]*", {flags=O_WRONLY' trace | sort -u | wc -l)" = "$(data_files f | wc -l)" ]
  aiload clean f
  run aiload "${baseline[@]}" --size 300M -s odd f
  mentions "$output" --size '288 MiB'
  # shellcheck disable=SC2016 # the dollar is for jq
  holds odd '(.workload.dataset_bytes_per_job / 16) as $file | all(.tests[]; $file % .block_bytes == 0)'
}

# bats test_tags=slow
@test "the ceiling is measured at a job's own transfer sizes" {
  mount_faulty f
  inject f 'read .dat delay 4'
  aiload baseline --size 160M --streams 4 --warmup 0 --runtime 0.5 -s r f >out
  holds r '[.tests[] | select(.group == "ceiling") | [.read_percent, .block_bytes / 1024]] == [[100, 256], [0, 128], [100, 2048], [0, 1024]]'
  holds r '.ceiling.read_bytes_per_s > 1.5 * .tests[2].bytes_per_s'
  holds r '(98566144 / (38797312 / .tests[6].bytes_per_s + 59768832 / .tests[8].bytes_per_s) / .ceiling.read_bytes_per_s - 1 | fabs) < 1e-6'
  mentions "$(cat out)" "$(jq -r '.tests[8].name' results/r/result.json)"
}

@test "writes that stay in the cache are named, and synced ones are not" {
  mount_image m 320M mkfs.xfs -q
  for sync in never each; do
    write_workload w.xml 1 40 "<op kind=\"write\" percent=\"100\" size=\"1M\" sync=\"$sync\"/>"
    measure run --workload w.xml --warmup 0 --runtime 1 -s $sync m
  done
  holds results/never/result.json '.points[0].write_cache_share > 0.7'
  warns never cached-writes
  holds results/each/result.json '.points[0].write_cache_share < 0.2'
  lacks_warning each cached-writes
  lacks_warning each unsynced-writes
  mount_faulty f
  sed -i 's/"each"/"never"/' w.xml
  measure run --workload w.xml --warmup 0 --runtime 0.5 -s unwatched f
  warns unwatched unsynced-writes
}

@test "a shrunken data set is named by a search and by a comparison" {
  measure search --dataset-per-job 64M --max-load 1 --warmup 0 --runtime 0.5 -s r m >out
  warns r shrunken-data-set '64 MiB' '97.5 GiB'
  for file in out results/r/disclosure.html; do
    mentions "$(cat $file)" '64 MiB' '97.5 GiB'
  done
  jq '.suffix = "other"' "$STORED" >other.json
  aiload compare "$STORED" other.json --json >c.json
  warns c.json shrunken-data-set
}

@test "a component that completes no op is named" {
  sed 's/ops-per-second="10"/ops-per-second="0.001"/' "$FIXTURES/all-kinds.xml" |
    sed 's/<workload[^>]*>/&<limits overall-rate="1" stream-rate="0" balance="100"\/>/' >slow.xml
  aiload run "${SMALL[@]}" --workload slow.xml -s r m
  warns r absent-ops WRITES
}

@test "the overall response time lies within its points' latencies" {
  printf '%s\n' '1 5 43500 100' '2 10 45240 100' '3 1 43510 100' >table
  aiload import table >r.json
  holds r.json '(.score.overall_response_time_ms - 16 / 3 | fabs) < 1e-6'
}

@test "threads: a full pipe on standard error changes no figure" {
  need_disk
  mkfifo pipe
  exec 5<>pipe
  "$AILOAD" run "${SMALL[@]}" --io direct --warmup 2 --runtime 1 -s r m >out 2>pipe 3>&- &
  export PID=$!
  while read -r line <&5 && [[ $line != *"$SYNCING"* ]]; do :; done
  dd if=/dev/zero of=pipe bs=1 count=100000 oflag=nonblock 2>/dev/null || true
  sleep 5
  dd if=pipe of=/dev/null bs=1M iflag=nonblock 2>/dev/null || true
  finish
  holds r '.points[0] | .cache_share < 0.3 and .devices[0].read_bytes_per_s > 0.7 * .read_bytes_per_s'
}

@test "threads: files hollowed during a point make it invalid, even the last" {
  need_disk
  start run --workload "$FIXTURES/lenient.xml" --warmup 0 --runtime 2 --load "1 2 3" -s r m
  for point in 1 3; do
    await logged "$point/3" "$MEASURING"
    fallocate -p -o 0 -l 128K "$(data_files | head -1)"
  done
  finish
  [ "$status" = 3 ]
  holds r '[.points[] | [.failed_rules[].rule]] == [["data-set"], [], ["data-set"]] and .score == null'
  contains "$(cat out)" "job-0/READS-0/dir-0/file-0.dat"
}

@test "a result whose points were edited is scored afresh, or refused" {
  jq 'del(.points[2])' "$STORED" >shorter.json
  aiload report shorter.json --json >out
  holds out '.score.load == 2 and .score.at_least'
  warns out missing-points
  measure run "${SMALL[@]}" --runtime 0.2 --load "1 2 3" -s r m
  jq 'del(.points[1])' results/r/result.json >gap.json
  cp gap.json results/r/result.json
  refused gap-in-ladder 2 -- report results/r
  refused gap-in-ladder 2 -- run --resume results/r
  jq '.points[1].load = 7' gap.json >results/r/result.json
  refused damaged-result results/r -- run --resume results/r
}

@test "import drops no damaged row" {
  first='1 435.00 200.000 9.000 50000.000 49000.000 1000.000 300 1 17 1000 100 100 100 100 AI_IMAGE INVALID_RUN'
  second='2 870.00 870.000 1.000 195000.000 190000.000 5000.000 300 1 34 1000 200 200 200 200 AI_IMAGE'
  printf '%s\n' "$first" "$second" >whole
  aiload import whole >r.json
  holds r.json '.score == null and (.points | length) == 2'
  while read -r edit; do
    for title in '' 'A title'; do
      { echo "$title" && sed -E "$edit" whole; } >damaged
      refused bad-table damaged:2 -- import damaged || { echo "after: $edit" && false; }
    done
  done <<'END'
1s/9.000/n.a./
s/ /,/g; 1s/9.000//
s/ /\t/g; 1s/9.000//
1s/^1/#REF!/
s/ /;/g; 1s/^1/#WERT!/
1s/9.000/#DIV\/0!/
1s/INVALID_RUN/#N\/A/
1s/^/# /
1s/^/#/
END
  for row in '#REF!,0.5,2175,489' '5,#REF!,#REF!,489' '5,n.a.,n.a.,489' '# 5 0.5 2175 489'; do
    printf '%s\n' "$row" 10,0.6,4350,978 >table
    refused bad-table table:1 -- import table
  done
  printf '%s\n' '# Run 3 of 2024' '# 2024 10 12' '5,0.5,2175,489 # 2 of 3 tries' '# see 12, 13' '# 2024 10 12' 10,0.6,4350,978 >table
  aiload import table >r.json
  holds r.json '.score.load == 10'
}

@test "import warns of a row that has lost or gained a digit" {
  for row in '15,0.7,6525,1467' '150,0.7,6525,1467' '15,0.7,652,1467' '15,0.7,6525,14'; do
    printf '%s\n' load,msec,ops/s,MB/s 5,0.5,2175,489 10,0.6,4350,978 "$row" >table
    aiload import table 2>>log | jq -r '.warning_codes | join("+") | if . == "" then "none" else . end'
  done >codes
  [ "$(xargs <codes)" = "none odd-rates odd-rates odd-rates" ]
  logged 10 150
}

@test "the user's -E joins ours for mkfs.ext4" {
  need_loop
  device=$(new_device a)
  for options in '-E stride=16 -m 1' '-Estride=16 -m 1'; do
    contains "$(aiload provision --fs ext4 --mkfs-options "$options" --mount x "$device")" \
      "mkfs.ext4 -E lazy_itable_init=0,lazy_journal_init=0,stride=16 -m 1 $device"
  done
  aiload provision --execute --fs ext4 --mkfs-options '-qE stride=16 -E stripe_width=32' --mount x "$device"
  [ "$(dumpe2fs -h "$device" | awk '/^RAID/ { print $NF }' | xargs)" = "16 32" ]
}

@test "a sweep says when a repeated option makes no variants" {
  aiload sweep --workload "$FIXTURES/lenient.xml" --io direct --io buffered --engine auto --engine posix --seed 1 --seed 1 --dir a=m 2>log
  logged --engine posix
  lacks "$(cat log)" --io
  lacks "$(cat log)" --seed
}
