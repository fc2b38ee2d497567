#!/usr/bin/env bats
# What every report starts with, what a page for a customer leaves out, and charts with a wild value.
load common
load made_up

GOLDEN=$FIXTURES/golden

# The texts of the opening section of a report, chosen by an XPath step.
opening() { # STEP REPORT-ARGUMENT...
  aiload "${@:2}" --format xml | xmllint --xpath "//section[1][@id='answer']/$1/text()" -
}

# The highest label on the vertical axis of the chart with this caption.
axis_top() { # CAPTION HTML-FILE
  xmllint --html --xpath "//figure[figcaption=\"$1\"]/svg[1]/text[@text-anchor='end' and @x < 48]/text()" "$2" 2>/dev/null |
    sort -g | tail -n 1
}

@test "every kind of report starts with its answer" {
  for name in clients troubled search training baseline import; do
    opening "*[1][@tone='lead']" report "$GOLDEN/$name.json"
  done
  mentions "$(opening '*[1]' report "$GOLDEN/training.json")" 10 H100 RESNET50
  mentions "$(opening headline report "$GOLDEN/training.json")" '1.98 GB/s'
  mentions "$(opening '*[1]' history "$GOLDEN/search.json" "$GOLDEN/training.json")" RESNET50 10

  unpack_stored_results
  three old 1
  three quick 0.8
  three slow 1.2
  choice=$(opening '*[1]' compare old?.json slow?.json quick?.json)
  mentions "$choice" quick
  lacks "$choice" slow
  lacks "$choice" old
}

@test "a result that does not conform, or that memory served, says so beside its score" {
  caveat() { opening "field[@label='$1' and @tone='warning']" report "$2"; }
  mentions "$(caveat Conforms "$FIXTURES/format-1")" 5
  run ! caveat 'Page cache' "$FIXTURES/format-1"
  jq '.points[].cache_share = 0.97' "$FIXTURES/format-1/result.json" >cached.json
  mentions "$(caveat 'Page cache' cached.json)" 97.0%
}

@test "advice goes to the terminal, and no page for a customer names an option" {
  for name in clients troubled search training baseline; do
    for format in text html xml; do
      aiload report "$GOLDEN/$name.json" --format $format | sed '/<style>/,/<\/style>/d' >page
      run ! grep -E '(^|[ >(])--[a-z]|aiload (run|search|plan|compare) [^<]*[-/]|ulimit' page
    done
  done
  script -qec "'$AILOAD' report '$GOLDEN/search.json' >page" terminal
  contains "$(cat terminal)" "$(jq -r .sizing.ladder_command "$GOLDEN/search.json")"
  lacks "$(cat page)" --num-runs
}

@test "a chart leaves room for the other values when one is ten times as high" {
  unpack_stored_results
  for n in 1 2 3 4 5 6; do made "old$n" 1; done
  for n in 1 2 3 4 5; do made "new$n" 1.05; done
  made new6 1.05
  aiload compare old?.json new?.json --format html >calm.html
  made new6 10
  aiload compare old?.json new?.json --format html >wild.html
  jq -ne "$(axis_top 'Each run' wild.html) < 2 * $(axis_top 'Each run' calm.html)"
  grep -q 'class="beyond' wild.html
  run ! grep -q 'class="beyond' calm.html

  # Against load, the high point is the finding, so it stays on an axis that grows tenfold a step.
  jq '.points[2].latency_ms.mean = 10 * .points[0].latency_ms.mean' "$FIXTURES/format-1/result.json" >steep.json
  aiload report steep.json --format html >steep.html
  [ "$(axis_top 'Latency against load' steep.html)" = 10 ]
}

@test "a search does not blame the storage for a load whose second try blames aiload" {
  holds "$GOLDEN/search.json" '.sizing.stopped_by == "storage" and .probes[-1].load == .probes[-2].load'
  jq ".probes[-1] |= ($(held_back 0.95 1 null))" "$GOLDEN/search.json" >mixed.json
  aiload report mixed.json --json >report.json
  holds report.json '.sizing.stopped_by == "unclear" and (.score.at_least | not)'
}

@test "a comparison names no best variant that met errors, and tells of a cache that helped one" {
  three old 1
  three broken 0.5 '.points[2].errors = 5'
  lacks "$(opening '*[1]' compare old?.json broken?.json)" broken
  three cached 0.5 '.points[].cache_share = 0.49'
  mentions "$(opening "field[@label='Caches']" compare old?.json cached?.json)" 49.0%
}

@test "a search that ended before it confirmed a load does not open with a higher load that failed" {
  jq '.points = [] | .status = "interrupted" | del(.sizing)' "$GOLDEN/training.json" >cut.json
  [[ $(opening '*[1]' report cut.json) != *[0-9]* ]]
}
