#!/usr/bin/env bats
# A KV cache, on small traces whose answers are worked out by hand, and on made-up requests.
# shellcheck disable=SC2016 # the dollars are for jq
load common

# Chunks of 512 tokens have 4 KiB, unless the attributes say otherwise.
write_cache() { # FILE CAPACITY [ATTRIBUTES [BYTES-PER-TOKEN]]
  echo "<workload name='CHAT'><kv-cache name='KV' bytes-per-token='${4:-8}' chunk-tokens='512' capacity='$2' ${3:-}/></workload>" >"$1"
}

request() { echo "{\"timestamp\": $1, \"input_length\": $2, \"output_length\": 9, \"hash_ids\": [$3]}"; }

# With room for four chunks:
#   request  whole chunks  reads  writes  the cache then, most recent first
#   1        1 2 3         -      1 2 3   1 2 3
#   2        1 2 5         1 2    5       1 2 5 3
#   3        6 7           -      6 7     6 7 1 2
#   4        1 2 3         1 2    3       1 2 3 6
#   5        6 7           6      7       6 7 1 2
# So 5 chunks are read and 8 written, and 5 * 512 of 7,000 tokens hit. With room for all, 7 and 6.
write_trace() { # FILE [MS-BETWEEN-REQUESTS]
  local gap=${2:-1000}
  {
    request 0 1700 '1, 2, 3, 4'
    request "$gap" 1536 '1, 2, 5'
    request $((2 * gap)) 1100 '6, 7, 8'
    request $((3 * gap)) 1600 '1, 2, 3, 9'
    request $((4 * gap)) 1064 '6, 7, 10'
  } >"$1"
}

forecast() { aiload plan --workload w.xml --json "$@" m | jq -c '.kv_cache | [.chunks_read, .chunks_written, (100 * .hit_percent | round)]'; }
cache() { holds "$1" ".points[0].kv_cache | $2"; } # SUFFIX JQ-CONDITION
no_chunk_is_left() { [ -z "$(find "$1" -path '*_scratch*')" ]; }

@test "plan works out a trace's hits against the capacity, and writes nothing" {
  write_cache w.xml 16K
  write_trace t.jsonl
  [ "$(forecast --trace t.jsonl)" = '[5,8,3657]' ]
  [ "$(forecast --trace t.jsonl --kv-capacity 1T)" = '[7,6,5120]' ]
  aiload plan --workload w.xml --trace t.jsonl --json m >plan.json
  holds plan.json '[.kv_cache.curve[] | [.capacity_bytes, (.hit_percent | round)]] == [[4096, 7], [8192, 15], [16384, 37], [32768, 51]]'
  mentions "$(aiload plan --workload w.xml --trace t.jsonl m)" 36.57%
  aiload plan --workload KV_VLLM --model llama3-70b --json m >plan.json
  holds plan.json '.io == "direct" and .workload.kv_cache.file_bytes == 5242880 and (.kv_cache.curve | length > 8 and map(.hit_percent) == (map(.hit_percent) | sort))'
  [ -z "$(ls -A m)" ]
}

@test "a trace gives the same answer compressed, out of order, with blank lines and other keys, and in other units" {
  write_cache w.xml 16K
  write_trace t.jsonl
  gzip -k t.jsonl && zstd -q t.jsonl
  { printf '\xef\xbb\xbf\n  \n' && tac t.jsonl | sed 's/^{/{"user": {"a": "}]"}, /; s/$/\r\n/'; } >odd.jsonl
  { echo '# Our requests' && echo '[' && sed 's/$/,/' t.jsonl && echo ']'; } >array.json
  for file in t.jsonl.gz t.jsonl.zst odd.jsonl array.json; do [ "$(forecast --trace $file)" = '[5,8,3657]' ]; done
  [ "$(forecast --trace /dev/stdin <t.jsonl.gz)" = '[5,8,3657]' ]
  jq -c '.timestamp = .timestamp / 1000 + 1e9 + 0.5 | .input_length as $n | .hash_ids = ([.hash_ids[] * 100 + range(32)] | sort | .[:$n / 16 | floor])' t.jsonl >small.jsonl
  refused bad-trace 'line 1' --trace-block-tokens -- plan --workload w.xml --trace small.jsonl m
  jq -c '.timestamp = .timestamp / 1000 + 1760000000' t.jsonl >unix.jsonl
  for i in {1..30}; do request "$i" 512 1; done >seconds.jsonl
  for file in unix.jsonl seconds.jsonl; do
    refused bad-trace --trace-time-unit -- plan --workload w.xml --trace $file m
    aiload plan --workload w.xml --trace $file --trace-time-unit s m
  done
  refused bad-trace 'line 1' --trace-time-unit -- plan --workload w.xml --trace small.jsonl --trace-block-tokens 16 m
  aiload plan --workload w.xml --trace small.jsonl --trace-block-tokens 16 --trace-time-unit s --json m >plan.json
  holds plan.json '.workload.kv_cache.trace_s == 4 and .kv_cache.chunks_read == 5'
}

