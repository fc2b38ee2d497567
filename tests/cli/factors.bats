#!/usr/bin/env bats
# A sweep's factors, its settings to use, and the load that it chooses.
# tests/unit/factors.c has the factors' statistics.
load common

BRIEF=(--workload "$FIXTURES/lenient.xml" --warmup 0 --runtime 0.1)

@test "of two axes, the one with a planted delay is found, and the other is not" {
  mount_faulty a
  mount_faulty b
  inject a 'read .dat delay 16'
  inject b 'read .dat delay 8'
  aiload sweep "${BRIEF[@]}" --load 1 --dir slow=a --dir fast=b --io direct --io buffered --until 25 --execute -s s >out
  holds results/s/comparison.json '[.factors[] | [.axis, .value, .pairs]] == [["dir", "fast", 2], ["io", "buffered", 2]]
    and (.factors[0] | .verdict == "better" and .percent_low < .percent and .percent < .percent_high and (.percent | near(-49; 0.2)))
    and (.factors[1].percent | fabs < 10) and (.to_use.variant | startswith("fast "))'
  mentions "$(head -n 8 out)" "$(jq -r '.factors[0].sentence' results/s/comparison.json)"
  mentions "$(tail -n 2 out)" "$WORK/b" fuse.faultfs
  aiload report results/s --format xml >s.xml
  title_of factors s.xml
}

@test "the settings to use build the variant that was measured" {
  need_loop
  need_disk
  run aiload sweep "${BRIEF[@]}" --load 1 --image 320M --fs ext4 --mkfs-options '-L "a b"' --mount-options noatime,nodelalloc --queue nomerges=1 --queue nomerges=2 \
    --until 400 --execute -s s
  holds results/s/comparison.json '[.factors[] | [.axis, .value, .against]] == [["queue/nomerges", "2", "1"]]'
  jq -r '.variants[1].to_use | .fstab' results/s/sweep.json >fstab
  [ "$(findmnt --tab-file fstab -nro FSTYPE,OPTIONS)" = 'ext4 noatime,nodelalloc' ]
  jq -r '.variants[1].to_use.commands[]' results/s/sweep.json >commands
  mentions "$(<commands)" 'echo 2' queue/nomerges
  truncate -s 64M d.img
  device=$(attach d)
  grep ^sudo commands | sed "s,^sudo aiload,$AILOAD,; s,/dev/YOUR-DEVICE,$device," | sh >printed
  mentions "$(<printed)" mkfs.ext4 "'a b'"
  mentions "$(<printed)" mount noatime,nodelalloc
  [ -z "$(wipefs "$device")" ]
}

write_load() { # a job reads 1 MB/s
  cat >w.xml <<'END'
<workload name="W"><limits overall-rate="90" stream-rate="30"/><component name="R" instances="1" ops-per-second="61">
<files directories="1" per-directory="2" size="512K"/><op kind="read" percent="100" size="16K"/></component></workload>
END
}

@test "without --load, slices are taken at two thirds of what the reference carries" {
  write_load
  mount_faulty a
  mount_faulty b
  inject a 'read .dat cap 9000000'
  inject b 'read .dat cap 30000000'
  measure sweep --workload w.xml --io direct --warmup 0 --runtime 0.3 --dir a=a --dir b=b --until 400 --execute -s s
  holds results/s/comparison.json '.load_choice.probed == "a" and .load_choice.carried >= 7 and .load_choice.carried <= 11
    and .shared_loads == [.load_choice.carried * 2 / 3 | round]'
  load=$(jq '.shared_loads[0]' results/s/comparison.json)
  [ "$(find a -name 'job-*' | wc -l)" = "$load" ]
  mentions "$(grep ^Load results/s/comparison.txt)" "$load"
  measure sweep --execute --resume results/s --until 300
  [ "$(jq '.slices[].point.load' results/s/rounds.jsonl | sort -u)" = "$load" ]
}

@test "the chosen load keeps within --max-space and --max-load, also after a kill during the probes" {
  write_load
  make_memory_folder
  mkdir "$MEMORY"/{a,b}
  sweep=(sweep --workload w.xml --io buffered --dataset-per-job 1M --warmup 0 --runtime 0.2 --dir "a=$MEMORY/a" --dir "b=$MEMORY/b" --until 400)
  aiload "${sweep[@]}" --max-load 3 --json >plan.json
  holds plan.json '.load_choice | .cap == 3 and .probed == null'
  aiload sweep --workload KV_VLLM --max-space 1G --dir a=m --dir "b=$MEMORY/b" --until 10 --time-limit 20m --json >plan.json
  holds plan.json '.load_choice | .cap > 100 and .cap_bytes <= 1073741824'
  aiload "${sweep[@]}" --load 2 --json >plan.json
  holds plan.json 'has("load_choice") | not'
  refused does-not-fit --max-space -- "${sweep[@]}" --load 3 --max-space 4M
  start "${sweep[@]}" --max-space 12M --execute -s s
  await logged choosing
  kill -9 "$PID"
  finish
  measure sweep --execute --resume results/s
  holds results/s/comparison.json '.load_choice | .cap == 6 and .capped_by == "capacity" and .carried >= 1'
  [ "$(du -sm "$MEMORY" | cut -f1)" -le 13 ]
}
