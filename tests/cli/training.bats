#!/usr/bin/env bats
# Accelerators and their checkpoints. tests/unit/training.c has the loop's arithmetic.
load common

PIPELINE=(--workload "$FIXTURES/pipeline.xml" --warmup 0 --runtime 1)

# Steps of 100 ms on 10 samples of an odd size, each one read.
write_model() { # FILE [ELEMENTS]
  echo "<workload name='MODEL'><training name='T' batch='10' compute='100ms' readers='2'>
    <files directories='2' per-directory='50' size='10001' deviation='3000'/></training>${2:-}</workload>" >"$1"
}

@test "workloads lists the built-in models, and prints one to start from" {
  run aiload workloads
  for row in 'UNET3D.*h100.*3177' 'RESNET50.*a100.*105\.4' 'COSMOFLOW.*h100.*808\.1' 'RETINANET.*b200.*163\.0' 'AI_IMAGE.*435' 'OLTP.*Databases.*1406'; do
    grep -qE "$row" <<<"$output"
  done
  aiload workloads resnet50 >mine.xml
  aiload plan --workload mine.xml --accelerator A100 --dataset-per-job 300M --readers 2 --json m >plan.json
  holds plan.json '.workload.training | .compute_s == 0.435 and .readers == 2 and .prefetch == 4 and .files_per_job == 2 and .sample_bytes == 114660'
  refused unknown-workload BERT AI_IMAGE COSMOFLOW OLTP RESNET50 RETINANET UNET3D -- workloads BERT
}

# bats test_tags=slow
@test "fed from memory, each model reads accelerators x demand x utilisation" {
  need_plain_build
  [ "$(df --output=avail -k /dev/shm | tail -1)" -gt $((1500 * 1024)) ] || skip "/dev/shm has under 1.5 GiB free"
  mkdir "/dev/shm/${WORK##*/}"
  for model in UNET3D:a100:1:1200M:20:1614 RESNET50:h100:2:600M:8:204.7 COSMOFLOW:h100:1:200M:3:808.1 RETINANET:b200:2:100M:4:163; do
    IFS=: read -r name accelerator load size seconds demand <<<"$model"
    measure run --workload "$name" --accelerator "$accelerator" --load "$load" --dataset-per-job "$size" --warmup 5 --runtime "$seconds" -s "$name" "/dev/shm/${WORK##*/}"
    holds "$name" ".points[0] | (.read_bytes_per_s / ($load * $demand * 1e4 * .training.utilisation) - 1 | fabs) < 0.03"
    warns "$name" eviction-ineffective tmpfs
    aiload clean "/dev/shm/${WORK##*/}"
  done
}

@test "threads: slow reads starve an accelerator by as much as they should, and more readers feed it" {
  mount_faulty f
  write_model model.xml
  inject f 'read .dat delay 40'
  run aiload run --workload model.xml --warmup 1 --runtime 4 -s starved f
  [ "$status" = 3 ]
  mentions "$output" utilisation 90%
  holds starved '.points[0] | .training.utilisation > 35 and .training.utilisation < 53 and .training.stall_ms.max > 150
    and .requested_ops_per_s == null and .from_schedule_ms.mean == null and [.failed_rules[].rule] == ["utilisation"]'
  measure run --workload model.xml --readers 16 --warmup 1 --runtime 2 -s fed f
  holds fed '.points[0].training.utilisation > 90 and .workload.training.readers == 16'
  aiload compare --metric utilisation results/starved results/fed --json >comparison.json
  holds comparison.json '.variants | (.[] | select(.label | contains("fed")) | .headline.mean) > 90'
  mentions "$(aiload compare results/starved results/fed)" readers 2 16
}

@test "threads: training, checkpoints and file ops verify on both engines, buffered and direct" {
  need_disk
  need_uring
  for engine in io_uring posix; do
    for io in buffered direct; do
      measure run "${PIPELINE[@]}" --load 2 --engine $engine --io $io --verify -s $engine-$io m
      holds $engine-$io '.points[0] | .errors == 0 and .training.steps > 0 and .training.corpus_files == 160 and .files_per_s > 0
        and (.checkpoint | .count == 1 and .bytes == 5000001 and .restore_seconds > 0 and .goodput > 0)
        and (.ops | keys) == ["append", "create", "list", "read", "read-file", "rename", "stat", "unlink"]'
    done
  done
  holds posix-direct '.points[0].populating.bytes == 0'
  [ "$(find m -name '_*')" = "" ]
  [ "$(find m -path '*/job-0/IMAGES*' -type f -printf '%s\n' | awk '{ sum += $1; odd += $1 % 2 } END { print sum / NR, (odd > 0) }')" = "114660 1" ]
  measure run "${PIPELINE[@]}" --runtime 0.1 --dataset-per-job 5M -s small m
  warns small shrunken-data-set
}

