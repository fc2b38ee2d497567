#!/usr/bin/env bats
# The verdict and the gate, on stored results that are edited to hold a known difference.
# tests/unit/judging.c has their properties.
# shellcheck disable=SC2034 # made_up.bash reads SOURCE
load common
load made_up

# judged STATUS VERDICT GROUND RESULT...: of the second variant, with a gate at 5%.
# It leaves the comparison in c.json, and the gate's message in "gate".
judged() {
  run aiload compare "${@:4}" --fail-if-worse 5
  echo "$output"
  [ "$status" = "$1" ]
  gate=${lines[-1]}
  mentions "$gate" --fail-if-worse
  aiload compare "${@:4}" --json >c.json
  holds c.json ".variants[1] | .verdict == \"$2\" and .decided_by == \"$3\" and (has(\"answer\") | not)"
}

nothing_is_worse() { holds c.json '[.. | objects | select(.verdict == "worse")] == []'; }

@test "equal variants are the same and pass, and a slower one fails" {
  three old 1
  three new 1.001
  three slow 1.2
  judged 0 same response-time old?.json new?.json
  lacks "$output" '[reference-is-newer]'
  judged 3 worse response-time old?.json slow?.json
  judged 0 better response-time slow?.json old?.json
  mentions "$output" '[reference-is-newer]' slow old
  touch sfssum_old1.txt
  judged 0 same response-time old?.json sfssum_old1.txt new?.json
  refused unknown-option --strict -- compare old?.json new?.json --fail-if-worse 5 --strict
}

@test "a result is not worse than its own first point, nor better" {
  SOURCE=$FIXTURES/golden/clients.json
  made whole 1
  made cut 1 '.points |= .[:1] | .status = "interrupted"'
  judged 4 unknown score whole.json cut.json
  nothing_is_worse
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
  unpack_stored_results
  SOURCE=results/training/result.json
  three old 1
  three new 1 '.points[].checkpoint.seconds *= 10'
  judged 3 worse checkpoint-save old?.json new?.json
  mentions "$output" new +900.0%
  three both 0.5 '.points[].checkpoint.seconds *= 10'
  judged 4 unknown trade-off old?.json both?.json
  holds c.json '[.variants[1].findings[] | select(.verdict | IN("better", "worse")) | [.figure, .verdict]] == [["response-time", "better"], ["checkpoint-save", "worse"]]'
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
  mentions "$gate" new1
}

@test "results that are not like for like are never judged" {
  three old 1
  three buffered 1 '.io = "buffered"'
  three other 0.5 '.workload.name = "OTHER"'
  judged 2 unknown method old?.json buffered?.json
  judged 2 unknown method old?.json other?.json
  mentions "$gate" '[not-like-for-like]'
  holds c.json '.variants[1] | (.headline.percent | near(-50; 0.001)) and (.sentence | contains("50.0%"))'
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
    mentions "$(jq -r '.variants[1].advice' c.json)" "$name" 3
    nothing_is_worse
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
  warns c.json run-left-out old2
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
  mentions "$output" 98.33% 95%
  # No table is headed with the confidence that the intervals have only together.
  run ! grep -E '  95% ' <<<"$(grep -A9 -m1 ^Rank <<<"$output")"
}

@test "a drift that could explain the difference leaves it unknown, until the runs alternate" {
  for n in 0 1 2 3; do made old$n "pow(1.02; $n)"; done
  for n in 4 5 6 7; do made new$n "pow(1.02; $n)"; done
  judged 4 unknown drift old?.json new?.json
  mentions "$(aiload compare old?.json new?.json)" "$(jq -r '.variants[1].advice | strings' c.json)"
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
  mentions "$gate" new1.json new2.json new3.json
  three whole 1
  three broken 1
  made broken4 1 '.points |= .[:2] | .status = "failed"'
  judged 4 unknown errors whole?.json broken?.json
}

@test "a load that too few runs of either side reached does not pass" {
  three cut 1 '.points |= .[:1] | .status = "interrupted"'
  three failing 1 "$(fails_at 2)"
  judged 4 unknown score cut?.json failing?.json
  mentions "$(jq -r '.variants[1].advice' c.json)" cut 2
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
  unpack_stored_results
  aiload compare results/slices --fail-if-worse 500
  jq '.status = "failed"' results/slices/sweep.json >state
  mv state results/slices/sweep.json
  run aiload compare results/slices --fail-if-worse 500
  [ "$status" = 4 ]
  aiload compare results/slices --json >c.json
  warns c.json sweep-failed
}
