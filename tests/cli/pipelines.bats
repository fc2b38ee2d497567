#!/usr/bin/env bats
# What paced components can do beyond transfers within their own files.
load common

write_component() { # STREAMS RATE FILES-ATTRIBUTES OPS
  echo "<workload name='P'><component name='C' instances='$1' ops-per-second='$2'><files $3/>$4</component></workload>" >w.xml
}

OWN=(--workload w.xml --warmup 0 --runtime 1)

@test "--cache drop makes a small set reach the disk, and training does so by default" {
  need_disk
  for kind in read read-file mmap-read; do
    write_component 2 200 "directories='1' per-directory='4' size='128K'" "<op kind='$kind' percent='100' size='64K'/>"
    measure run "${OWN[@]}" -s $kind-kept m
    holds $kind-kept '.points[0].cache_share > 0.8'
    measure run "${OWN[@]}" --cache drop -s $kind-dropped m
    holds $kind-dropped '.io == "buffered" and .points[0].cache_share < 0.1'
  done
  model=(--workload RETINANET --dataset-per-job 32M --warmup 0 --runtime 2)
  measure run "${model[@]}" -s dropped m
  holds dropped '.points[0].cache_share < 0.2'
  measure run "${model[@]}" --cache keep -s kept m
  holds kept '.points[0].cache_share > 0.8'
  aiload compare results/dropped results/kept --json >c.json
  warns c.json not-like-for-like
}

@test "a whole file is one op, and open, transfer and fsync are timed apart" {
  mount_faulty f
  write_component 4 4 "directories='1' per-directory='4' size='100001'" \
    "<op kind='read-file' percent='50' size='64K'/><op kind='create' percent='50' size='77' sync='each'/>"
  measure run "${OWN[@]}" --runtime 0.1 f
  inject f 'open job- delay 20' 'read .dat delay 25' 'fsync .tmp delay 100'
  measure run "${OWN[@]}" --runtime 2 -s r f
  holds r '.points[0] | (.ops["read-file"] | .bytes == .count * 100001 and .latency_ms.mean >= 70)
    and .ops.create.bytes == .ops.create.count * 77 and .files_per_s == .ops_per_s
    and .open_ms.p50 >= 19 and .open_ms.p50 < 48 and .fsync_ms.p50 >= 99 and .transfer_ms.mean > 20 and .transfer_ms.mean < 45'
  mentions "$(cat results/r/disclosure.txt)" "$(printf %.3f "$(jq .points[0].open_ms.mean results/r/result.json)")"
}

@test "a set is shared by a component's streams, or by all jobs" {
  need_plain_build
  for sharing in stream:18 component:6 all:6; do
    write_component 3 100 "directories='1' per-directory='3' size='5000' shared-by='${sharing%:*}'" "<op kind='read-file' percent='100'/>"
    measure run "${OWN[@]}" --load 2 --verify -s r-"${sharing%:*}" m
    [ "$(data_files | wc -l)" = "${sharing#*:}" ]
    holds r-"${sharing%:*}" '.points[0].errors == 0'
    aiload clean m
  done
  # One job's stream is the only one to wait for its own files, unless all jobs share them.
  mount_faulty f
  for sharing in component all; do
    write_component 1 1000 "directories='1' per-directory='3' size='5000' shared-by='$sharing'" "<op kind='read-file' percent='100'/>"
    inject f 'read job-1/C delay 50'
    measure run "${OWN[@]}" --load 2 -s $sharing f
  done
  holds component '.points[0].op_count > 150'
  holds all '.points[0].op_count < 100'
}

@test "appends, creates, renames and unlinks stay bounded, and the set is reused" {
  write_component 1 500 "directories='1' per-directory='5' size='10000'" \
    "<op kind='append' percent='40' size='999'/><op kind='create' percent='40' size='100'/>
     <op kind='rename' percent='10'/><op kind='unlink' percent='5'/><op kind='list' percent='5'/>"
  start run "${OWN[@]}" --runtime 30 m
  await logged "$MEASURING"
  kill -9 "$PID"
  finish
  [ "$(find m -name '*.tmp' | wc -l)" -le 6 ]
  [ "$(find m -name '*.tmp' -size +10000c)" = "" ]
  [ "$(find m -name '*.tmp' -printf '%f\n' | sort -n | tail -1 | cut -d. -f1)" -gt 20 ]
  echo mine >"$(find m -name '_scratch-*')/notes.txt"
  measure run "${OWN[@]}" --verify -s r m
  holds r '.points[0] | .errors == 0 and .populating.bytes == 0 and (.ops | length) == 5'
  [ "$(find m -path '*_scratch*' -type f -printf %f)" = notes.txt ]
  set=$(echo m/aiload-data/P-*)
  mkdir -p "$set"/job-0{,.saved}/_checkpoints
  echo mine | tee "$set/job-0.saved/_checkpoints/1.ckpt" >"$set/job-0/_checkpoints/007.ckpt"
  measure run "${OWN[@]}" --runtime 0.1 m
  run aiload clean m
  [ "$(find m \( -name '*.txt' -o -name '*.dat' -o -name '*.ckpt' \) -exec cat {} + | grep -cx mine)" = 3 ]
}

@test "a file cut short under its mapping is an error, not a crash" {
  write_component 1 20 "directories='1' per-directory='1' size='8M'" "<op kind='mmap-read' percent='100' size='4K'/>"
  refused conflicting-options mmap '--io buffered' -- run "${OWN[@]}" --io direct m
  measure run "${OWN[@]}" --verify -s whole m
  holds whole '.points[0] | .errors == 0 and .ops["mmap-read"].count > 0'
  start run "${OWN[@]}" --runtime 3 -s r m
  await logged "$MEASURING"
  truncate -s 0 "$(data_files)"
  finish
  [ "$status" = 3 ]
  holds r '.points[0].errors > 0'
}

@test "--cold-metadata is refused without root" {
  cp "$AILOAD" "$FIXTURES/lenient.xml" .
  chmod 777 . m
  as_user=()
  [ "$(id -u)" != 0 ] || as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
  run "${as_user[@]}" ./aiload run --workload lenient.xml --cold-metadata m
  [ "$status" = 2 ]
  mentions "$output" '[needs-root]' --cold-metadata
  [ "$(ls -A m)" = "" ]
}