@test "a broken trace is refused with the number of its line" {
  write_cache w.xml 16K
  write_trace t.jsonl
  for edit in 's/]}/]/' 's/"hash_ids"/"ids"/' 's/1100/"many"/' 's/1100/-1/' 's/1100/99999/' 's/2000/1e15/' 's/.*/timestamp,input_length/'; do
    { echo && sed "3$edit" t.jsonl; } >bad.jsonl
    refused bad-trace bad.jsonl 'line 4' -- run --workload w.xml --trace bad.jsonl m
  done
  for _ in {1..3000}; do cat t.jsonl; done | awk '{ sub(/9,/, NR * NR ","); print }' >long.jsonl
  for packer in gzip zstd; do
    $packer -c long.jsonl | head -c 20000 >cut.packed
    refused bad-trace 'breaks off' -- plan --workload w.xml --trace cut.packed m
  done
  printf '\xfd7zXZ\0\0' >t.xz
  refused bad-trace gzip zstd -- plan --workload w.xml --trace t.xz m
  : >empty.jsonl
  refused bad-trace empty.jsonl -- plan --workload w.xml --trace empty.jsonl m
  refused unreadable absent -- plan --workload w.xml --trace absent m
  refused unreadable m -- plan --workload w.xml --trace m m
  truncate -s 40G huge.jsonl
  refused too-large '32 GiB' -- plan --workload w.xml --trace huge.jsonl m
  [ -z "$(ls -A m)" ]
}

@test "threads: a run makes the reads, writes and unlinks that were worked out, and is too short to be valid" {
  make_memory_folder
  write_trace t.jsonl
  for attributes in '' 'folders="hashed" lookup="stat" rename="yes" restore="in-turn"'; do
    write_cache w.xml 16K "$attributes"
    rm -rf results
    run -3 aiload run --workload w.xml --trace t.jsonl --verify -s r "$MEMORY"
    cache r '[.requests, .restores, .chunks_read, .chunks_written, .chunks_from_memory, .chunks_borrowed] == [5, 3, 5, 8, 0, 0]
      and (.hit_percent | near(36.571; 0.001)) and .written_bytes_per_day == 8 * 4096 / 5 * 86400
      and (.break_even_tokens_per_s * 3 * .restore_ms.mean / 1000 | near(5 * 512; 0.001))'
    holds r '.points[0] | .load == 100 and .seconds == 5 and .errors == 0 and [.failed_rules[].rule] == ["restore-count"]
      and .read_bytes == 5 * 4096 and .write_bytes == 8 * 4096 and .ops.unlink.count == 4'
    no_chunk_is_left "$MEMORY"
  done
  holds r '.points[0].ops | .stat.count == 13 and .rename.count == 8'
  xmllint --noout --schema "$TOP/reports/disclosure.xsd" results/r/disclosure.xml
  contains "$(cat results/r/disclosure.html)" 'Hit ratio against capacity'
  aiload report results/r --format prometheus | grep -E '^aiload_point_kv_hit_ratio.* 0\.3657'
}

@test "--from starts warm, and the load is the percent of the trace's speed" {
  write_cache w.xml 16K
  write_trace t.jsonl 4000
  measure run --workload w.xml --trace t.jsonl --from 10 --load 200 --verify -s r m
  cache r '[.requests, .chunks_read, .chunks_written, .chunks_borrowed] == [2, 3, 2, 3] and .requests_per_minute == 30 and [.played_from_s, .played_to_s] == [10, 18]'
  holds r '.points[0] | .seconds == 4 and .errors == 0'
  refused bad-value --from -- run --workload w.xml --trace t.jsonl --from 17 m
  refused window-too-short --warmup -- run --workload w.xml --trace t.jsonl --warmup 20 m
  refused too-few-restores 3 -- search --workload w.xml --trace t.jsonl m
}

