#!/usr/bin/env bats
# shellcheck disable=SC2016 # the dollars are for jq and for scripts under test
load common

STORED=$FIXTURES/format-1
PUBLISHED=$FIXTURES/published

server_inventory() {
  "$TOP/tests/support/nine-drive-server" root
  aiload inventory --sysroot root --json "$@" >host.json
}

@test "the inventory follows md down to each drive" {
  server_inventory /mnt/test/sub
  holds host.json '.cpu | [.sockets, .cores, .threads, .smt, .governor] == [1, 32, 64, true, "performance"]'
  holds host.json '.vm.swappiness == 10 and .kernel.clock_source == "tsc" and (.kernel.command_line | test("iommu=pt"))'
  holds host.json '.memory.dimms | length == 12 and .[0] == {size_bytes: 68719476736, type: "DDR5", speed_mt_per_s: 6000}'
  holds host.json '.mounts[0] | .type == "xfs" and (.options | test("noatime")) and .xfs == {stripe_unit_bytes: 524288, stripe_width_bytes: 4718592}'
  holds host.json '.mounts[0].devices[0] | .level == "raid0" and .chunk_bytes == 524288 and (.members | length) == 9
    and all(.members[]; [.model, .firmware, .pcie_link, .scheduler, .read_ahead_bytes, .write_cache, .size_bytes]
      == ["Example NVMe 3.84TB", "FW12", "32.0 GT/s PCIe x4", "none", 131072, "write through", 3840755982336])'
  lacks "$(cat host.json)" SERIAL
}

@test "the inventory follows LVM through a partition" {
  server_inventory /mnt/testing
  holds host.json '[.mounts[0].devices[0] | recurse(.members[]) | .kind] == ["lvm", "partition", "drive"]'
}

@test "what cannot be read is unknown" {
  mkdir empty
  aiload inventory --sysroot empty --json /x >host.json
  holds host.json '[.. | scalars | select(. != null)] == ["/x"]'
  mentions "$(aiload inventory --sysroot empty /x)" DIMMs unknown
  mkdir -p empty/run/udev/data
  printf 'E:MEMORY_DEVICE_0_PRESENT=0\nE:MEMORY_DEVICE_1_SIZE=17179869184\nE:MEMORY_DEVICE_1_TYPE=DDR4\n' >empty/run/udev/data/+dmi:id
  mentions "$(aiload inventory --sysroot empty /x)" 1 '16 GiB' DDR4 'unknown MT/s'
}

@test "this machine's inventory agrees with findmnt and uname" {
  aiload inventory --json m >host.json
  holds host.json ".kernel.release == \"$(uname -r)\" and .cpu.threads == $(getconf _NPROCESSORS_ONLN)
    and .mounts[0].type == \"$(findmnt -no FSTYPE -T m | tail -1)\""
}

@test "the disclosure has every section, and fills itself in" {
  server_inventory /mnt/test
  jq --slurpfile host host.json '.host = $host[0]' "$STORED/result.json" >r.json
  aiload report r.json >text
  aiload report r.json --format xml >r.xml
  for section in product bill-of-materials diagrams software {hardware,software}-tuning{,-notes} service-sla-notes storage{,-notes} \
    filesystem-creation-notes transports switches processors memory{,-notes} stable-storage configuration-notes dataflow \
    other{-solution,,-report}-notes; do
    title=$(title_of "$section" r.xml)
    grep -qxF "$title" text
  done
  mentions "$(cat text)" 'Example NVMe 3.84TB' '3.84 TB' FW12 raid0 unknown 9
  mentions "$(cat text)" DDR5 '6000 MT/s' 64 12 V 768
  mentions "$(cat text)" md0 raid0 '512 KiB' nvme1n1 8
}

@test "a SUT file applies to a run or a stored result alike, and its text stays text" {
  sut=$FIXTURES/sut-format-1.xml
  measure run "${SMALL[@]}" --sut "$sut" -s r m
  jq 'del(.sut)' results/r/result.json >bare.json
  for format in html xml; do
    aiload report results/r --format $format | cmp - results/r/disclosure.$format
  done
  aiload report bare.json --sut "$sut" >text
  grep -q 'Exémple & Co R1 <script>' text
  grep -qx 'Each drive has power-loss protection.' text
  grep -qE '^Power limit +300 W' text
  grep -qE '^SMT ' text
  xmllint --noout --schema "$TOP/reports/disclosure.xsd" results/r/disclosure.xml
  [ "$(xmllint --xpath 'string(//field[@label="Vendor"])' results/r/disclosure.xml)" = 'Exémple & Co' ]
  run ! grep -E '<script|<link|<img|src=|href=|url\(|@import' results/r/disclosure.html
  [ "$(grep -o '<figure' results/r/disclosure.html | wc -l)" = 4 ]
}