@test "--verify finds a wrong byte in the last, short block of a sample" {
  mount_faulty f
  write_model model.xml
  sed -i "s/ deviation='3000'//" model.xml
  measure run --workload model.xml --warmup 0 --runtime 0.1 f
  inject f 'read .dat corrupt 10000'
  run aiload run --workload model.xml --warmup 0 --runtime 1 --verify -s r f
  [ "$status" = 3 ]
  mentions "$output" .dat 8192
  inject f 'read .ckpt corrupt 5000'
  run aiload run --workload model.xml --checkpoint 1M --warmup 0 --runtime 0.2 --verify f
  [ "$status" = 3 ]
  mentions "$output" .ckpt 4096
}

@test "a shard is written, synced, renamed and its folder synced, and only the last is kept" {
  need_plain_build
  write_model model.xml "<checkpoint size='3M' transfer='1M' every='0.6s'/>"
  # strace cuts a call's line in two to report a thread's end or a signal, so it reports neither.
  strace -f -qq -e signal=none -y -s0 -o trace -e trace=pwrite64,pread64,fsync,renameat,renameat2,unlinkat -e status=successful \
    "$AILOAD" run --workload model.xml --engine posix --warmup 0 --runtime 1.5 -s r m || [ $? = 3 ]
  calls=$(grep -E '_checkpoints[/>].*= [0-9]' trace | sed -E 's/^[0-9]+ +//; s/^renameat2?.*/rename/; s/^fsync.*_checkpoints>.*/folder/; s/\(.*//' | xargs)
  save='pwrite64 pwrite64 pwrite64 fsync rename folder'
  [ "$calls" = "$save $save unlinkat pread64 pread64 pread64 unlinkat" ] || { echo "$calls" && false; }
}

@test "threads: a checkpoint's stall, restore and goodput follow the storage, and stay out of the point" {
  mount_faulty f
  write_model model.xml
  inject f 'write _checkpoints delay 500' 'read _checkpoints delay 200'
  measure run --workload model.xml --checkpoint 2M --checkpoint-every 2s --load 2 --warmup 0 --runtime 3 -s r f
  holds r '.points[0] | .seconds == 3 and .write_bytes == 0 and .training.utilisation > 80 and .checkpoint.count == 1
    and .checkpoint.seconds >= 0.5 and .checkpoint.seconds < 2 and .checkpoint.restore_seconds >= 0.2 and .checkpoint.restore_seconds < 1.5
    and (.checkpoint.goodput - .training.utilisation * 2 / (2 + .checkpoint.seconds) | fabs) < 0.01
    and (.timeline.checkpoint_percent | max) > 20'
  zstd -dc results/r/timeline.csv.zst | grep -q ',checkpoint,'
  grep -q '<figure' results/r/disclosure.html
  xmllint --noout --schema "$TOP/reports/disclosure.xsd" results/r/disclosure.xml
  aiload report results/r | cmp - results/r/disclosure.txt
}

@test "a checkpoint that fails makes the point invalid, and gives no goodput" {
  mount_faulty f
  write_model model.xml
  inject f 'fsync _checkpoints error 28'
  run aiload run --workload model.xml --checkpoint 1M --warmup 0 --runtime 0.5 -s r f
  [ "$status" = 3 ]
  contains "$output" "No space left on device"
  holds r '.points[0] | .errors > 0 and .checkpoint.goodput == null'
}

@test "what a killed run leaves is removed by the next run and by clean, and the run resumes" {
  mount_faulty f
  write_model model.xml
  for remover in 'run --resume results/run' 'clean f'; do
    inject f 'fsync job-1/_checkpoints hang 0'
    start run --workload model.xml --readers 3 --checkpoint 1M --load '1 2' --warmup 0 --runtime 0.5 -s "${remover%% *}" f
    await sh -c 'find f -path "*/job-1/_checkpoints/*.tmp" -size +0 | grep .'
    kill -9 "$PID"
    finish
    inject f
    # shellcheck disable=SC2086 # a command and its operands
    measure $remover
    [ "$(find f -name '_checkpoints')" = "" ]
  done
  [ "$(ls -A f)" = "" ]
  holds run '.status == "complete" and .workload.training.readers == 3 and [.points[].checkpoint.bytes] == [1048576, 1048576]'
}

@test "threads: a checkpoint that hangs is named, and Ctrl-C says what removes its file" {
  mount_faulty f
  write_model model.xml
  inject f 'fsync _checkpoints hang 0'
  start run --workload model.xml --checkpoint 1M --warmup 0 --runtime 0.2 f
  await logged '[still-waiting]' fsync /job-0
  kill -INT "$PID"
  await logged '[call-abandoned]' clean
  inject f
  finish
  [ "$status" = 130 ]
}

