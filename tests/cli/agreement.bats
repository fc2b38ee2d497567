#!/usr/bin/env bats
# A report gives one value for each quantity, and its words agree with its figures.
load common
load made_up

GOLDEN=$FIXTURES/golden

# Sets "text" to the report of an edited result, and writes its JSON to report.json.
report_of() { # NAME JQ-EDIT
  jq "$2" "$GOLDEN/$1.json" >edited.json
  text=$(aiload report edited.json)
  aiload report edited.json --json >report.json
}

@test "a training search's answer has the figures of its table" {
  figures='.points[0] |= (.files_per_s = 3334 | .training.samples_per_s = 3286 | .read_bytes = 1200e6 * .seconds | .read_bytes_per_s = 1200e6)'
  report_of training "$figures | .workload.training.samples_per_file = 1"
  mentions "$text" 3286.0 1200.0 3334.0
  answer=$(jq -r .sizing.answer report.json)
  contains "$text" "${answer%%. *}"
  mentions "$answer" '1200.0 MB/s' 3334.0
  lacks "$answer" 3286.0
  lacks "$text" "KiB)"
  report_of training "$figures"
  answer=$(jq -r .sizing.answer report.json)
  mentions "$answer" '1200.0 MB/s' 3286.0
  lacks "$answer" 3334.0
}

@test "a search has one throughput, in one unit" {
  report_of search '.points[0] |= (.bytes_per_s = 1024e6 | .disclosure_mb_per_s = 1000)'
  mentions "$text" '1.02 GB/s'
  mentions "$text" 2 0.236 420 1024.0
  lacks "$text" "MB/Sec"
}

@test "a search's summary repeats no figure of its point, even if the stored one did" {
  report_of training '.sizing += {bytes_per_s: 1, latency_ms: 1, p99_ms: 1, utilisation: 1, files_per_s: 1, checkpoint: {}, h100_bandwidth_equivalents: {}}'
  holds report.json '(.sizing | keys) == ["accelerator", "answer", "at_least", "bytes_written_per_day", "capacity_bytes", "ladder_command", "load", "slowed_first", "stopped_by"]'
  holds report.json '.points[0] | .checkpoint.count == 1 and .training.utilisation > 95 and .latency_ms.p99 > 60'
  report_of search .
  lacks "$text" "H100"
}

# The golden file of remarks has the words for each cause.
@test "whoever had the CPUs is named as the limit" {
  for shares in '0.189 1 null' '0.3 0.3 0.9' '0.95 1 null' '0.1 0.5 null'; do
    # shellcheck disable=SC2086 # three arguments
    report_of training "(.probes[] | select(.valid | not)) |= ($(held_back $shares))"
    holds report.json '.score.at_least and .sizing.stopped_by == "generator"'
    jq .sizing.answer report.json >>answers
  done
  # Other programs, a quota, and twice the generator itself.
  [ "$(uniq -c answers | awk '{ print $1 }' | xargs)" = '1 1 2' ]
  [ "$(sort -u answers | wc -l)" = 3 ]
  report_of clients ".points[-1] |= ($(held_back 0.189 1 null))"
  mentions "$text" 81.1% 18.9%
}

# Starves the accelerators at 11, on a drive that is always busy and has this many requests in flight.
starved_at_depth() { # DEPTH
  echo "(.probes[] | select(.load == 11)) |= (.training.readers_busy_share = 0.99
    | .devices = [{name: \"nvme0n1\", busy_share: 1, iops: 1000, latency_ms: $1}])"
}

@test "a drive's queue depth, not its busy share, says whether more readers may help" {
  no_higher='.probes |= map(select(.load <= 11))'
  report_of training "$no_higher | $(starved_at_depth 1)"
  warns report.json readers-busy 11 99.0%
  report_of training "$no_higher | $(starved_at_depth 64)"
  lacks_warning report.json readers-busy
  # The probe at 16 had 45% more readers than the one at 11, and read no more.
  report_of training "$(starved_at_depth 1) | (.probes[] | select(.load >= 11)).read_bytes_per_s = 2e9"
  lacks_warning report.json readers-busy
  report_of training '.points[0].devices[0] += {busy_share: 1, iops: 2000, latency_ms: 0.6}'
  mentions "$text" 2000 100.0% 1.2 0.600
}

@test "check lists what the disclosure would print as unknown" {
  unknown_in() { # ITEM-ATTRIBUTES
    echo "<sut format='1'><bill-of-materials><item qty='1' type='Server' $1/></bill-of-materials></sut>" >sut.xml
    measure check "$GOLDEN/troubled.json" --sut sut.xml --json >check.json
    jq -c '[.empty_fields[] | select(.element == "bill-of-materials").unknown[].attribute]' check.json
  }
  [ "$(unknown_in 'vendor="unknown" model="unknown"')" = '["vendor","model"]' ]
  [ "$(unknown_in 'vendor="Acme" model=" Unknown "')" = '["model"]' ]
  [ "$(unknown_in 'vendor="To Be Filled By O.E.M."')" = '["vendor","model"]' ]
  [ "$(unknown_in 'vendor="Acme" model="X1"')" = '[]' ]
  run aiload check "$GOLDEN/troubled.json"
  mentions "$output" '<bill-of-materials>' vendor model 1
  echo "<sut format='1'><tested-by>unknown</tested-by></sut>" >sut.xml
  run aiload check "$GOLDEN/troubled.json" --sut sut.xml
  contains "$output" "<tested-by>"
}