@test "the template is valid, and check lists what is still empty" {
  aiload inventory --template m >sut.xml
  xmllint --noout --schema "$TOP/reports/sut.xsd" sut.xml
  sed -i 's|<tested-by></tested-by>|<Tested-By>Lab</Tested-By>|' sut.xml
  run aiload check "$STORED" --sut sut.xml
  [ "$status" = 3 ]
  contains "$output" "<stable-storage>"
  lacks "$output" "<tested-by>"
  mentions "$output" 1 5.00 25.00
  measure check "$STORED" --sut sut.xml --json >check.json
  holds check.json '[.rules[] | select(.rule == "io").met] == [false]'
  holds check.json '.points[0] | .valid and (.margins | [.["overall-rate", "stream-rate", "balance"]] == [5, 25, 5])'
  jq '.io = "buffered" | .settings += {warmup_s: 300, runtime_s: 300} | .workload.dataset_bytes_per_job = .workload.full_dataset_bytes_per_job
    | .points = [range(1; 11) as $n | .points[0] | .load = 5 * $n]' "$STORED/result.json" >full.json
  aiload check full.json --json >check.json
  holds check.json '.conforming and (.rules | length) == 8'
}

@test "a wrong SUT file is refused before the run, and no entity is loaded" {
  printf '<sut>\n<tester>x</tester></sut>' >typo.xml
  echo secret >secret
  echo '<!DOCTYPE sut [<!ENTITY e SYSTEM "secret">]><sut><vendor>&e;</vendor></sut>' >entity.xml
  echo '<sut format="2"/>' >newer.xml
  refused bad-xml typo.xml:2 tester -- run "${SMALL[@]}" --sut typo.xml m
  refused bad-xml DOCTYPE -- report "$STORED" --sut entity.xml
  refused bad-xml DOCTYPE -- import entity.xml
  refused newer-format newer.xml 2 -- report "$STORED" --sut newer.xml
  [ ! -e results ]
}

@test "a result of format 1 opens whole" {
  for format in text html csv xml; do
    contains "$(aiload report "$STORED" --format $format)" "$NOTICE"
  done
  # Sentences and warnings are worked out afresh, by today's rules.
  counted='del(.warning_codes, .warnings) | .deviations |= length'
  diff <(aiload report "$STORED" --json | jq -S "$counted") <(jq -S "$counted" "$STORED/result.json")
  [ "$(aiload report "$STORED" --json | jq -c '[.warning_codes, (.warnings | length)]')" = '[["not-preconditioned","unsteady"],2]' ]
  aiload report "$STORED" | grep -qE "^ +3 +$(printf %.3f "$(jq .points[2].latency_ms.mean "$STORED/result.json")") "
}

@test "threads: a vendor's sfs_rc runs, with its monitor, and its secrets stay out" {
  printf '#!/bin/sh\necho "$AILOAD_POINT $AILOAD_LOAD $# $1"\ntrap "echo stopped; exit" TERM\nsleep 300 &\necho $! >>pids\nwait\n' >'my monitor'
  chmod +x 'my monitor'
  mkdir conf
  printf '%s %s\r\n' localhost "$WORK/m" "$(hostname)" "$WORK/m" >conf/clients
  printf '%s\r\n' $'\xef\xbb\xbf# caf\xe9' "BENCHMARK=$FIXTURES/all-kinds.xml" LOAD=2 'INCR_LOAD = 3' NUM_RUNS=2 CLIENT_MOUNTPOINTS=clients WARMUP_TIME=0 \
    RUNTIME=1 USER=admin PASSWORD=hunter2 NETMIST_LOGS= 'PRIME_MON_SCRIPT=./my monitor' 'PRIME_MON_ARGS="a $(b); c" d' >conf/sfs_rc
  measure run -r conf/sfs_rc -s r >out 2>log
  holds r '[.points[].load] == [2, 5]'
  logged USER PASSWORD NETMIST_LOGS
  [ "$(grep -c NETMIST_LOGS log)" = 1 ]
  run ! grep -r hunter2 results out log
  [ "$(cat results/r/monitor-2.log)" = $'2 5 2 a $(b); c\nstopped' ]
  run ! grep -qs '^State:.*sleeping' "/proc/$(tail -1 pids)/status"
  echo PRIME_MON_SCRIPT=/no/such >>conf/sfs_rc
  refused missing-program PRIME_MON_SCRIPT /no/such -- run -r conf/sfs_rc
}

