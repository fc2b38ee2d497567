#!/usr/bin/env bats
# shellcheck disable=SC2016 # the dollars are for jq
load common

GOLDEN=$FIXTURES/golden

# Stores the result of format 1 again, as of that day of January.
night() { # FOLDER DAY JQ-EDIT
  mkdir -p "$1"
  jq ".suffix = \"${1##*/}\" | .started_utc = \"2026-01-$2T02:00:00Z\" | .label = \"nightly\" | .tags = {rig: \"a\"} | $3" \
    "$FIXTURES/format-1/result.json" >"$1/result.json"
}

three_nights() {
  night results/z 01 .
  night results/deep/y 02 '.host.kernel.release = "6.9.1" | .host.mounts[0].options |= sub("noatime"; "relatime") | .points[].latency_ms.mean = 2'
  night results/x 03 '.host.kernel.release = "6.9.1" | .host.mounts[0].options |= sub("noatime"; "relatime") | .tags.rig = "b" | .points |= .[:2]'
}

@test "history lists results by time, and marks what changed" {
  three_nights
  aiload history results results/z --format json >h.json
  holds h.json '[.results[] | [.suffix, .score, .label, .tags.rig]] == [["z", 3, "nightly", "a"], ["y", 3, "nightly", "a"], ["x", 2, "nightly", "b"]]'
  holds h.json '.results[1] | .overall_response_time_ms == 2 and .kernel == "6.9.1" and (.mount_options | test("relatime"))'
  holds h.json '[.results[] | [.changes[].what] | sort] == [[], ["kernel", "mount options"], ["tag rig"]]'
  aiload history results >text
  mentions "$(cat text)" '*2' '2026-01-02 02:00' results/deep/y nightly rig=a 3+ 2.000 6.9.1 relatime
  mentions "$(cat text)" 2 'mount options' noatime relatime
  aiload history results --format csv >rows
  [ "$(wc -l <rows)" = 4 ]
  grep -q '^2026-01-03T02:00:00Z,results/x,x,run,complete,nightly,rig=b,.*,tag rig,' rows
}

@test "history marks a move to another export" {
  for day in 1 2; do
    night results/$day 0$day ".host.mounts[0] += {type: \"nfs\", source: \"filer:/$day\"}"
  done
  aiload history results --json >h.json
  holds h.json '.results[1].changes == [{what: "export", from: "filer:/1", to: "filer:/2"}]'
}

