#!/usr/bin/env bats
# Loading a model. Most tests run it on a mount whose speed is capped, and so known.
# shellcheck disable=SC2016,SC2030,SC2031 # the dollars are for jq; each test has its own environment
load common
load bucket

mount_capped() { # NAME BYTES-PER-SECOND
  mount_faulty "$1"
  inject "$1" "read .dat cap $2"
}

loads() { holds "$1" ".points[${3:-0}].model_load | $2"; } # SUFFIX JQ-CONDITION [POINT]

write_model() { # FILE ATTRIBUTES
  echo "<workload name='MINE'><model-load name='W' $2/></workload>" >"$1"
}

@test "threads: each load reads the whole model at the storage's speed, and servers share that speed" {
  mount_capped f 20000000
  for workload in LOAD_MMAP LOAD_STREAM; do
    aiload run --workload $workload --model 8M --load '1 2' --runtime 3 -s $workload f
    loads $workload '.estimated == false and .bytes == 8388608 and .count >= 2 and (.seconds | near(0.42; 0.3)) and .min_seconds < .max_seconds'
    loads $workload '.count == 2 * .rounds and (.all_seconds | near(0.84; 0.3)) and .seconds <= .all_seconds' 1
    holds $workload 'all(.points[]; .valid and .read_bytes == .model_load.count * 8388608 and (.read_bytes_per_s | near(20e6; 0.3)))'
    lacks_warning $workload model-load-estimated
  done
  xmllint --noout --schema "$TOP/reports/disclosure.xsd" results/LOAD_MMAP/disclosure.xml
  contains "$(cat results/LOAD_MMAP/disclosure.html)" 'Load time against servers'
}

@test "a window holds whole loads only, and at least one" {
  mount_capped f 4000000
  aiload run --workload LOAD_STREAM --model 8M --runtime 0.2 -s r f
  holds r '.points[0] | .model_load.count == 1 and .read_bytes == 8388608 and .model_load.seconds > 1.5'
}

@test "a part gives an estimate of the whole, which is called one everywhere" {
  mount_capped f 20000000
  aiload run --workload LOAD_STREAM --model llama3-70b --dataset-per-job 8M --runtime 2 -s r f >terminal
  loads r '.estimated and .measured_bytes == 8388608 and (.bytes | near(139.77e9; 0.001)) and (.seconds | near(139.77e9 / 20e6; 0.3))'
  warns r model-load-estimated '8 MiB'
  contains "$(head -n 4 terminal)" estimate
  contains "$(aiload history results)" estimate
  cp -r results/r results/again && sed -i 's/"suffix": *"r"/"suffix": "again"/' results/again/result.json
  contains "$(aiload compare results/r results/again | head -n 12)" estimate
  aiload report results/r --format prometheus | grep -E '^aiload_point_model_load_measured_ratio.* 6\.0[0-9]*e-05$'
  head -n 1 results/r/summary.csv | grep 'model_load_seconds,.*model_load_measured_share'
}

@test "the model is shrunk to the space, and the next run finds the same part" {
  need root mounts
  mount -t tmpfs -o size=100M none m
  for suffix in first second; do
    aiload run --workload LOAD_MMAP --runtime 0.2 -s $suffix m
    loads $suffix '.estimated and .measured_bytes == 32 * 1048576'
  done
  holds second '.points[0].populating.bytes == 0'
  warns second memory-file-system
  contains "$(aiload report results/second | head -n 4)" "from this host's memory"
  # Each of these is another set, and takes at most half of what is then free.
  for loads in '1 2' '1 2 4' '1 2 4 8'; do aiload run --workload LOAD_MMAP --runtime 0.1 --load "$loads" m; done
  [ "$(df --output=pcent m | tail -n 1 | tr -d ' %')" -le 94 ]
  aiload clean m
  aiload run --workload LOAD_MMAP --runtime 0.2 --load '1 4' --max-space 12M -s less m
  loads less '.measured_bytes == 3 * 1048576'
  refused does-not-fit --max-space -- run --workload LOAD_MMAP --max-space 4K m
  refused does-not-fit --max-space -- run --workload LOAD_MMAP --max-space 2M --dataset-per-job 4M m
}

