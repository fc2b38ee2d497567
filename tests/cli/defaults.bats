#!/usr/bin/env bats
# What a run measures when it is given no option, and what its plan and result say of that.
load common

@test "a plan populates the data set alone, and counts checkpoints once" {
  run aiload plan --workload UNET3D --accelerator b200 --load 8 --checkpoint llama3-70b --dataset-per-job 600M m
  mentions "$output" '42 min 37 s' '5 s'
  # Files that a point creates are no part of the data set either.
  write_workload logs.xml 1000 1 "<op kind='create' percent='100' size='200M'/>"
  aiload plan --workload logs.xml --json m >plan.json || true
  holds plan.json '.dataset_bytes == 8388608000 and .populating_seconds == 9'
  measure run "${SMALL[@]}" m
  aiload plan "${SMALL[@]}" --json m >plan.json
  holds plan.json '.populating_seconds == 0'
}

@test "a plan gives one number of threads as needed, and its maximum is no lower" {
  for workload in AI_IMAGE UNET3D; do
    aiload plan --workload $workload --load 5 --num-runs 15 --json m >plan.json || true
    holds plan.json '(.needs[] | select(.resource == "threads") | .needed) == .least_threads and .most_threads >= .least_threads'
    run aiload plan --workload $workload --load 5 --num-runs 15 m
    mentions "$output" "$(jq .least_threads plan.json)" "$(jq .most_threads plan.json)"
  done
}

write_model() { # FILE STEP
  echo "<workload name='MODEL'><training name='T' batch='1' compute='$2' readers='1'>
    <files directories='1' per-directory='4' size='4096'/></training></workload>" >"$1"
}

@test "a window shorter than a step is refused if it was typed, and lengthened if not" {
  write_model slow.xml 9s
  for command in run plan search; do
    refused window-too-short MODEL '9 s' -- $command --workload slow.xml --warmup 0 --runtime 1 m
  done
  refused window-too-short MODEL '9 s' -- sweep --workload slow.xml --runtime 1 --until 5 --dir a=m --io buffered --io direct
  aiload plan --workload slow.xml --quick --json m >plan.json 2>log
  holds plan.json '.settings.runtime_s == 210'
  logged '3 min 30 s' '8 s'
  aiload plan --workload slow.xml --runtime 9 --json m >plan.json
  holds plan.json '.settings.runtime_s == 9'
}

@test "a run whose window was lengthened resumes with the rc file that started it" {
  write_model model.xml 101ms
  printf '%s\n' BENCHMARK=model.xml WARMUP_TIME=0 RUNTIME=0.1 >short.rc
  measure run -r short.rc -s r m
  holds r '.settings.runtime_s == 3 and .points[0].seconds == 3'
  measure run -r short.rc --resume results/r
}

# One stream that goes through its files several times a second.
write_reader() { # FILE
  echo "<workload name='READER'><component name='C' instances='1' ops-per-second='100'>
    <files directories='1' per-directory='16' size='256K'/><op kind='read' percent='100' size='256K'/></component></workload>" >"$1"
}

@test "a shrunken set is read from the storage, unless --cache keep is given" {
  need_disk
  write_reader w.xml
  shrunken=(--workload w.xml --dataset-per-job 2M --warmup 0.3 --runtime 0.5)
  measure run "${shrunken[@]}" -s auto m
  holds auto '.io == "buffered" and .points[0].cache_share < 0.1'
  measure run "${shrunken[@]}" --cache keep -s keep m
  holds keep '.points[0].cache_share > 0.9'
  measure run --workload w.xml --warmup 0.3 --runtime 0.5 -s full m
  holds full '.points[0].cache_share > 0.9'
}

@test "a set that a search shrinks is evicted or read directly, and a conforming run keeps its pages" {
  need_disk
  evicted='[.workload.components[] | has("cache")] | unique'
  aiload plan --search --time-limit 5m --io buffered --json m >plan.json
  holds plan.json ".io == \"buffered\" and ($evicted) == [true]"
  aiload plan --search --dataset-per-job 256M --json m >plan.json
  holds plan.json ".io == \"direct\" and ($evicted) == [false]"
  aiload plan --quick --cache drop --json m >plan.json
  holds plan.json ".io == \"buffered\" and ($evicted) == [true]"
  aiload plan --load 1 --num-runs 10 --json m >plan.json || true
  holds plan.json ".io == \"buffered\" and ($evicted) == [false]"
}

@test "a resumed run treats a shrunken set as its first points did" {
  need_disk
  write_reader w.xml
  measure run --workload w.xml --dataset-per-job 2M --warmup 0.3 --runtime 0.5 -s new m
  measure run --workload w.xml --dataset-per-job 2M --warmup 0.3 --runtime 0.5 --cache keep -s old m
  # As it was stored while auto meant keep.
  jq '.settings.cache = "auto" | del(.settings.auto_keeps_shrunken)' results/old/result.json >old.json
  mv old.json results/old/result.json
  for points in 2 3; do
    measure run --resume results/old --num-runs $points
  done
  holds old '[.points[].cache_share > 0.9] == [true, true, true]'
  measure run --resume results/new --num-runs 2
  holds new '[.points[].cache_share < 0.1] == [true, true]'
}

# By prctl(PR_SET_THP_DISABLE), which a program inherits.
without_huge_pages() {
  local -A prctl=([x86_64]=157 [aarch64]=167)
  perl -e 'syscall(0 + shift, 41, 1, 0, 0, 0) == 0 or die $!; exec @ARGV' "${prctl[$(uname -m)]}" "$AILOAD" "$@" || [ $? = 3 ]
}