@test "sfssum files have their layout, and import back" {
  measure run --dataset-per-job 64M --load "1 2" --warmup 0 --runtime 1 -s r m
  read -ra row < <(tail -1 results/sfssum_r.txt)
  [ "$(printf '%10d %12.2f %12.3f %11.3f %12.3f %12.3f %12.3f %5d %4d %5d %10d %12d %12d %12d %12d %10s' "${row[@]:0:16}")" = "$(tail -1 results/sfssum_r.txt | sed 's/ INVALID_RUN//')" ]
  [ "${row[*]:0:2} ${row[*]:7:3} ${row[15]}" = "2 870.00 1 1 34 AI_IMAGE" ]
  [ "$(xmllint --xpath 'string(/summary[@id="r"]/run[2]/metric[@name="achieved rate"])' results/sfssum_r.xml)" = "${row[2]}" ]
  for file in results/sfssum_r.{txt,xml}; do
    aiload import "$file" >back.json
    holds back.json ".points[1] | .ops_per_s == ${row[2]} and .latency_ms.mean == ${row[3]} and .latency_ms.p99 == null
      and (.bytes_per_s - $(jq .points[1].bytes_per_s results/r/result.json) | fabs) < 2"
  done
  sed -i 's/ INVALID_RUN//; $s/$/ INVALID_RUN/' results/sfssum_r.txt
  aiload import results/sfssum_r.txt >back.json
  holds back.json '.score.load == 1 and .kind == "import" and .workload.metric == "AI_Jobs"'
}

imports_to() { # FILE SCORE TIME
  aiload import "$1" >imported.json
  holds imported.json ".score.load == $2 and (.score.overall_response_time_ms * 100 | round) == ($3 * 100 | round)"
}

@test "published tables import to their published score and time" {
  imports_to "$PUBLISHED/qumulo-704.tsv" 704 0.84
  imports_to "$PUBLISHED/ibm-240.tsv" 240 1.32
  imports_to "$PUBLISHED/supermicro-75.txt" 75 0.24
  aiload report imported.json >own.txt
  imports_to own.txt 75 0.24
}

@test "a table gives the same result however it was saved" {
  table=$PUBLISHED/ibm-240.tsv
  aiload import "$table" | jq .points >expected
  holds expected 'length == 10'
  while read -r edit; do
    sed -E "$edit" "$table" >variant
    aiload import variant | jq .points | cmp - expected || { echo "after: $edit" && false; }
  done <<'END'
s/\t/,/g
s/\t/   /g
s/\t/;/g; s/\./,/g; s/$/;;\r/
s/\t/ /g; s/\./,/g
s/([0-9])([0-9]{3})\t([0-9]+)$/\1,\2\t\3/; s/[^\t]+/"&"/g; s/\t/,/g
s/\./,/g; s/([0-9])([0-9]{3})\t([0-9]+)$/\1.\2\t\3/
1s/^/\xef\xbb\xbf2024 results\n\n/; s/$/\n/; s/.*/\U&/
s/^([^\t]*)\t([^\t]*)\t([^\t]*)/\1\t\3\t\2/
/^[#B]/d
s/0.310/3.10E-01/; s/$/\tchecked/
END
}

@test "what is ambiguous in a table is refused by line" {
  printf 'title\n5;1,277;2,175;489\n' >marks
  sed '6s/0.030/n.a./' "$PUBLISHED/ibm-240.tsv" >gap
  sed '$s/\t[0-9]*$//' "$PUBLISHED/ibm-240.tsv" >short
  cat "$PUBLISHED/ibm-240.tsv" "$PUBLISHED/qumulo-704.tsv" >two
  sed 's/msec/usec/' "$PUBLISHED/ibm-240.tsv" >unit
  refused ambiguous-number marks:2 1,277 -- import marks
  refused bad-table gap:6 -- import gap
  refused bad-table short:13 -- import short
  refused loads-must-rise two:17 64 -- import two
  refused bad-table unit:3 usec -- import unit
  refused bad-table LICENSE 0 -- import "$TOP/LICENSE"
}

@test "a header is understood whole, or refused" {
  table() { printf '%b\n' "$@" >t; }
  for header in 'Jobs,Ops/Sec,MB/Sec,Response time (ms)' '# Load,Ops/Sec,Throughput,Latency' 'Number of jobs\nOps/Sec\nMB/Sec\nLatency'; do
    table "$header" 5,2175,489,0.5 10,4350,978,0.6
    imports_to t 10 0.55
  done
  for header in 'Load,Latency (s),Ops/Sec,MB/Sec' 'Load,Latency [μs],Ops/Sec,MB/Sec' 'Load,Latency,kOps/Sec,MB/Sec' 'Load,Ops/Sec,Speed,Latency'; do
    table "$header" 5,0.5,2175,489
    refused bad-table t:1 Ops/Sec -- import t
  done
  table Load,Latency,Ops/Sec,MB/Sec,Valid 5,0.5,2175,489,TRUE 10,0.6,4350,978,FALSE
  imports_to t 5 0.5
  table Load,Latency,Ops/Sec,MB/Sec,Invalid 5,0.5,2175,489,no 10,0.6,4350,978,yes
  imports_to t 5 0.5
  table 5,0.5,2175,489,no
  refused bad-table t:1 no INVALID -- import t
  aiload report "$STORED" >own.txt
  imports_to own.txt 3 "$(jq .score.overall_response_time_ms "$STORED/result.json")"
}