@test "history draws each trend, and a user's text stays text" {
  three_nights
  night results/w 04 '.label = "=1+<script>" | .tags.note = "<img src=x>"'
  mkdir results/other
  cp "$GOLDEN/training.json" results/other/result.json
  aiload history results --format html >page
  # One result is no trend.
  [ "$(grep -o '<figure' page | wc -l)" = 2 ]
  [ "$(grep -oE 'class="(dot|beyond)' page | wc -l)" -ge 8 ]
  run ! grep -E '<script|<img' page
  grep -q 'note=&lt;img src=x&gt;' page
  contains "$(aiload history results --format csv)" ",\"'=1+<script>\","
}

@test "a damaged result is named and skipped" {
  three_nights
  truncate -s 900 results/z/result.json
  mkdir results/{lost,newer}
  touch results/lost/{disclosure.xml,summary.csv}
  jq '.format = 99' results/x/result.json >results/newer/result.json
  ln -s .. results/deep/circle
  aiload history results --format json >h.json 2>log
  holds h.json '[.results[].suffix] == ["y", "x"] and [.skipped[].path] == ["results/lost", "results/newer", "results/z"]'
  logged results/z 900
  mentions "$(aiload history results --format html 2>/dev/null)" results/z 900
  aiload history m --json >none.json
  holds none.json '.results == [] and .skipped == []'
  refused unreadable nowhere -- history results nowhere
}

@test "tags are stored by each command that measures, and filter the history" {
  measure run "${SMALL[@]}" --runtime 0.2 --tag rig=a --tag 'why=new cable, 2 m' -s one m
  measure run "${SMALL[@]}" --runtime 0.2 --tag rig=b -s two m
  measure sweep "${SMALL[@]}" --runtime 0.2 --repeat 1 --dir x=m --dir y=m --tag rig=c --execute -s three
  measure run --resume results/one --num-runs 2 --tag shift=night
  holds one '.tags == {rig: "a", why: "new cable, 2 m", shift: "night"}'
  found() { aiload history results --format json "$@" | jq -r '[.results[].path] | sort | join(" ")'; }
  [ "$(found --tag rig=c)" = 'results/three/cell-1 results/three/cell-2' ]
  [ "$(found --tag rig=a --tag rig=b)" = 'results/one results/two' ]
  [ "$(found --tag rig=b --tag shift=night)" = '' ]
  contains "$(cat results/two/disclosure.txt)" rig=b
  refused bad-value --tag KEY=VALUE -- run "${SMALL[@]}" --tag rig m
  refused bad-value rig=a rig=b -- run "${SMALL[@]}" --tag rig=a --tag rig=b m
  refused too-large --tag -- run "${SMALL[@]}" --tag "rig=$(printf %05000d 0)" m
}

sample() { awk -v name="$1" -v label="${2:-}" 'index($0, name "{") == 1 && index($0, label) { print $NF }' metrics; }

@test "metrics are in base units, and what was not measured has none" {
  night r 01 '.points[].latency_ms.mean = 2 | .points[0].cache_share = null | .points[1].cache_share = 0.25'
  aiload report r --format prometheus >metrics
  [ "$(sample aiload_score 'label="nightly",tag_rig="a"')" = 3 ]
  [ "$(sample aiload_overall_response_time_seconds)" = 0.002 ]
  [ "$(sample aiload_point_latency_seconds 'load="2",statistic="mean"')" = 0.002 ]
  [ "$(sample aiload_point_cache_ratio 'load="2"')" = 0.25 ]
  [ "$(sample aiload_point_cache_ratio 'load="1"')" = '' ]
  for name in $(for kind in training baseline; do aiload report "$GOLDEN/$kind.json" --format prometheus; done | cat - metrics | awk '$2 == "TYPE" { print $3 }'); do
    grep -q "\`$name\`" "$TOP/docs/history.md" || { echo "$name is not in the manual" && false; }
  done
}

@test "each night continues the same series, and another mount has its own" {
  series() { aiload report "$1" --format prometheus | grep '^aiload_' | grep -v '^aiload_result_info' | sed 's/ [^ ]*$//' | sort; }
  night monday 01 '.host.mounts[0].path = "/mnt/a"'
  night tuesday 02 '.host.mounts[0].path = "/mnt/a" | .points[].latency_ms.mean = 2'
  night beside 02 '.host.mounts[0].path = "/mnt/b"'
  diff <(series monday) <(series tuesday)
  [ "$(comm -12 <(series tuesday) <(series beside))" = "" ]
  aiload report tuesday --format prometheus >metrics
  [ "$(sample aiload_score 'mount="/mnt/a"')" = 3 ]
  [ "$(sample aiload_result_info 'result="tuesday"')" = 1 ]
}

# Unpacked and not installed, since the packages would start services.
need_prometheus() {
  PATH=$PATH:$BUILD/prometheus/usr/bin
  if ! type promtool prometheus-node-exporter >/dev/null 2>&1; then
    { apt-get download -qq prometheus prometheus-node-exporter ||
      { apt-get update -qq && apt-get download -qq prometheus prometheus-node-exporter; }; } ||
      skip "needs Debian's prometheus and prometheus-node-exporter packages"
    for package in ./*.deb; do dpkg-deb -x "$package" "$BUILD/prometheus"; done
  fi
}

@test "promtool passes each kind of result, and node_exporter serves them together" {
  need_prometheus
  night odd 01 '.label = "a \"b\" \\ c\nd" | .tags = {"a.b": "1", "a-b": "2", "A_B": "é"}'
  mkdir collected
  for result in odd "$GOLDEN"/{clients,troubled,search,training,baseline,import}.json; do
    name=$(basename "$result" .json)
    [ "$result" = odd ] || jq "(.host.mounts[]?, .clients[]?.host.mounts[]?).path = \"/mnt/$name\"" "$result" >"$name"
    aiload report "$name" --format prometheus >"collected/$name.prom"
    promtool check metrics <"collected/$name.prom"
  done
  address=127.0.0.1:$((20000 + RANDOM % 10000))
  prometheus-node-exporter --web.listen-address=$address --collector.disable-defaults --collector.textfile \
    --collector.textfile.directory=collected 2>log 3>&- &
  # shellcheck disable=SC2034 # teardown ends it
  PID=$!
  await grep -q 'Listening on' log
  curl -sS --noproxy '*' "http://$address/metrics" >metrics
  grep -qx 'node_textfile_scrape_error 0' metrics
  [ "$(grep -c ^aiload_ metrics)" = "$(cat collected/*.prom | grep -c ^aiload_)" ]
}
