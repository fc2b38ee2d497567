#!/usr/bin/env bats
# Queue settings, on loop devices of the tests' own. Sysctls are the machine's, so the guest tries them.
load common

BRIEF=(--workload "$FIXTURES/lenient.xml" --warmup 0 --runtime 0.1)

own_device() {
  need_loop
  DEVICE=$(new_device a)
  QUEUE=/sys/block/${DEVICE#/dev/}/queue
  grep -q kyber "$QUEUE/scheduler" || skip "this kernel has no kyber scheduler"
  echo none >"$QUEUE/scheduler"
  echo 48 >"$QUEUE/nr_requests" # which a change of scheduler resets
  echo 128 >"$QUEUE/read_ahead_kb"
  BEFORE=$(queue)
}

queue() { cat "$QUEUE"/{scheduler,nr_requests,read_ahead_kb}; }

killed_while_tuned() {
  start sweep "${BRIEF[@]}" --runtime 20 --repeat 1 --variant 'tuned: queue=scheduler=kyber queue=read_ahead_kb=16' \
    --variant 'plain:' --execute -s s "$DEVICE"
  await logged "$MEASURING"
  kill -9 "$PID"
  finish
  [ "$(queue)" != "$BEFORE" ]
}

@test "queue settings are listed, in force for their variant, and restored with those coupled to them" {
  own_device
  sweep=(sweep "${BRIEF[@]}" --repeat 1 --queue scheduler=none --queue scheduler=kyber --queue read_ahead_kb=16 -s s "$DEVICE")
  mentions "$(aiload "${sweep[@]}")" scheduler=kyber queue/read_ahead_kb "${DEVICE#/dev/}" 128 16
  measure "${sweep[@]}" --execute 2>log
  [ "$(grep -c mkfs log)" = 1 ]
  holds results/s/cell-2/result.json '.tuned == {"queue/scheduler": "kyber", "queue/read_ahead_kb": "16"} and .host.mounts[0].devices[0].scheduler == "kyber"'
  holds results/s/cell-1/result.json '.host.mounts[0].devices[0].scheduler == "none"'
  [ "$(queue)" = "$BEFORE" ]
  [ ! -e results/s/tunables.json ]
}

@test "a read-ahead that another setting resets is set and restored all the same" {
  own_device
  echo 32 >"$QUEUE/read_ahead_kb"
  before=$(queue)
  measure sweep "${BRIEF[@]}" --repeat 1 --variant 'plain:' --variant 'tuned: queue=read_ahead_kb=16 queue=max_sectors_kb=64' \
    --execute -s s "$DEVICE"
  holds results/s/cell-2/result.json '.host.mounts[0].devices[0].read_ahead_bytes == 16384'
  [ "$(queue)" = "$before" ]
}

@test "nothing is tuned where the old values would not be trusted" {
  own_device
  mkdir r foreign
  bindfs --force-user=nobody r foreign
  run aiload sweep "${BRIEF[@]}" --repeat 1 --variant 'tuned: queue=read_ahead_kb=16' --results-dir foreign --execute "$DEVICE"
  umount foreign
  [ "$status" = 1 ]
  mentions "$output" foreign --results-dir
  [ "$(queue)" = "$BEFORE" ]
}

@test "a tunable of a device that has changed is left, and named" {
  own_device
  killed_while_tuned
  jq '.tunables[].fingerprint = "another"' results/s/tunables.json >old
  mv old results/s/tunables.json
  mentions "$(aiload teardown --execute results/s)" '#' queue/read_ahead_kb "${DEVICE#/dev/}" 128 16
  [ "$(cat "$QUEUE/read_ahead_kb")" = 16 ]
}

@test "after a kill, teardown restores the tunables and the device" {
  own_device
  killed_while_tuned
  contains "$(aiload teardown results/s)" "echo 128 >/sys/class/block/${DEVICE#/dev/}/queue/read_ahead_kb"
  [ "$(queue)" != "$BEFORE" ]
  aiload teardown --execute results/s
  [ "$(queue)" = "$BEFORE" ]
  blank "$DEVICE"
}

@test "after a kill, a new sweep restores the tunables first, and a run refuses to measure them" {
  own_device
  mkfs.xfs -q "$DEVICE"
  mount "$DEVICE" m
  mkdir n
  sweep=(sweep "${BRIEF[@]}" --repeat 1 --variant 'plain: dir=m')
  start sweep "${BRIEF[@]}" --runtime 20 --repeat 1 --dir a=m --queue read_ahead_kb=0 --execute -s s
  await logged "$MEASURING"
  measure run "${BRIEF[@]}" -s beside n
  kill -9 "$PID"
  finish
  for command in run search baseline; do
    refused tunables-left-changed "aiload teardown --execute $WORK/results/s" -- $command m
    refused tunables-left-changed queue/read_ahead_kb "${DEVICE#/dev/}" -- $command -d elsewhere m
  done
  measure run "${BRIEF[@]}" n
  mentions "$(aiload "${sweep[@]}" 2>&1)" --execute 'echo 128'
  [ "$(queue)" != "$BEFORE" ]
  measure "${sweep[@]}" --execute -s t
  holds results/t/cell-1/result.json '.host.mounts[0].devices[0].read_ahead_bytes == 131072'
  [ "$(queue)" = "$BEFORE" ]
  measure run "${BRIEF[@]}" m
}

@test "no tunable is changed unless its folder could be locked" {
  own_device
  need_strace
  run strace -f -qq -o calls -e trace=flock -e inject=flock:error=EIO -P "$(realpath "$QUEUE")" \
    "$AILOAD" sweep "${BRIEF[@]}" --repeat 1 --queue read_ahead_kb=16 --execute "$DEVICE"
  mentions "$output" /queue 'Input/output error'
  [ "$status" = 1 ]
}

@test "after a kill, --resume restores the tunables before it takes any for the machine's own" {
  own_device
  killed_while_tuned
  rm log
  start sweep --resume results/s --execute
  await logged "$MEASURING"
  kill -INT "$PID"
  finish
  mentions "$(sed "/$MEASURING/q" log)" 'echo 128' read_ahead_kb
  [ "$(queue)" = "$BEFORE" ]
}

@test "old values are dropped after a reboot, and not trusted unless they are root's" {
  own_device
  killed_while_tuned
  tuned=$(queue)
  chown nobody results/s/tunables.json
  refused untrusted-file tunables.json -- teardown --execute results/s
  jq '.boot_id = "another"' results/s/tunables.json >old
  mv old results/s/tunables.json
  aiload teardown --execute results/s
  [ "$(queue)" = "$tuned" ]
  [ ! -e results/s/tunables.json ]
}

@test "a value that the kernel does not take fails its variant, and is undone" {
  own_device
  run aiload sweep "${BRIEF[@]}" --repeat 1 --variant 'plain:' --variant 'odd: queue=read_ahead_kb=17' \
    --variant 'none such: queue=scheduler=nonsense' --execute "$DEVICE"
  [ "$status" = 1 ]
  mentions "$output" queue/read_ahead_kb 17 16
  mentions "$output" queue/scheduler "${DEVICE#/dev/}" nonsense
  [ "$(queue)" = "$BEFORE" ]
}

@test "a sweep killed between two mounts is still torn down" {
  own_device
  start sweep "${BRIEF[@]}" --runtime 20 --repeat 1 --mount-options noatime --mount-options relatime --execute -s s "$DEVICE"
  await logged "$MEASURING"
  kill -9 "$PID"
  finish
  await umount results/s/mnt
  run ! blank "$DEVICE"
  aiload teardown --execute results/s
  blank "$DEVICE"
}

@test "a tunable that could not be restored is refused" {
  own_device
  sweep=(sweep "${BRIEF[@]}" "$DEVICE")
  refused tunable-refused vm.drop_caches -- "${sweep[@]}" --sysctl vm.drop_caches=3
  refused tunable-refused logical_block_size -- "${sweep[@]}" --queue logical_block_size=4096
  refused no-such-tunable readahead_kb read_ahead_kb -- "${sweep[@]}" --queue readahead_kb=16
  refused bad-value kernel.panic 'vm.*' 'fs.*' -- "${sweep[@]}" --sysctl kernel.panic=1
}