@test "every load reads from the drive, whatever --cache says" {
  mount_image x 300M mkfs.ext4 -q
  device=$(findmnt -no SOURCE x)
  read_so_far() { awk '{ printf "%.0f\n", 512 * $3 }' "/sys/block/${device#/dev/}/stat"; }
  for options in 'LOAD_MMAP --cache keep' LOAD_STREAM 'LOAD_STREAM --io direct'; do
    before=$(read_so_far)
    # shellcheck disable=SC2086 # several words
    aiload run --workload $options --model 33333333 --runtime 4 --verify -s "${options// /}" x
    holds "${options// /}" ".points[0] | .cache_share < 0.05 and .read_bytes == .model_load.count * 33333333 and .read_bytes <= $(read_so_far) - $before"
  done
  holds LOAD_STREAM '.points[0].model_load.count > 1'
}

@test "LOAD_MMAP makes no read call, and readers take a run of each shard each" {
  need_strace
  traced() { strace -ff -qq -y -e trace=mmap,pread64 -o "$1" "$AILOAD" run --runtime 0.1 -s "$1" "${@:2}" m >/dev/null; }
  aiload run --workload LOAD_MMAP --model 4M --runtime 0.1 m
  traced mapped --workload LOAD_MMAP --model 4M
  grep -E 'mmap\(NULL, 4194304, PROT_READ.*\.dat>' mapped.*
  run ! grep -E 'pread64.*\.dat>.*, 2097152, [0-9]+\)' mapped.*
  write_model w.xml 'size="12M" shard="6M" readers="2" transfer="1M"'
  traced read --workload w.xml
  for log in read.*; do sed -nE 's/^pread64.*file-(.)\.dat>.*, 1048576, ([0-9]+)\).*/\1:\2/p' "$log" | head -n 6 | xargs; done | grep . | sort >runs
  diff runs - <<'END'
0:0 0:1048576 0:2097152 1:0 1:1048576 1:2097152
0:3145728 0:4194304 0:5242880 1:3145728 1:4194304 1:5242880
END
}

@test "--verify finds a wrong byte, and a failed read gives no time" {
  mount_faulty f
  aiload run --workload LOAD_STREAM --model 8M --runtime 0.2 f
  inject f 'read .dat corrupt 5000000'
  run -3 aiload run --workload LOAD_STREAM --model 8M --runtime 1 --verify -s wrong f
  holds wrong '.points[0] | .valid == false and .errors > 0 and (.failed_rules[0].detail | test("wrong data"))'
  inject f
  start run --workload LOAD_MMAP --model 8M --runtime 60 -s failed f
  await grep -q 'load [0-9]' log
  inject f 'read .dat error 5'
  finish
  holds failed '.score == null and (.status == "failed" or .points[0].errors > 0)'
  lacks "$(cat out)" 'from a cold cache'
}

@test "a search finds how many servers load within the time" {
  mount_capped f 20000000
  aiload search --workload LOAD_STREAM --model 6M --max-load-time 0.9 --runtime 1 -s r f
  holds r '.score.load == 2 and .score.at_least == false and (.sizing.answer | test("2 servers"))'
  holds r 'any(.probes[]; .load == 3 and .failed_rules[0].rule == "load-time")'
  run -3 aiload search --workload LOAD_MMAP --model llama3-8b --dataset-per-job 4M --runtime 1 -s none f
  holds none '.score == null and .workload.model_load.within_s == 60 and (.sizing.answer | test("estimate"))'
}

@test "the remedy and the answer name what really held a load back" {
  mount_capped f 20000000
  run -3 promptly "$AILOAD" run --workload LOAD_MMAP --model 6M --max-load-time 0.1 --runtime 1 --verify -s r f
  mentions "$output" 'limit of 0.1' missed
  mentions "$output" 'What would help' 'page fault'
  holds r '.points[0] | .model_load.cpu_share < 0.5 and .model_load.between_seconds > 0.5 * .seconds and .model_load.reading_share > 0.5'
  lacks "$(aiload history results)" 'no answer'
  run -3 aiload search --workload LOAD_STREAM --model 6M --max-latency 0.001 --runtime 0.5 f
  lacks "$output" 'Not even one'
}

