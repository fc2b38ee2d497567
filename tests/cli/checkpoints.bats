#!/usr/bin/env bats
# The workload CHECKPOINT. Most tests run it on a mount whose speeds are capped, and so known.
# shellcheck disable=SC2016 # the dollars are for jq
load common

SAVE=(run --workload CHECKPOINT)

mount_capped() { # NAME WRITE-BYTES-PER-SECOND READ-BYTES-PER-SECOND
  mount_faulty "$1"
  inject "$1" "write _checkpoints cap $2" "read _checkpoints cap $3"
}

checkpoint() { holds "$1" ".points[0].checkpoint | $2"; } # SUFFIX JQ-CONDITION
no_shard_is_left() { [ -z "$(find "$1" -type f -size +8k)" ]; }

@test "threads: a whole checkpoint is saved and restored several times, at the speeds of the storage" {
  mount_capped f 20000000 40000000
  aiload "${SAVE[@]}" --checkpoint 8M --runtime 6 --load 2 --verify -s r f
  checkpoint r '.estimated == false and .bytes == 8388608 and .measured_bytes == .bytes and .count >= 3
    and (.save_bytes_per_s | near(20e6; 0.25)) and (.restore_bytes_per_s | near(40e6; 0.25)) and (.bytes / .seconds / .save_bytes_per_s | near(1; 0.001))
    and .min_seconds < .seconds and .seconds < .max_seconds and .min_restore_seconds < .restore_seconds and .restore_seconds < .max_restore_seconds'
  holds r '.points[0] | .valid and .steady == null and .read_bytes == .write_bytes and .write_bytes >= .checkpoint.count * 8388608'
  lacks_warning r checkpoint-estimated
  lacks_warning r unsteady
  no_shard_is_left f
  xmllint --noout --schema "$TOP/reports/disclosure.xsd" results/r/disclosure.xml
  mentions "$(aiload report results/r --format prometheus)" aiload_point_checkpoint_save_bytes_per_second
}

@test "with too little time, a part gives an estimate of the whole" {
  mount_capped f 20000000 40000000
  aiload "${SAVE[@]}" --checkpoint llama3-1t --time-limit 10 -s r f
  checkpoint r '.estimated and (.bytes | near(18e12; 1e-6)) and .measured_bytes > 4e6 and .measured_bytes < 50e6 and .count >= 2
    and (.seconds | near(18e12 / 20e6; 0.25)) and (.restore_seconds | near(18e12 / 40e6; 0.25))'
  holds r '.points[0] | .load == 8 and .warmup_seconds + .seconds < 14'
  warns r checkpoint-estimated time
}

@test "with too little space, it takes at most half of what is free, or what --max-space allows" {
  need root mounts
  mount -t tmpfs -o size=64M none m
  aiload "${SAVE[@]}" --checkpoint llama3-70b -s half m
  checkpoint half '.estimated and .measured_bytes > 15 * 1048576 and .measured_bytes <= 32 * 1048576 and .count == 10'
  warns half checkpoint-estimated space
  aiload "${SAVE[@]}" --checkpoint 40M --max-space 1G -s more m
  checkpoint more '.estimated == false'
  aiload "${SAVE[@]}" --checkpoint 40M --max-space 12M -s less m
  checkpoint less '.measured_bytes == 10 * 1048576'
  run -2 aiload compare results/more results/less --fail-if-worse 10
  mentions "$output" '40 MiB' '10 MiB'
  refused does-not-fit --max-space -- "${SAVE[@]}" --max-space 4K m
}

@test "a restore reads from the drive, and not from the page cache" {
  mount_image x 300M mkfs.ext4 -q
  device=$(findmnt -no SOURCE x)
  read_so_far() { awk '{ printf "%.0f\n", 512 * $3 }' "/sys/block/${device#/dev/}/stat"; }
  before=$(read_so_far)
  aiload "${SAVE[@]}" --checkpoint 16M --load 2 -s r x
  holds r ".points[0] | .cache_share < 0.05 and .read_bytes <= $(read_so_far) - $before and .read_bytes >= 10 * 16777216"
}

@test "a failed save gives no time, and Ctrl-C leaves no shard" {
  mount_faulty f
  inject f 'write _checkpoints after 20000000' 'write _checkpoints error 28'
  run -3 aiload "${SAVE[@]}" --checkpoint 8M --load 2 -s r f
  holds r '.score == null and (.points[0] | .valid == false and .errors > 0)'
  mentions "$output" 'No space left on device'
  no_shard_is_left f

  inject f 'write _checkpoints cap 4000000'
  start "${SAVE[@]}" --checkpoint 8M --load '2 3' --runtime 20 -s stopped f
  await logged saving
  kill -INT "$PID"
  finish
  [ "$status" = 130 ]
  no_shard_is_left f
  inject f
  aiload run --resume results/stopped
  holds stopped '[.points[] | [.load, .checkpoint.bytes]] == [[2, 8388608], [3, 8388608]]'
}

@test "several clients share one checkpoint" {
  need_mpi
  mount_capped f 20000000 40000000
  measure_on_ranks "${SAVE[@]}" --checkpoint 8M --runtime 5 --load 4 -s r f
  checkpoint r '.count >= 2 and (.save_bytes_per_s | near(20e6; 0.25)) and (.restore_bytes_per_s | near(40e6; 0.25))'
  holds r '[.points[0].clients[].jobs] == [2, 1, 1]'
}

@test "a sweep and a history judge it by its save time" {
  mount_capped a 40000000 20000000
  mount_capped b 8000000 20000000
  aiload workloads CHECKPOINT | sed 's/size="llama3-8b"/size="1G" repeats="2"/' >w.xml
  run -3 aiload sweep --workload w.xml --runtime 6 --dir a=a --dir b=b --fail-if-worse 20 --execute -s s
  holds results/s/comparison.json '.metric == "checkpoint-save" and .shared_loads == [8] and (.variants[1] | .verdict == "worse" and .decided_by == "checkpoint-save")'
  [ "$(jq .points[0].checkpoint.measured_bytes results/s/cell-*/result.json | sort -u | wc -l)" = 1 ]
  aiload history results --json >history.json
  holds history.json '.verdicts == [] and all(.results[]; .score == null and .figures["checkpoint-save"] > 0)'
}

@test "options that cannot apply to it, or only to it, are refused" {
  refused no-effect CHECKPOINT -- search --workload CHECKPOINT m
  refused no-effect --checkpoint-every -- "${SAVE[@]}" --checkpoint-every 5 m
  refused no-effect --max-space AI_IMAGE -- run --quick --max-space 1G m
  refused no-effect --time-limit AI_IMAGE -- run --quick --time-limit 1m m
  echo '<workload name="W"><checkpoint size="1G" every="5s"/></workload>' >w.xml
  refused bad-workload every -- plan --workload w.xml m
  [ -z "$(ls -A m)" ]
}