@test "the built-in caches make the calls of their programs, and neither syncs" {
  need_strace
  mount_image x 700M mkfs.ext4 -q
  { request 0 512 1 && request 7000 512 1; } >t.jsonl
  for workload in KV_LMCACHE KV_VLLM; do
    measure run --workload $workload --trace t.jsonl --max-space 256M --load 1000 x
    strace -f -qq -e signal=none -y -s 0 -o $workload "$AILOAD" run --workload $workload --trace t.jsonl --max-space 256M x || [ $? = 3 ]
    run ! grep -E 'f(data)?sync\(.*_scratch' $workload
  done
  count() { grep -cE "$2" "$1"; }
  [ "$(count KV_LMCACHE 'pwrite64\(.*_scratch-0-0/[0-9a-f]+\.bin>, ""\.\.\., 33554432, 0')" = 2 ]
  run ! grep -E '_scratch.*O_DIRECT[^O]|(rename|stat).*"job-0/_scratch.*\.bin"' KV_LMCACHE
  hashed='_scratch-0-0/[0-9a-f]{3}/[0-9a-f]{2}_g0/[0-9a-f]+'
  [ "$(count KV_VLLM "open.*$hashed\.tmp\".*O_DIRECT")" = 32 ]
  [ "$(count KV_VLLM "rename.*$hashed\.tmp\".*$hashed\.bin\"")" = 32 ]
  [ "$(count KV_VLLM "stat.*\"job-0/$hashed\.bin\"")" = 64 ]
}

@test "buffered chunks are written to the drive and read from it, and the files keep within --max-space" {
  mount_image x 300M mkfs.ext4 -q
  device=$(findmnt -no SOURCE x)
  so_far() { awk -v field="$1" '{ printf "%.0f\n", 512 * $field }' "/sys/block/${device#/dev/}/stat"; }
  write_cache w.xml 1G '' 128
  aiload run --workload w.xml --max-space 4M --load 1 --runtime 0.1 --warmup 0 x || true
  read_before=$(so_far 3) written_before=$(so_far 7)
  start run --workload w.xml --max-space 4M --load 600 --warmup 0 --runtime 4 --verify -s r x
  while kill -0 "$PID" 2>/dev/null; do
    [ "$(find x -name '*.bin' -o -name '*.dat' 2>/dev/null | wc -l)" -le 70 ] # a listing takes time
    sleep 0.1
  done
  finish
  holds r ".points[0] | .errors == 0 and .cache_share < 0.2 and .kv_cache.chunks_written > 300 and .dataset_bytes == 4194304
    and 0.8 * .read_bytes <= $(so_far 3) - $read_before and .kv_cache.chunks_written * 65536 <= $(so_far 7) - $written_before"
  warns r small-data-set
}

@test "slow writes and slow reads each fail their own rule, while the requests keep coming" {
  mount_faulty f
  write_cache w.xml 1G 'readers="1"'
  inject f 'write .bin cap 200000'
  run -3 aiload run --workload w.xml --max-space 8M --load 600 --warmup 0 --runtime 3 -s writes f
  holds writes '.points[0] | [.failed_rules[].rule] == ["write-backlog"] and (.kv_cache | (.requests | near(30; 0.1)) and .write_share > 2)'
  inject f 'read .dat delay 200' 'read .bin delay 200'
  run -3 aiload run --workload w.xml --max-space 8M --load 600 --warmup 0 --runtime 3 -s reads f
  holds reads '.points[0] | .failed_rules[0].rule == "restore" and (.kv_cache | (.requests | near(30; 0.1)) and .in_time_percent < 80)'
}

