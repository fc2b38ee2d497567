#!/usr/bin/env bats
# What each command does on a bucket, held against the log of the tests' own server.
# shellcheck disable=SC2030,SC2031 # each test has its own environment
load common
load bucket

RUN=(run --workload w.xml "${BRIEF[@]}")
BASELINE=(baseline --size 20M --streams 2 --warmup 0 --runtime 0.5)
IS_FILE='(.key | endswith(".dat"))'
EVERY_OP="<op kind='read' percent='20' size='8K'/><op kind='random-read' percent='10' size='4K'/><op kind='read-file' percent='10'/>
  <op kind='stat' percent='20'/><op kind='list' percent='10'/><op kind='create' percent='20' size='5000'/><op kind='unlink' percent='10'/>"

@test "an op that a bucket lacks is refused by name, before any request" {
  serve
  refused op-not-on-bucket AI_IMAGE "'write'" -- run --quick "$B"
  for op in write random-write append mmap-read; do
    write_objects w.xml 1 "<op kind='stat' percent='50'/><op kind='$op' percent='50' size='4K'/>"
    refused op-not-on-bucket "'$op'" -- "${RUN[@]}" "$B"
  done
  write_objects w.xml 1 "<op kind='rename' percent='100'/>"
  refused op-not-on-bucket "'rename'" -- search --workload w.xml "$B"
  refused no-effect --grid -- baseline --grid "$B"
  [ ! -s s.log ]
}

@test "threads: each paced op is one request, and the counts and bytes are the server's" {
  serve
  write_objects w.xml 50 "$EVERY_OP"
  aiload plan --workload w.xml --warmup 0 --runtime 2 --load 2 --json "$B" >plan.json
  holds plan.json '.io == null and .requests == {get: 160, put: 104, head: 80, list: 40, delete: 80, retries: 0, throttled: 0}'
  : >s.log
  measure run --workload w.xml --warmup 0 --runtime 2 --load 2 --verify -s r "$B"
  holds r '.engine == "libcurl" and .io == null and (.points[0] | .errors == 0 and .op_count > 100 and .first_byte_ms.mean > 0
    and .requests.get == .ops.read.count + .ops["random-read"].count + .ops["read-file"].count
    and .requests.head == .ops.stat.count and .requests.list == .ops.list.count
    and .requests.put >= .ops.create.count and .requests.delete >= .ops.unlink.count)'
  holds r ".points[0].all_requests | .get == $(requests_where ".method == \"GET\" and $IS_FILE") and .head == $(requests_where '.method == "HEAD"')
    and .put == $(requests_where '.method == "PUT" and (.key | test("job-"))')
    and .read_bytes == $(jq -s "map(select(.method == \"GET\" and $IS_FILE) | .sent) | add" s.log)
    and .write_bytes == $(jq -s 'map(select(.method == "PUT" and (.key | test("job-"))) | .received) | add' s.log)"
  log_holds "map(select(.method == \"GET\" and $IS_FILE) | [.sent, .range != null]) | unique == [[4096, true], [8192, true], [40960, false]]"
  xmllint --noout --schema "$TOP/reports/disclosure.xsd" results/r/disclosure.xml
  aiload report results/r | cmp - results/r/disclosure.txt
}

@test "many requests are under way on few threads, over connections that stay open" {
  serve
  write_objects w.xml 4 "<op kind='stat' percent='100'/>"
  sed -i "s/instances='2'/instances='40'/" w.xml
  inject s 'HEAD .dat delay:200'
  taskset -c 0 "$AILOAD" run --workload w.xml --warmup 0 --runtime 3 -s r "$B" || [ $? = 3 ]
  # One at a time, they would come to 15.
  holds r '.points[0] | .generator.threads == 1 and .op_count > 150 and .latency_ms.mean >= 200'
  log_holds 'map(select(.method == "HEAD") | .from) | unique | length <= 40'
}

