#!/usr/bin/env bats
# The verdict and the gate, on stored results that are edited to hold a known difference.
# tests/unit/judging.c has their properties.
load common

LADDER=$FIXTURES/format-1/result.json # loads 1, 2 and 3, all valid
fails_at() { echo "(.points[] | select(.load >= $1)) |= (.valid = false | .limited_by = \"storage\")"; }

# made NAME FACTOR [JQ-EDIT]: a run of $SOURCE whose label is NAME less its last digit. Its latencies
# are FACTOR times the source's, and it started after all that were made before it.
made() {
  MADE=$((${MADE:-10} + 1))
  jq ".label = \"${1%[0-9]}\" | .suffix = \"$1\" | .started_utc = \"2026-01-01T00:$MADE:00Z\"
    | .points[].latency_ms.mean *= $2 | ${3:-.}" "${SOURCE:-$LADDER}" >"$1.json"
}

three() { # LABEL FACTOR [JQ-EDIT]
  made "${1}1" "$2" "${3:-.}"
  made "${1}2" "$2 * 1.004" "${3:-.}"
  made "${1}3" "$2 * 0.996" "${3:-.}"
}

# judged STATUS VERDICT GROUND RESULT...: of the second variant, with a gate at 5%
judged() {
  run aiload compare "${@:4}" --fail-if-worse 5
  echo "$output"
  [ "$status" = "$1" ]
  aiload compare "${@:4}" --json >c.json
  holds c.json ".variants[1] | .verdict == \"$2\" and .decided_by == \"$3\" and (has(\"answer\") | not)"
}

@test "equal variants are the same and pass, and a slower one fails" {
  three old 1
  three new 1.001
  three slow 1.2
  judged 0 same response-time old?.json new?.json
  contains "$output" "passed"
  judged 3 worse response-time old?.json slow?.json
  judged 0 better response-time slow?.json old?.json
  contains "$output" "slow is the reference because it is named first, although old was measured first"
  touch sfssum_old1.txt
  judged 0 same response-time old?.json sfssum_old1.txt new?.json
  refused "unknown option --strict" compare old?.json new?.json --fail-if-worse 5 --strict
}

@test "a result is not worse than its own first point, nor better" {
  SOURCE=$FIXTURES/golden/clients.json
  made whole 1
  made cut 1 '.points |= .[:1] | .status = "interrupted"'
  judged 4 unknown score whole.json cut.json
  lacks "$(aiload compare whole.json cut.json)" " worse"
  judged 4 unknown score cut.json whole.json
}

@test "the gate does not pass what it cannot tell" {
  made old 1
  made new 1.01
  judged 4 unknown response-time old.json new.json
  for run in 1:1 2:1.4 3:0.7; do made "a${run%:*}" "${run#*:}"; done
  for run in 1:1.2 2:2.1 3:1.5; do made "b${run%:*}" "${run#*:}"; done
  judged 4 unknown response-time a?.json b?.json
}

@test "slow checkpoints fail the gate, although reads are alike" {
  SOURCE=$FIXTURES/format-1-additions/training.json
  three old 1
  three new 1 '.points[].checkpoint.seconds *= 10'
  judged 3 worse checkpoint-save old?.json new?.json
  contains "$output" "Checkpoint save time (s)"
  three both 0.5 '.points[].checkpoint.seconds *= 10'
  judged 4 unknown trade-off old?.json both?.json
  contains "$output" "measuring more cannot settle that"
}

@test "a score that falls in most runs fails the gate, and one that falls in some does not pass" {
  for n in 1 2 3 4; do made old$n "1.00$((n % 2))"; done
  for n in 1 2 3 4; do made new$n "1.00$((n % 2))" "$(fails_at 2)"; done
  made new5 1
  judged 3 worse score old?.json new?.json
  made new2 1.002
  made new3 0.999
  made new4 1.001
  judged 4 unknown score old?.json new?.json
  contains "$output" "Look at why these failed: new1"
}

@test "results that are not like for like are never judged" {
  three old 1
  three buffered 1 '.io = "buffered"'
  three other 0.5 '.workload.name = "OTHER"'
  judged 2 unknown method old?.json buffered?.json
  judged 2 unknown method old?.json other?.json
  contains "$output" "As they were measured, its response time is 50.0% lower"
  made old4 1 '.io = "buffered"'
  three new 1
  judged 2 unknown method old?.json new?.json
}