@test "a search sizes its windows, and finds the rate that the storage's writes allow" {
  mount_faulty f
  write_cache w.xml 1G '' 64
  inject f 'write .bin cap 4000000'
  aiload search --workload w.xml --max-space 32M --time-limit 100 -s r f
  aiload plan --workload w.xml --load 500 --json f >plan.json
  holds r "(.score.load / 500 * $(jq .kv_cache.write_bytes_per_s plan.json) | . > 1.5e6 and . < 4.4e6)
    and all(.points[], .probes[]; .valid == false or .kv_cache.restores >= 20) and any(.probes[]; .valid == false)"
  holds r '.sizing | .capacity_bytes == 1073741824 and .bytes_written_per_day > 1e11 and (.answer | test("break-even"))'
  PATH=$BUILD:$PATH sh -c "$(jq -r .sizing.ladder_command results/r/result.json | sed 's/^aiload run/aiload plan/')"
}

@test "a search of a short trace stops where the trace would be over too soon" {
  write_cache w.xml 1G
  for i in {0..70}; do request $((100 * i)) 1024 "0, $((i + 1))"; done >t.jsonl
  make_memory_folder
  aiload search --workload w.xml --trace t.jsonl --time-limit 1m -s r "$MEMORY"
  holds r '.score | .load == 175 and .at_least and .stopped_by == "trace-end"'
}

# A quiet stretch in which one prompt comes again and again, and then new prompts ten times as often.
write_uneven_trace() { # FILE
  {
    for i in {0..59}; do request $((100 * i)) 512 0; done
    for i in {1..3000}; do request $((6000 + 10 * i)) 1024 "0, $i"; done
  } >"$1"
}

@test "a quiet stretch of a trace is called one, with its own rate and the way to the busiest" {
  make_memory_folder
  write_cache w.xml 1G
  write_uneven_trace t.jsonl
  run -0 aiload run --workload w.xml --trace t.jsonl --trace-time-unit ms --runtime 4 --max-space 8M -s r "$MEMORY"
  mentions "$output" 'serves at least 600 requests a minute' 'quiet stretch'
  mentions "$output" '--from 6.'
  warns r quiet-stretch
  aiload run --workload w.xml --trace t.jsonl --trace-time-unit ms --from 6 --runtime 2 --max-space 8M -s busy "$MEMORY"
  lacks_warning busy quiet-stretch
}

@test "each round of slices plays another stretch of a trace, the same for every variant" {
  mount_faulty fast
  mount_faulty slow
  inject slow 'write .bin cap 40000'
  write_cache w.xml 1G
  write_uneven_trace t.jsonl
  run aiload sweep --workload w.xml --trace t.jsonl --trace-time-unit ms --load 50 --max-space 8M --until 1000 --time-limit 40 --dir a=fast --dir b=slow --fail-if-worse 20 --execute -s s
  [ "$status" = 3 ]
  jq -se 'all(.[]; .slices | map(.point.kv_cache.requests) | unique | length == 1) and any(.[].slices[].point; .kv_cache.chunks_written > 10)' results/s/rounds.jsonl
}

@test "a load too low for the time limit is refused at once, and a window grows where few requests restore" {
  write_cache w.xml 1G
  refused time-limit-too-short --max-load -- search --workload w.xml --max-load 5 --time-limit 20 m
  refused time-limit-too-short --load -- run --workload w.xml --load 2 --time-limit 20 m
  make_memory_folder
  refused time-limit-too-short -- sweep --workload w.xml --max-load 6 --max-space 2M --time-limit 30 --until 15 --dir a=m --dir "b=$MEMORY" --execute
  refused no-effect '--warmup auto' -- run --workload w.xml --warmup auto m
  aiload plan --workload KV_LMCACHE --quick --max-space 1G m
  sed -i "s/'512'/'1024'/" w.xml
  aiload plan --workload w.xml --kv-capacity 8M --load 1200 --time-limit 1h --warmup 0 --quick --json m >plan.json
  holds plan.json '.running_seconds > 20'
}

@test "ids stay apart however many there are" {
  write_cache w.xml 1T
  awk 'BEGIN { for (i = 0; i < 300000; i++) printf "{\"timestamp\":%d,\"input_length\":512,\"hash_ids\":[%d]}\n", i, i }' >t.jsonl
  [ "$(forecast --trace t.jsonl --trace-time-unit ms)" = '[0,300000,0]' ]
}

@test "on overlayfs too, a chunk is not read from the pages that its write left" {
  mount_image x 300M mkfs.ext4 -q
  mkdir x/{lower,upper,work} o
  mount -t overlay -o lowerdir=x/lower,upperdir=x/upper,workdir=x/work none o
  write_cache w.xml 1G '' 128
  write_trace t.jsonl 1500
  measure run --workload w.xml --trace t.jsonl --max-space 4M -s r o
  umount o
  holds r '.points[0] | .read_bytes > 0 and .cache_share < 0.2'
}

