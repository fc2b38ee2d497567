#!/usr/bin/env bats
# The gate of a history, and compare --by. tests/unit/nights.c has the gate's statistics.
load common
load made_up

night() { # NAME FACTOR [JQ-EDIT]
  made "$@"
  mkdir -p "nights/$1"
  mv "$1.json" "nights/$1/result.json"
}

usual_nights() { # LABEL [JQ-EDIT]
  night "${1}1" 1 "${2:-.}"
  night "${1}2" 1.004 "${2:-.}"
  night "${1}3" 0.996 "${2:-.}"
  night "${1}4" 1.002 "${2:-.}"
}

gate_gives() { # STATUS OPTION...
  local ended=0
  aiload history nights --fail-if-worse 10 --json "${@:2}" >history.json 2>log || ended=$?
  cat log
  [ $ended = "$1" ]
}

@test "the newest night passes, or fails with what changed, whatever bad nights came before" {
  night nightly0 5
  usual_nights nightly '.tags.firmware = "2.1"'
  night nightly5 0.5 "$(fails_at 3) | .points[2] += {errors: 5, limited_by: \"errors\"}"
  night nightly6 1.01 '.tags.firmware = "2.1"'
  gate_gives 0
  holds history.json '.verdicts | length == 1 and (.[0] | .verdict == "same" and .earlier == 4 and ([.left_out[].path] | sort) == ["nights/nightly0", "nights/nightly5"])'
  night nightly7 1.3 '.tags.firmware = "2.2"'
  gate_gives 3
  logged firmware nights/nightly6
  holds history.json '.verdicts[0] | .verdict == "worse" and (.percent | near(30; 0.02)) and .changes == [{what: "tag firmware", from: "2.1", to: "2.2"}]'
  mentions "$(aiload history nights | head -n 8)" 2.1 2.2
  gate_gives 0 --metric p99
  night nightly7b 1.3 '.label = "nightly" | .tags.firmware = "2.2"'
  gate_gives 3
  logged firmware nights/nightly6
  rm -r nights/nightly7b
  night nightly8 1
  gate_gives 0
  night nightly9 1 "$(fails_at 3)"
  gate_gives 3
  holds history.json '.verdicts[0].decided_by == "score"'
}

@test "each label is judged, and each workload under it, and a regression outranks a doubt" {
  usual_nights a
  usual_nights b
  night c1 1
  gate_gives 4
  rm -r nights/c1
  night c1 9 'del(.label)'
  gate_gives 4
  night a5 2
  night b5 1
  night d1 1
  gate_gives 3
  holds history.json '[.verdicts[] | [.label, .verdict]] == [["d", "unknown"], ["b", "same"], ["a", "worse"]]'
  rm -r nights/d1
  night a6 1 '.workload.name = "OTHER"'
  gate_gives 3
}

@test "every test of a nightly job is judged, and an old trial or a dropped test is not" {
  night trial1 1
  for n in 1 2 3 4; do
    night "job$n" "1 + $n / 500" '.label = "job" | .io = "buffered"'
    night "first$n" "1 + $n / 500" '.label = "job"'
    night "second$n" "1 - $n / 500" '.label = "job"'
  done
  gate_gives 0
  night job5 3 '.label = "job" | .io = "buffered"'
  for n in 5 6; do night "first$n" 1 '.label = "job"'; done
  gate_gives 3
  logged nights/job5
  for n in 7 8 9; do night "first$n" 1 '.label = "job"'; done
  gate_gives 0
  refused wrong-metric utilisation -- history nights --metric utilisation
}

@test "a damaged newest night of one label is not hidden by a later night of another" {
  for n in 1 2 3 4 5; do
    night "a$n" "1 + $n / 500"
    night "b$n" "1 + $n / 500"
  done
  gate_gives 0
  truncate -s 100 nights/a5/result.json
  touch nights/b5/result.json
  gate_gives 4
}

@test "too few nights, another method, errors or an unreadable newest night never pass" {
  mkdir nights
  gate_gives 2
  usual_nights a
  night a5 1 '.io = "buffered"'
  gate_gives 2
  logged '[not-like-for-like]' 'I/O mode'
  night a6 1 '.io = "buffered"'
  gate_gives 4
  night a7 1 '.points |= .[:2] | .status = "interrupted"'
  gate_gives 4
  night a8 1
  gate_gives 0
  mkdir nights/a9
  echo '{"format":' >nights/a9/result.json
  gate_gives 4
  touch -d 2020-01-01 nights/a9/result.json
  gate_gives 0
}

@test "compare --by makes a variant of each value of a tag" {
  three old 1 '.label = "nightly" | .tags.firmware = "2.1"'
  three new 1.3 '.label = "nightly" | .tags.firmware = "2.2"'
  run -3 aiload compare old?.json new?.json --by firmware --fail-if-worse 10
  aiload compare old?.json new?.json --by firmware --json >by.json
  holds by.json '[.variants[] | [.label, .runs, .verdict]] == [["2.1", 3, "reference"], ["2.2", 3, "worse"]]'
  refused missing-tag rig old1.json firmware=2.1 -- compare old?.json new?.json --by rig
}

@test "the drives' traffic is not laid at a variant's door when another program used them" {
  moved() { echo ".points[] |= (.other_io_bytes_per_s = $2 | .devices = [{name: \"sda\", read_iops: 1000, write_iops: 0, read_bytes_per_s: $1, write_bytes_per_s: 0}])"; }
  three old 1 "$(moved 3e8 0)"
  three new 1 "$(moved 9e8 0)"
  aiload compare old?.json new?.json --json >own.json
  holds own.json '.variants[1].why | length == 1'
  three new 1 "$(moved 9e8 6e8)"
  aiload compare old?.json new?.json --json >shared.json
  holds shared.json '.variants[1].why == [] and (.warning_codes | index("other-io"))'
}