@test "a plan allows for whole loads, and a time limit shrinks the part but never lengthens a point" {
  planned() { measure plan --workload LOAD_STREAM --model llama3-405b --json "$@" m >plan.json 2>/dev/null || true; }
  planned --dataset-per-job 200G --load '1 2'
  holds plan.json '.running_seconds | near(3 * 214.7; 0.05)'
  planned --time-limit 1h --max-space 1G
  holds plan.json '.running_seconds == 60'
  planned --time-limit 11 --load '1 2 3 4 5 6 7 8'
  holds plan.json '.workload.model_load.measured_bytes * 36 / 150e6 < 0.6 * 11'
}

@test "a sweep, compare and history judge by the load time" {
  mount_capped fast 40000000
  mount_capped slow 10000000
  run -3 aiload sweep --workload LOAD_STREAM --model 2M --until 15 --time-limit 15 --dir a=fast --dir b=slow --fail-if-worse 20 --execute -s s
  holds results/s/comparison.json '.metric == "model-load" and (.variants[1] | .verdict == "worse" and .headline.percent > 100)'
  for night in 1 2 3 4 5; do
    [ $night != 5 ] || inject fast 'read .dat cap 5000000'
    aiload run --workload LOAD_STREAM --model 4M --runtime 1 --label nightly -d nights -s $night fast
  done
  run -3 aiload history nights --fail-if-worse 20
  mentions "$output" 'model load time'
}

@test "a killed run resumes on the same part, whatever space is free then" {
  start run --workload LOAD_STREAM --max-space 24M --load '1 2' --runtime 2 -s r m
  await grep -q 'point 2/2.*load [0-9]' log
  kill -9 "$PID"
  finish
  refused does-not-fit '36 MiB' -- run --resume results/r --load '1 2 3' --max-space 24M
  aiload run --resume results/r
  holds r '.status == "complete" and [.points[].model_load.measured_bytes] == [12582912, 12582912]'
  aiload clean m
  [ -z "$(ls -A m)" ]
}

@test "threads: from a bucket, eight readers fetch ranges of 8 MiB, and mmap is refused" {
  serve
  refused op-not-on-bucket mmap -- run --workload LOAD_MMAP "$B"
  refused op-not-on-bucket KV_VLLM -- run --workload KV_VLLM "$B"
  aiload run --workload LOAD_STREAM --model 20M --runtime 0.1 -s r "$B"
  holds r '.points[0] | .model_load.count > 0 and .requests.get == 3 * .model_load.count and .read_bytes == .model_load.count * 20971520 and .generator.threads == 8'
  log_holds 'map(select(.method == "GET" and (.key | endswith(".dat"))) | .range) | unique == ["bytes=0-8388607", "bytes=16777216-20971519", "bytes=8388608-16777215"]'
  aiload run --workload LOAD_STREAM --model 20M --runtime 0.1 --verify "$B"
  aiload clean "$B"
  is_empty
}

@test "several clients load together, even where one has no server" {
  need_mpi
  mount_capped f 20000000
  ranks run --workload LOAD_STREAM --model 4M --load '2 3' --runtime 2 -s r f
  holds r 'all(.points[]; .valid and .read_bytes == .model_load.count * 4194304 and .model_load.count == .load * .model_load.rounds)'
  loads r '.all_seconds | near(0.63; 0.3)' 1
}

@test "--model serves checkpoints too, and what cannot be loaded is refused by name" {
  aiload plan --workload CHECKPOINT --model llama3-70b --json m >plan.json
  holds plan.json '.workload.checkpoint.size_bytes | near(978.4e9; 0.001)'
  refused bad-value qwen3-32b 65G -- plan --workload LOAD_MMAP --model qwen3-32b m
  refused not-a-choice llama3-8b -- plan --workload LOAD_MMAP --model llama9 m
  refused no-effect --model -- plan --model llama3-8b m
  refused no-effect --max-load-time -- plan --max-load-time 5 m
  refused conflicting-options --model -- plan --workload CHECKPOINT --model 1G --checkpoint 2G m
  refused conflicting-options mmap -- plan --workload LOAD_MMAP --io direct m
  write_model w.xml 'size="1T" shard="4K"'
  refused too-large 100000 -- plan --workload w.xml m
  write_model w.xml 'size="1G"/><limits'
  refused bad-workload model-load -- plan --workload w.xml m
}