@test "a result says that its buffers were refused huge pages, or asked for none" {
  need_disk
  write_workload large.xml 2 50 "<op kind='read' percent='100' size='4M'/>"
  for engine in posix auto; do
    without_huge_pages run --workload large.xml --io direct --engine $engine --warmup 0 --runtime 0.3 -s $engine m
    holds $engine '.points[0].generator.huge_page_share == 0'
  done
  without_huge_pages baseline --size 160M --streams 2 --warmup 0 --runtime 0.1 -s baseline m
  warns baseline huge-pages-refused
  write_workload small.xml 2 50 "<op kind='read' percent='100' size='4K'/>"
  measure run --workload small.xml --warmup 0 --runtime 0.3 -s small m
  holds small '.points[0].generator.huge_page_share == null'
}

@test "a result says that its buffers were granted huge pages, where the kernel has them" {
  need_disk
  write_workload large.xml 2 50 "<op kind='read' percent='100' size='4M'/>"
  measure run --workload large.xml --io direct --warmup 0 --runtime 0.3 -s r m
  holds r '(.points[0].generator.huge_page_share > 0) == (.host.kernel | .transparent_hugepage? | IN("always", "madvise"))'
}

@test "random reads of a shrunken set do not find their own pages in the cache" {
  need_disk
  echo "<workload name='RANDOM'><component name='C' instances='1' ops-per-second='1000'>
    <files directories='1' per-directory='8' size='2M'/><op kind='random-read' percent='100' size='16K'/></component></workload>" >w.xml
  measure run --workload w.xml --dataset-per-job 2M --warmup 1 --runtime 0.5 -s r m
  holds r '.points[0].cache_share < 0.05'
}

@test "a small data set is said to fit in caches below the file system, shrunken or not" {
  need_disk
  write_model model.xml 10ms
  measure run --workload model.xml --warmup 0 --runtime 0.3 -s full m
  warns full small-data-set '16 KiB'
  measure run "${SMALL[@]}" --io direct -s paced m
  warns paced small-data-set
  jq 'del(.points[0].dataset_is_small)' results/full/result.json >large.json
  aiload report --format json large.json >derived.json
  lacks_warning derived.json small-data-set
}

# Its points are valid unless they lose half of their window.
write_tolerant() { # FILE
  write_workload "$1" 1 50 "<op kind='stat' percent='100'/>" "overall-rate='50' stream-rate='50'"
}

@test "--resume measures a paused point again, and then climbs on from it" {
  write_tolerant w.xml
  start run --workload w.xml --load "1 2" --warmup 2 --runtime 1 --stop-on-invalid -s r m
  await logged "$WARMING_UP"
  kill -STOP "$PID"
  sleep 3 # past the end of the window, however early in the warm-up the signal came
  kill -CONT "$PID"
  finish
  holds r '[.points[] | .limited_by] == ["paused"]'
  aiload run --resume results/r
  holds r '[.points[] | [.load, .valid]] == [[1, true], [2, true]] and [.replaced_points[].limited_by] == ["paused"]'
}

@test "--resume replaces a paused point in its place, but never one with a failed op" {
  write_tolerant w.xml
  measure run --workload w.xml --load "1 2 3 4" --warmup 0 --runtime 0.2 -s r m
  jq '.points[] |= (.paused_seconds = 0 | .paused_after_seconds = 0) | .points[0].paused_after_seconds = 1
    | .points[1, 2].paused_seconds = 1 | .points[1].errors = 1' results/r/result.json >before.json
  cp before.json results/r/result.json
  measure run --resume results/r
  holds r '[.points[].load] == [1, 2, 3, 4] and .points[0].paused_after_seconds < 1 and .points[2].paused_seconds < 1'
  cmp <(jq '.points[1, 3], .replaced_points[]' results/r/result.json) <(jq '.points[1, 3, 0, 2]' before.json)
}

@test "a built-in model's prefetch follows --readers as its real loader's does" {
  for row in UNET3D:1:2 UNET3D:16:16 RETINANET:3:3 RESNET50:16:18; do
    IFS=: read -r model readers prefetch <<<"$row"
    aiload plan --workload "$model" --readers "$readers" --json m >plan.json || true
    holds plan.json ".workload.training.prefetch == $prefetch"
  done
  aiload workloads UNET3D | sed 's/extra-prefetch=/prefetch="4" &/' >both.xml
  refused bad-workload prefetch extra-prefetch -- plan --workload both.xml m
}

@test "a run of a built-in model that has changed since resumes with the model that it began with" {
  aiload workloads COSMOFLOW | sed 's/<training .*>/<training name="SAMPLES" batch="1" readers="4" transfer="1MiB">/' >earlier.xml
  measure run --workload earlier.xml --dataset-per-job 40M --warmup 0 --runtime 0.3 -s r m
  jq '.workload.built_in = true | .settings.workload = "COSMOFLOW"' results/r/result.json >earlier.json
  mv earlier.json results/r/result.json
  refused resume-differs --workload UNET3D -- run --resume results/r --workload UNET3D
  measure run --resume results/r --workload COSMOFLOW --num-runs 2
  holds r '.points[1] | .read_bytes / .op_count > 512 * 1024'
  aiload plan --workload COSMOFLOW --dataset-per-job 40M --load 2 --json m >plan.json
  holds plan.json '.populating_seconds == 0'
}