@test "a thread's share of a CPU is that of the window, and not of the warm-up too" {
  serve
  write_objects w.xml 100 "<op kind='stat' percent='100'/>"
  measure run --workload w.xml --warmup 5 --runtime 1 -s r "$B"
  holds r '.points[0] | .generator.event_loop_cpu_share > 0 and .generator.event_loop_cpu_share < 2 * .cpu_seconds'
}

@test "several endpoints take requests in turn, and must serve the same bucket" {
  serve other
  other=$AWS_ENDPOINT_URL
  serve
  write_reads
  measure "${RUN[@]}" --endpoint "http://127.0.0.1:$S3_PORT" --endpoint "HTTP://127.0.0.1:$SECOND_PORT/" -s r "$B"
  log_holds "map(select(.method == \"GET\" and $IS_FILE)) | group_by(.to) | map(length) | length == 2 and max - min <= 2"
  aiload clean "$B"
  refused bad-endpoint "$other" -- "${RUN[@]}" --endpoint "$AWS_ENDPOINT_URL $other" "$B"
  is_empty
  run ! grep -q PUT other.log
  refused resume-differs -- run --resume results/r --num-runs 2 --endpoint "$other"
  measure run --resume results/r --num-runs 2
  holds r '(.points | length) == 2'
}

@test "threads: a loader fetches a small file with one GET, and a large one with ranges of 8 MiB at once" {
  serve
  write_training w.xml 8 100001 "deviation='20000'"
  measure "${RUN[@]}" --verify -s small "$B"
  log_holds "map(select(.method == \"GET\" and $IS_FILE)) | length > 4 and all(.[]; .range == null)"
  holds small '.points[0] | .errors == 0 and .requests.get == .op_count and .files_per_s == .ops_per_s and .training.sample_ms > 0'

  write_training w.xml 2 20000001 '' 1
  inject s 'GET .dat delay:1000'
  : >s.log
  measure run --workload w.xml --warmup 0 --runtime 4 --verify -s large "$B"
  log_holds "map(select(.method == \"GET\" and $IS_FILE) | .range) | unique == [\"bytes=0-8388607\", \"bytes=16777216-20000000\", \"bytes=8388608-16777215\"]"
  # One range after another, a sample would take 3 s.
  holds large '.points[0] | .errors == 0 and .requests.get == .op_count and .training.sample_ms < 2900 and .latency_ms.mean >= 1000'
}

@test "a loader fetches no more of a file of many samples than its batch needs" {
  serve
  write_training w.xml 2 1M "samples-per-file='60'" 12
  sed -i "s/compute='200ms' readers='2'/compute='1s' readers='1' prefetch='1'/" w.xml
  measure run --workload w.xml --warmup 0 --runtime 1 --verify -s r "$B"
  holds r '.points[0] | .errors == 0 and .all_requests.get >= 3 and .all_requests.get <= 6'
}

@test "threads: a checkpoint's shard is a multipart upload, and only the last is kept" {
  serve
  write_training w.xml 4 10001
  aiload plan --workload w.xml --checkpoint 34M --checkpoint-every 0.6s --load 2 --warmup 0 --runtime 1.5 --json "$B" >plan.json
  measure run --workload w.xml --checkpoint 34M --checkpoint-every 0.6s --load 2 --warmup 0 --runtime 1.5 --verify --sse -s r "$B"
  holds r '.points[0] | .errors == 0 and .checkpoint.count == 2 and .checkpoint.restore_seconds > 0 and .requests.put == 24
    and .all_requests.write_bytes == 2 * 34 * 1048576 + .populating.bytes'
  holds plan.json '.requests.put == 24 + 8'
  log_holds 'map(select(.query.partNumber? // false) | .received) | group_by(.) | map([.[0], length]) == [[1048576, 4], [8388608, 8]]'
  log_holds 'map(select(.method == "DELETE" and (.key | endswith(".ckpt"))) | .key[-6:]) == ["1.ckpt", "1.ckpt"]'
  bucket_holds '.uploads == [] and all(.objects[]; .key | test("scratch") | not)'
}

