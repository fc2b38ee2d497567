#!/usr/bin/env bats
# What version 0.1.0 stored of training, checkpoints, slices and tunables still opens whole.
load common

KEPT=$FIXTURES/format-1-additions

@test "a stored training run and search keep every measured figure, in each format" {
  unpack_stored_results
  for name in training search; do
    aiload report results/$name --format json >now.json
    for part in .points .probes .settings .workload .host .score.load; do
      diff <(jq -S "$part" results/$name/result.json) <(jq -S "$part" now.json)
    done
    for format in text html xml csv prometheus; do aiload report results/$name --format $format >/dev/null; done
  done
  aiload report results/training --format csv | grep -F "$(jq .points[0].checkpoint.seconds results/training/result.json)"
}

@test "a stored training set is reused, verified and cleaned" {
  tar -xf "$KEPT/dataset.tar.zst" -C m --no-same-owner
  measure run --workload "$KEPT/training.xml" --warmup 0 --runtime 1 --verify -s r m
  holds r '.points[0] | .populating.bytes == 0 and .errors == 0 and .training.steps > 0 and .checkpoint.count > 0'
  aiload clean m
  [ -z "$(ls -A m)" ]
}

@test "stored sweeps of slices and of cells give the figures that they gave then" {
  unpack_stored_results
  for name in slices cells; do
    aiload compare results/$name --json >now.json
    for part in '[.variants[].label]' '[.variants[].values[] * 1e6 | round]' '.variants[1].headline | [.percent, .percent_low, .percent_high] | map(. * 1e4 | round)'; do
      diff <(jq -c "$part" results/$name/comparison.json) <(jq -c "$part" now.json)
    done
    aiload report results/$name --format html >/dev/null
  done
  aiload compare results/slices --json >now.json
  holds now.json '.variants[1] | .verdict == "same" and .rounds == 20 and (has("runs") | not)'
  aiload history results --json >history.json
  holds history.json '.skipped == [] and ([.results[].kind] | map(select(. == "slices")) | length) == 2'
}

@test "a stored sweep of slices that had --strict resumes, with its gate" {
  unpack_stored_results
  mkdir -p test/a test/b
  # It goes on only on the mounts that it began with, so it is told that these are those.
  aiload inventory test/a test/b --json >host.json
  jq --slurpfile host host.json '.mounts = $host[0].mounts | .settings.dirs = ["a=test/a", "b=test/b"]' results/slices/sweep.json >state
  mv state results/slices/sweep.json
  holds results/slices/sweep.json '.settings.strict'
  run aiload sweep --resume results/slices --execute
  mentions "${lines[-1]}" --fail-if-worse
  [ "$status" = 0 ]
}

@test "stored old values of tunables are restored" {
  need_loop
  unpack_stored_results
  device=$(new_device a)
  echo 16 >"/sys/block/${device#/dev/}/queue/read_ahead_kb"
  aiload sweep "${SMALL[@]}" --json "$device" >plan.json
  jq --arg boot "$(cat /proc/sys/kernel/random/boot_id)" --arg device "${device#/dev/}" --slurpfile plan plan.json \
    '.boot_id = $boot | .tunables |= .[:1] | .tunables[0] += {device: $device, fingerprint: $plan[0].devices.fingerprints[0]}' \
    "$KEPT/tunables.json" >results/cells/tunables.json
  aiload teardown --execute results/cells
  [ "$(cat "/sys/block/${device#/dev/}/queue/read_ahead_kb")" = 2560 ]
}
