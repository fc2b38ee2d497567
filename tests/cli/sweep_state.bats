#!/usr/bin/env bats
# sweep.json is written from structs, and must lose nothing that they do not hold.
load common

BRIEF=(--workload "$FIXTURES/lenient.xml" --warmup 0 --runtime 0.1 --load 1 --dir a=m --dir b=n)

@test "a resumed sweep keeps a later version's keys, and its variants' descriptions" {
  mkdir n
  measure sweep "${BRIEF[@]}" --until 1000 --execute -s s
  jq '.later = {kept: 1} | .variants[1].description.later = 2' results/s/sweep.json >state
  cp state results/s/sweep.json
  measure sweep --resume results/s --execute
  diff <(jq -S . state) <(jq -S . results/s/sweep.json)
}

@test "a sweep stores a key only once it applies" {
  mkdir n
  aiload sweep "${BRIEF[@]}" --repeat 1 --json >plan.json
  holds plan.json 'keys == ["cells", "changes", "expected_seconds", "format", "kind", "mounts", "path_limit", "settings",
    "status", "sut_file", "variants", "warning_codes", "warnings", "workload"]'
  holds plan.json '.cells[0] == {"label": "a", "repeat": 1, "status": "pending"} and (.variants[0] | keys == ["choices", "label", "to_use"] and .label == "a")'
  measure sweep "${BRIEF[@]}" --repeat 1 --execute -s s
  holds results/s/sweep.json 'has("error") and .cells[0] == {"label": "a", "repeat": 1, "status": "done", "result": "cell-1", "error": null}'
}