@test "threads: a baseline has WARP's tests at two sizes, writes a bounded amount, and leaves only its set" {
  serve
  inject s 'GET .dat delay:30'
  measure "${BASELINE[@]}" -s r "$B"
  holds r '[.tests[].name] == (["GET", "STAT", "LIST", "PUT", "mix", "DELETE"] | map("10 MiB " + ., "64 KiB " + .))
    and all(.tests[]; .errors == 0 and .streams == 2) and (has("ceiling") | not)'
  holds r 'def test_of(name): .tests[] | select(.name == "64 KiB " + name);
    (test_of("GET") | .first_byte_ms.mean >= 30 and .first_byte_ms.mean <= .latency_ms.mean and .read_bytes == 65536 * .requests.get)
    and (test_of("STAT") | .requests.head == .op_count and .op_count > 0)
    and (test_of("LIST") | .requests.list == .op_count and .op_count > 0)
    and (test_of("PUT") | .requests.put == .op_count and .op_count > 0 and .requests.delete == 0)
    and (test_of("mix") | .ops | keys == ["create", "read", "stat", "unlink"])
    and (test_of("DELETE") | .op_count == .requests.delete and .requests.put == 0 and .all_requests.put == 32)'
  log_holds "map(select(.method == \"GET\" and $IS_FILE)) | all(.[]; .range == null)"
  log_holds 'map(select(.method == "PUT" and .received == 10485760 and (.key | test("scratch"))) | .key) | group_by(.) | length <= 12'
  bucket_holds '(.objects | length) == 2 + 2 + 16'
  xmllint --noout --schema "$TOP/reports/disclosure.xsd" results/r/disclosure.xml
}

@test "on a slow link, a baseline's rate does not depend on where the window cuts its requests" {
  serve
  inject s 'GET LARGE-0/dir-0/file delay:1500'
  measure baseline --size 20M --streams 2 --warmup 1 --runtime 1 -s r "$B"
  holds r '.tests[0] | (.ops_per_s * .latency_ms.mean / 1000 | near(2; 0.25)) and (.bytes_per_s / .ops_per_s | near(10485760; 0.001))'
}

@test "a checkpoint's measured requests leave out the trials, and its thread's CPU time is recorded" {
  serve
  aiload run --workload CHECKPOINT --checkpoint 16M --load 1 --runtime 60 -s r "$B"
  holds r '.points[0] | .requests.get == .ops.read.count and .all_requests.get > .requests.get
    and .first_byte_ms.mean > 0 and .checkpoint.making_share > 0.001'
}

@test "DELETE is timed until its stock is gone, without the time that the stock took" {
  serve
  inject s 'DELETE .tmp delay:100'
  measure baseline --size 10M --streams 2 --warmup 0 --runtime 1.2 -s r "$B"
  # 16 objects, two at a time.
  holds r '.tests[-1] | .op_count <= 16 and .op_count >= 4 and .seconds >= .op_count / 20 and (.ops_per_s * .latency_ms.mean / 1000 | . > 1.5 and . <= 2.01)'
}