@test "a checkpoint that cannot fit is refused before anything is written" {
  write_model model.xml
  refused does-not-fit '10.3 TiB' --checkpoint -- run --workload model.xml --checkpoint llama3-405b m
  refused does-not-fit '10.3 TiB' --checkpoint -- search --workload model.xml --checkpoint llama3-405b m
  refused does-not-fit --max-space '2.0 GiB' -- search --workload model.xml --checkpoint 1G --max-space 1500M m
  [ "$(ls -A m)" = "" ]
  [ ! -e results ]
  run aiload plan --workload RESNET50 --checkpoint llama3-8b --load 8 m
  mentions "$output" '104.7 GiB' '30 min'
  contains "$output" "13.1 GiB"
  write_model model.xml "<checkpoint size='Llama3-8B'/>"
  run aiload plan --workload model.xml m
  mentions "$output" '104.7 GiB' '30 min'
}

@test "a model that contradicts itself or lacks an accelerator is told the place and the choices" {
  refused unknown-accelerator RESNET50 b200 h100 a100 -- run --workload RESNET50 --accelerator b200 m
  refused unknown-accelerator 8 --load -- run --workload RESNET50 --accelerator 8 m
  refused not-a-choice llama2 llama3-8b llama3-70b -- run --workload RESNET50 --checkpoint llama2 m
  refused bad-value 8B llama3-8b -- run --workload RESNET50 --checkpoint 8B m
  refused no-effect --checkpoint AI_IMAGE '--workload CHECKPOINT' -- run --checkpoint 1G m
  refused missing-option --checkpoint-every '--checkpoint SIZE' -- run --workload RESNET50 --checkpoint-every 1m m
  while IFS='|' read -ra row; do
    write_model model.xml
    sed -i "${row[0]}" model.xml
    refused bad-workload "${row[@]:1}" -- run --workload model.xml m
  done <<'END'
s,<files,<step accelerator='x' compute='1s'/>&,|model.xml:1|compute|<step>
s,'3000','30000',|model.xml:2|deviation|30000
s,'100ms','100',|model.xml:1|compute|100|ms
s,size=,shared-by='stream' size=,|model.xml:2|shared-by
s,readers='2',readers='0',|model.xml:1|readers|0
END
  write_model model.xml
  sed -i 's/100ms/100 parsecs/' model.xml
  refused not-a-number model.xml:1 compute '100 parsecs' -- run --workload model.xml m
  [ "$(ls -A m)" = "" ]
}

# bats test_tags=slow
@test "a search counts the accelerators that a bandwidth cap feeds, and says so" {
  mount_faulty f
  write_model model.xml
  inject f 'read .dat cap 3300000'
  run aiload search --workload model.xml --time-limit 2m --warmup 2 --runtime 4 --checkpoint 1M -s r f
  answer=$(jq -r .sizing.answer results/r/result.json)
  mentions "$output" "${answer%%. *}"
  mentions "$answer" 3 MODEL MB/s '1 MiB' "$(printf %.1f%% "$(jq .points[0].checkpoint.goodput results/r/result.json)")"
  holds r '(.probes | map(select(.valid | not)) | all(blames_storage)) and (.score.stopped_by | IN("storage", "unclear"))'
  holds r '.score.load == 3 and .io == "buffered" and all(.probes[]; .checkpoint == null)
    and .points[0].checkpoint.count == 1 and (.points[0].files_per_s / 300 - 1 | fabs) < 0.1'
}

@test "an answer speaks of starving only where that is what failed" {
  mount_faulty f
  write_model model.xml
  search=(search --workload model.xml --max-load 1 --warmup 0 --runtime 1)
  inject f 'read .dat delay 3'
  run aiload "${search[@]}" --max-latency 0.1 -s bound f
  holds bound '.score == null and (.sizing.answer | contains("MODEL") and (test("%|MB/s") | not))'
  inject f 'read .dat delay 50'
  run aiload "${search[@]}" -s starved f
  holds starved '.sizing.answer | test("\\b0\\.[0-9]\\b") and contains("1.0 MB/s") and contains("90%")'
}

@test "a sweep ranks mounts by utilisation" {
  mount_faulty slow
  mount_faulty fast
  write_model model.xml
  inject slow 'read .dat delay 60'
  measure sweep --workload model.xml --metric utilisation --warmup 0 --runtime 1 --repeat 1 --dir slow=slow --dir fast=fast --execute -s s
  holds results/s/comparison.json '[.variants[] | {(.label): .}] | add | .fast.rank == 1 and .fast.headline.mean > 70 and .slow.headline.mean < 50'
}