@test "a run that was interrupted or only shorter is not worse" {
  three old 1
  three cut 1 '.points |= .[:2] | .status = "interrupted"'
  three short 1 '.points |= .[:2] | .settings.loads |= .[:2]'
  three paused 1 '.points[2] |= (.valid = false | .limited_by = "paused")'
  for name in cut short paused; do
    judged 4 unknown score old?.json "$name"?.json
    contains "$output" "was not measured at so high a load"
    lacks "$(aiload compare old?.json "$name"?.json)" " worse"
    judged 0 unknown score "$name"?.json old?.json
  done
  aiload import "$FIXTURES/published/supermicro-75.txt" >target.json
  judged 2 unknown published target.json "$LADDER"
}

@test "one spoiled run of the reference is named, and hides no regression" {
  three old 1
  made old2 30 "$(fails_at 1)"
  three new 12
  judged 3 worse response-time old?.json new?.json
  contains "$output" "leaves out the run old2"
  holds c.json '.variants[1].headline | .percent > 1090 and .percent < 1110'
}

@test "variants that cannot be told apart share a rank, and a difference has one interval" {
  SOURCE=$FIXTURES/format-1/unfinished/result.json
  for variant in a:1 b:1.001 c:1.002 d:1.003; do three "${variant%:*}" "${variant#*:}"; done
  three slow 2
  aiload compare [a-d]?.json slow?.json --json >c.json
  holds c.json '[.variants[].rank] == [1, 1, 1, 1, 5] and (.shared_loads | length) == 1
    and all(.variants[1:][]; .headline.percent_high == (.details[] | select(.figure == "mean ms")).percent_high)'
  run aiload compare [a-d]?.json
  contains "$output" "Each is a 98.33% confidence interval, so that all of them hold together with 95%"
  lacks "$output" "95% interval"
}

@test "a drift that could explain the difference leaves it unknown, until the runs alternate" {
  for n in 0 1 2 3; do made old$n "pow(1.02; $n)"; done
  for n in 4 5 6 7; do made new$n "pow(1.02; $n)"; done
  judged 4 unknown drift old?.json new?.json
  contains "$(aiload compare old?.json new?.json)" "alternate the runs"
  for n in 4 5 6 7; do made slow$n "2 * pow(1.02; $n)"; done
  judged 3 worse response-time old?.json slow?.json
}

@test "the huge pages that the buffers got are a difference between results" {
  made with 1 '.points[].generator.huge_page_share = 1'
  made without 1 '.points[].generator.huge_page_share = 0'
  made unknown 1
  aiload compare with.json without.json unknown.json --json >c.json
  holds c.json '.differences == [{what: "huge pages granted to I/O buffers", values: ["all or nearly all", "none or nearly none", null]}]'
}

@test "failed ops and failed runs never pass, whatever the score" {
  three old 1 "$(fails_at 3)"
  three new 1 "$(fails_at 3) | .points[2] += {errors: 500, limited_by: \"errors\"}"
  judged 4 unknown errors old?.json new?.json
  contains "$output" "errors or wrong data in new1.json, new2.json, new3.json"
  three whole 1
  three broken 1
  made broken4 1 '.points |= .[:2] | .status = "failed"'
  judged 4 unknown errors whole?.json broken?.json
}

@test "a load that too few runs of either side reached does not pass" {
  three cut 1 '.points |= .[:1] | .status = "interrupted"'
  three failing 1 "$(fails_at 2)"
  judged 4 unknown score cut?.json failing?.json
  contains "$output" "Measure cut up to 2"
  three old 1
  three new 1 '.points |= .[:2] | .status = "interrupted"'
  made new4 1 '.points[2].latency_ms.mean *= 100'
  judged 4 unknown score old?.json new?.json
}

@test "searches are compared by their scores" {
  SOURCE=$FIXTURES/golden/search.json
  three old 1
  three new 2
  judged 0 same score old?.json new?.json
  judged 3 worse response-time old?.json new?.json --metric response-time
}

@test "a stored sweep in which something failed does not pass" {
  tar -xf "$FIXTURES/format-1-additions/results.tar.zst" --no-same-owner
  aiload compare results/slices --fail-if-worse 500
  jq '.status = "failed"' results/slices/sweep.json >state
  mv state results/slices/sweep.json
  run aiload compare results/slices --fail-if-worse 500
  [ "$status" = 4 ]
  contains "$output" "The sweep ended with a failure"
}