@test "compare lays baselines side by side, with the setup of each" {
  tar -xf "$FIXTURES/bucket-results.tar.zst"
  aiload compare plain sse tls both --json >table.json
  holds table.json '.setups == ["plain", "encrypted", "TLS", "TLS and encrypted"] and (.tests | length) == 48'
  ratio=$(jq -s 'map(.tests[0].bytes_per_s) | 100 * (.[1] / .[0] - 1)' plain/result.json tls/result.json)
  holds table.json ".tests[2] | .test == \"10 MiB GET\" and .variant == \"tls\" and (.percent - $ratio | fabs) < 0.01"
  lacks_warning table.json not-like-for-like
  [ "$(aiload compare plain sse tls both --format csv | wc -l)" = 49 ]
  aiload compare plain sse --format xml | xmllint --xpath 'count(//table) > 1' - | grep -qx true

  jq '.label = "a" | .tests[0].ops_per_s = 10' plain/result.json >a1.json
  jq '.label = "a" | .tests[0].ops_per_s = 30' plain/result.json >a2.json
  jq '.label = "<b>" | .tests[0] += {ops_per_s: 25, streams: 64} | .tests[1].valid = false' plain/result.json >b.json
  aiload compare a1.json a2.json b.json --json >table.json
  holds table.json '(.tests[0] | [.runs, .ops_per_s, .lowest_ops_per_s, .highest_ops_per_s] == [2, 20, 10, 30]) and .tests[1].percent == 25 and .tests[3].ops_per_s == null'
  warns table.json failed-tests '<b>' '64 KiB GET'
  jq '.tests[0].valid = false' a1.json >failed.json
  for run in 1 2; do jq '.label = "c" | .tests[1].ops_per_s += 1' a$run.json >c$run.json; done
  aiload compare failed.json a2.json c1.json c2.json | head -n 12 >top
  mentions "$(<top)" Variant '10 MiB GET'
  mentions "$(<top)" 'How sure' 'Not very'
  warns table.json not-like-for-like 64
  lacks "$(aiload compare a1.json b.json --format html)" '<b>'
  refused no-effect -- compare plain sse --fail-if-worse 5
  refused nothing-to-compare -- compare plain "$FIXTURES/golden/baseline.json"
  refused nothing-to-compare -- compare plain "$FIXTURES/golden/training.json"
  jq '.suffix = "again"' "$FIXTURES/golden/baseline.json" >again.json
  aiload compare "$FIXTURES/golden/baseline.json" again.json --json >table.json
  holds table.json '.setups == [] and .tests[1].percent == 0'
}

@test "a folder and a bucket are compared by the time to read a sample, since their ops differ" {
  serve
  write_training w.xml 8 8K
  # A delay steadies the folder's time, which on a shared disk can vary a hundredfold.
  mount_faulty f
  inject f 'read .dat delay 5'
  inject s 'GET .dat delay:120'
  sweep=(sweep --workload w.xml --load 1 --runtime 1 --dir file=f --dir "bucket=$B")
  refused wrong-metric sample-time -- "${sweep[@]}" --until 50 --metric p99
  measure "${sweep[@]}" --until 90 --time-limit 25 --execute -s s
  holds results/s/comparison.json '.metric == "sample-time" and (.variants[1] | .verdict == "worse" and .headline.mean >= 60
    and all(.details[]; .figure | test("mean ms|p99 ms") | not))'
  lacks_warning results/s/comparison.json not-like-for-like
  holds results/s/sweep.json '.variants[1].to_use.fstab == null'
  aiload compare results/s --metric response-time --json >by-op.json
  holds by-op.json '.variants[1] | .verdict == "unknown" and .decided_by == "method"'

  measure "${RUN[@]}" -s file m
  measure "${RUN[@]}" -s bucket "$B"
  aiload compare results/file results/bucket --json >runs.json
  holds runs.json '.metric == "sample-time"'
  aiload history results >/dev/null
  aiload clean m "$B"
  is_empty
  [ -z "$(ls -A m)" ]
}

@test "several clients share a prefix, train on one corpus, and add up their requests" {
  need_mpi
  serve
  write_training w.xml 4 10001
  measure_on_ranks "${RUN[@]}" --load 3 --checkpoint 3M --verify -s r "$B"
  holds r ".points[0] | .errors == 0 and .training.corpus_files == 12 and .checkpoint.count == 1 and (.clients | length) == 3
    and .all_requests.get == $(requests_where '.method == "GET" and (.key | test("job-"))')"
  measure_on_ranks "${BASELINE[@]}" --size 10M --runtime 0.2 -s b "$B"
  holds b '(.tests | length) == 12 and all(.tests[]; .errors == 0 and .streams == 6 and (.clients | length) == 3)'
  ranks clean "$B"
  is_empty
}