@test "a sweep judges by the restore time" {
  mount_faulty fast
  mount_faulty slow
  inject fast 'read .dat delay 1' 'read .bin delay 1'
  inject slow 'read .dat delay 30' 'read .bin delay 30'
  write_cache w.xml 1G
  run -3 aiload sweep --workload w.xml --load 450 --max-space 16M --until 50 --time-limit 40 --dir a=fast --dir b=slow --fail-if-worse 20 --execute -s s
  holds results/s/comparison.json '.metric == "kv-restore" and (.variants[1] | .verdict == "worse" and .headline.percent > 50)'
  holds results/s/rounds.jsonl '.slice_s == 2'
}

@test "a sweep without a load takes its slices at the load that it chose, each long enough for ten restores" {
  mount_faulty a
  mount_faulty b
  write_cache w.xml 1G
  start sweep --workload w.xml --max-load 300 --max-space 16M --until 5 --time-limit 10m --dir a=a --dir b=b --execute -s s
  await logged '300 requests a minute'
  await logged 'compared at 200'
  await test -s results/s/rounds.jsonl
  kill "$PID"
  finish
  holds results/s/sweep.json '.load_choice.carried == 300'
  holds results/s/rounds.jsonl '.slice_s == 3 and all(.slices[].point; .load == 200 and .valid and (.kv_cache.requests | near(10; 0.15)))'
}

@test "--verify finds a wrong chunk, and a failed write leaves no file" {
  mount_faulty f
  write_cache w.xml 1G
  write_trace t.jsonl 300
  inject f 'read .bin corrupt 100'
  run -3 aiload run --workload w.xml --trace t.jsonl --verify -s wrong f
  holds wrong '.points[0].failed_rules | any(.rule == "errors" and (.detail | test("bin: wrong data")))'
  inject f 'write .bin error 28'
  run -3 aiload run --workload w.xml --trace t.jsonl -s full f
  holds full '.points[0] | .errors == 6 and .kv_cache.chunks_written == 0'
  no_chunk_is_left f
}

@test "a killed run resumes with the same trace only, and clean leaves the files of others" {
  write_cache w.xml 1G 'folders="hashed"'
  write_trace t.jsonl 1500
  start run --workload w.xml --trace t.jsonl --load '200 300' -s r m
  await grep -q "point 2/2.*$MEASURING" log
  kill -9 "$PID"
  finish
  cp -a m killed
  chunk=$(find killed -name '*.bin' | head -n 1)
  echo mine >"${chunk%/*}/notes.bin"
  mentions "$(aiload clean killed 2>&1)" notes.bin
  [ "$(find killed -name '*.bin' -printf %f)" = notes.bin ]

  mv t.jsonl kept.jsonl
  write_trace t.jsonl 1400
  refused resume-differs -- run --resume results/r
  tac kept.jsonl >t.jsonl
  (cd m && measure run --resume ../results/r)
  holds r '.status == "complete" and [.points[] | [.load, .kv_cache.chunks_written, .errors]] == [[200, 6, 0], [300, 6, 0]]'
  aiload clean m
  [ -z "$(ls -A m)" ]
}

@test "options that a KV cache cannot use, or that need one, are refused by name" {
  mkdir other
  refused conflicting-options 'one folder' -- run --workload KV_VLLM m other
  refused no-effect --trace -- run --trace t.jsonl m
  refused no-effect --kv-capacity -- run --workload LOAD_MMAP --kv-capacity 1T m
  refused missing-option --from --trace -- run --workload KV_VLLM --from 5 m
  refused bad-value llama3-1t -- run --workload KV_VLLM --model llama3-1t m
  refused bad-value '32 MiB' -- run --workload KV_LMCACHE --kv-capacity 1M m
  refused does-not-fit '128 MiB' --max-space -- run --workload KV_LMCACHE --max-space 100M m
  write_cache w.xml 1G 'threads="9"'
  refused bad-workload threads -- plan --workload w.xml m
  write_cache w.xml 1G '' 1M
  refused too-large '256 MiB' -- plan --workload w.xml m
}
