#!/usr/bin/env bats
# What a run measures when it is given no option, and what its plan and result say of that.
load common

@test "a plan populates the data set alone, and counts checkpoints once" {
  run aiload plan --workload UNET3D --accelerator b200 --load 8 --checkpoint llama3-70b --dataset-per-job 600M m
  contains "$output" "42 min 37 s of warm-up, measuring and checkpoints at 1 GB/s; 5 s of populating"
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
    grep -qE "^Threads +$(jq .least_threads plan.json) needed" <<<"$output"
  done
}
