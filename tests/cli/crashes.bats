#!/usr/bin/env bats
# What was announced is on disk, and whatever a crash leaves can be resumed or cleaned.
load common

as_nobody() { setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }

@test "a point and its timeline are synced before it is announced" {
  need_plain_build
  strace -f -qq -y -s 200 -o trace -e trace=write,fsync,fdatasync,renameat,renameat2 "$AILOAD" run "${SMALL[@]}" -s r m >/dev/null 2>&1 || [ $? = 3 ]
  # The point is announced in the first message with its mean latency that is no line of progress.
  latency=$(printf %.3f "$(jq .points[0].latency_ms.mean results/r/result.json)")
  order=$(sed -nE "/$MEASURING/,\$ { /$MEASURING/d; s/.*sync\([0-9]+<[^>]*timeline.*/synced/p; s/.*\"result.json\"\).*/saved/p
    s/.*write\(2<.*$latency.*/announced/p }" trace | head -3 | xargs)
  [ "$order" = 'synced saved announced' ]
  grep -q 'fsync(.*/aiload-data/.aiload>' trace
}

@test "a data folder that lost its marker is still used and cleaned" {
  measure run "${SMALL[@]}" --runtime 0.1 m
  rm m/aiload-data/.aiload
  measure run "${SMALL[@]}" --runtime 0.1 -s r m
  holds r '.points[0].populating.bytes == 0'
  rm m/aiload-data/.aiload
  aiload clean m
  [ "$(ls -A m)" = "" ]
}

@test "what a power cut leaves of a first run on btrfs can be used and cleaned" {
  need_loop
  grep -qw btrfs /proc/filesystems || modprobe btrfs || skip "there is no btrfs"
  mount_image m 320M mkfs.btrfs -q
  strace -f -qq -o /dev/null -e trace=syncfs -e inject=syncfs:signal=KILL "$AILOAD" run "${SMALL[@]}" m || true
  cp m.img cut.img
  umount m
  mount -o loop cut.img m
  [ -e m/aiload-data/.aiload ]
  measure run "${SMALL[@]}" --verify -s r m
  holds r '.points[0].errors == 0'
  aiload clean m
  [ "$(ls -A m)" = "" ]
}

@test "the folder that an early kill leaves can be used again" {
  mkdir -p results/{r,s,kept}
  echo '{"form' >results/r/result.json.unfinished
  echo mine >results/kept/notes
  refused nothing-to-resume --suffix -- run --resume results/r
  refused nothing-to-resume --suffix -- sweep --resume results/s
  measure run "${SMALL[@]}" --runtime 0.1 -s r m
  holds r '.status == "complete"'
  measure sweep "${SMALL[@]}" --runtime 0.1 --repeat 1 --dir a=m --execute -s s
  refused would-overwrite --suffix -- run "${SMALL[@]}" -s kept m
  # Nor is a timeline that holds measurements.
  mkdir results/rows
  cp results/r/timeline.csv.zst results/rows
  refused would-overwrite --suffix -- run "${SMALL[@]}" -s rows m
}

@test "paths that are not UTF-8 resume, in a run and in a sweep" {
  odd=$'caf\xe9 100%41'
  mkdir "$odd"
  cp "$FIXTURES/sut-format-1.xml" "$odd.xml"
  measure run "${SMALL[@]}" --runtime 0.1 -s r "$odd"
  measure run --resume results/r --num-runs 2
  measure run --resume results/r --num-runs 3
  holds r '(.points | length) == 3'
  measure sweep "${SMALL[@]}" --runtime 0.1 --repeat 1 --dir "a=$odd" --sut "$odd.xml" --execute -s s
  jq '.cells[0].status = "pending"' results/s/sweep.json >pending
  mv pending results/s/sweep.json
  measure sweep --resume results/s --execute
  holds results/s/sweep.json '.cells[0].result == "cell-1.2"'
}

@test "a mount point that is not UTF-8 is provisioned and torn down" {
  need_loop
  device=$(new_device a)
  aiload provision --execute --mount $'caf\xe9' "$device" >printed
  grep -qF "caf\\351'" printed
  aiload teardown --execute $'caf\xe9'
  [ -z "$(wipefs "$device")" ]
}

@test "clean removes a set whose manifest is damaged or gone, but only what is provably ours" {
  for damage in 'truncate -s 40' rm 'sed -i s/READS/RAEDS/'; do
    measure run "${SMALL[@]}" --runtime 0.1 m
    $damage m/aiload-data/*/manifest.json
    refused unusable-set 'aiload clean --set' -- run "${SMALL[@]}" m
    theirs=$(dirname "$(data_files | head -1)")/file-9.dat
    yes | head -c 8192 >"$theirs"
    aiload clean --json m >out.json
    holds out.json ".removed[0].files == 19 and .left == [\"$WORK/$theirs\"]"
    rm "$theirs"
    aiload clean m
    [ "$(ls -A m)" = "" ]
  done
  measure run "${SMALL[@]}" --runtime 0.1 m
  sed -i 's/"format": 1/"format": 2/' m/aiload-data/*/manifest.json
  measure run --workload "$FIXTURES/lenient.xml" --warmup 0 --runtime 0.1 m
  aiload clean --json m >out.json 2>log
  holds out.json '(.removed | length) == 1 and (.left | length) == 1'
  logged manifest.json 2
}

@test "a file to be written that has lost its write permission is rebuilt" {
  cp "$AILOAD" "$FIXTURES/all-kinds.xml" .
  chmod 777 . m
  user=()
  [ "$(id -u)" != 0 ] || user=(as_nobody)
  options=(./aiload run --workload all-kinds.xml --warmup 0 --runtime 1 m)
  "${user[@]}" "${options[@]}" || [ $? = 3 ]
  data_files | xargs chmod 444
  "${user[@]}" "${options[@]}" -s r || [ $? = 3 ]
  holds r '.points[0] | .errors == 0 and .populating.rebuilt_files == 3'
}

@test "under ulimit -v or -d, a run that plan passes completes, and a refusal names the limit" {
  need_plain_build
  options=(--dataset-per-job 64M --load 3 --warmup 0 --runtime 1 m)
  # Below about 65,000, the loader cannot map the libraries.
  for limit in -v:80000 -v:140000 -v:300000 -d:20000 -d:100000; do
    limited() { (ulimit "${limit%:*}" "${limit#*:}" && exec "$AILOAD" "$@"); }
    run limited plan "${options[@]}"
    if [ "$status" = 2 ]; then
      mentions "$output" '[does-not-fit]' "ulimit ${limit%:*}"
      [ "${limit#*:}" -lt 100000 ]
    else
      limited run "${options[@]}" -s "r$limit" || [ $? = 3 ]
      holds "r$limit" '.status == "complete" and .points[0].errors == 0'
    fi
  done
}

@test "kill -9 takes the monitor and its children along" {
  # shellcheck disable=SC2016 # the monitor expands them
  printf '#!/bin/sh\ntrap "" TERM HUP\nsleep 100 &\necho $$ $! >pids\nwait\n' >monitor
  chmod +x monitor
  echo PRIME_MON_SCRIPT=./monitor >rc
  start run "${SMALL[@]}" --runtime 60 -r rc m
  await logged "$MEASURING"
  await test -s pids
  kill -9 "$PID"
  finish
  read -ra started <pids
  for pid in "${started[@]}"; do await sh -c "! grep -q '^State:.*sleeping' /proc/$pid/status"; done
}

@test "line ends in a user's text forge no line of a report" {
  forged=$'x\nScore = 999 Jobs'
  mkdir -p "/dev/shm/${WORK##*/}/$forged"
  for n in 1 2; do
    measure run "${SMALL[@]}" --runtime 0.1 --label "$n$forged" -s $n "/dev/shm/${WORK##*/}/$forged" >out
  done
  {
    aiload compare results/1 results/2
    measure search "${SMALL[@]}" --runtime 0.1 --max-load 1 "/dev/shm/${WORK##*/}/$forged"
    aiload clean "/dev/shm/${WORK##*/}/$forged"
  } >>out
  grep -q 'x Score = 999' results/1/disclosure.txt
  run ! grep -E '^\s*Score = 999' out results/1/disclosure.txt
}
