#!/usr/bin/env bats
# shellcheck disable=SC2016 # the dollars are for jq
# What makes a disclosure fit to send: the template, its check, diagrams, and a published result beside it.
load common

PUBLISHED=$FIXTURES/published

# r.json is a result of the made-up server, and sut.xml the template for it.
server_result() {
  "$TOP/tests/support/nine-drive-server" root
  aiload inventory --sysroot root --json /mnt/test >host.json
  jq --slurpfile host host.json '.host = $host[0]' "$FIXTURES/format-1/result.json" >r.json
  aiload inventory --sysroot root --template /mnt/test >sut.xml
}

contradictions_after() { # SED-EDIT
  sed -E "$1" sut.xml >edited.xml
  ! cmp -s sut.xml edited.xml || { echo "$1 changes nothing" >&2 && return 1; }
  measure check r.json --sut edited.xml --json | jq -r '[.contradictions[] | .stated] | join("|")'
}

@test "the template holds the rows that the disclosure prints, and changes nothing as it is" {
  server_result
  xmllint --noout --schema "$TOP/reports/sut.xsd" sut.xml
  value() { xmllint --xpath "string($1)" sut.xml; }
  [ "$(value '//software/item[@type="Operating system"]/@name')" = 'Ubuntu 24.04.1 LTS' ]
  [ "$(value //processors/item)" = 'AMD EPYC 9355P 32-Core Processor' ]
  [ "$(value '//storage/item[@protection="raid0"]/@qty')" = 9 ]
  [ "$(value '//software-tuning/item[@name="vm.swappiness"]/@value')" = 10 ]
  diff <(aiload report r.json | tail -n +3) <(aiload report r.json --sut sut.xml | tail -n +3)

  sed -i '/name="Clock source"/d; s/vendor="unknown"/vendor="Acme"/' sut.xml
  aiload report r.json --sut sut.xml >text
  mentions "$(cat text)" Acme 'Example NVMe'
  lacks "$(cat text)" 'Clock source'
}

@test "what is taken out of a template stays out, and what it could not know is filled in" {
  server_result
  sed -i '/<other-notes>/,/<\/other-notes>/d; s,>Kernel command line[^<]*<,><,' sut.xml
  jq '.host.mounts[0].provisioned = $receipt[0]' --slurpfile receipt "$FIXTURES/format-1/provision.json" r.json >later.json
  aiload report later.json --sut sut.xml >text
  run ! grep -E 'spectre|BOOT_IMAGE' text
  mentions "$(cat text)" 'mkfs.xfs /dev/loop0'
}

flagged_after() { # JQ-EDIT
  jq "$1" r.json >later.json
  measure check later.json --sut sut.xml --json | jq -r '[.contradictions[].element] | unique | join(" ")'
}

@test "a template that is older than a change to the machine is flagged wherever it shows" {
  server_result
  while IFS='|' read -r edit elements; do
    [ "$(flagged_after "$edit")" = "$elements" ] || { echo "after $edit: $(flagged_after "$edit")" && false; }
  done <<'END'
.host.mounts[0].options += ",nobarrier"|software-tuning storage-notes
.host.mounts[0].type = "ext4"|dataflow
.host.mounts[0] += {path: "/data", mount_point: "/data"}|dataflow software-tuning storage-notes
.host.memory.total_bytes /= 2|bill-of-materials configuration-notes memory-notes
del(.host.memory.dimms[0])|memory
.host.mounts[0].devices[0].members[].firmware = "FW13"|bill-of-materials storage
.host.kernel.command_line += " mitigations=off"|software-tuning-notes
.host.system.model = "R2"|product
.host.memory.dimms = null|
.host.kernel.command_line = null|
END
}

@test "what a SUT file says of an NFS server is not held against the client" {
  server_result
  jq '.host.mounts[0] += {type: "nfs4", source: "filer:/x", devices: [], options: "rw,relatime,vers=4.2,soft,proto=tcp"}' r.json >nfs.json
  stated() {
    echo "<sut>$1</sut>" >typed.xml
    measure check nfs.json --sut typed.xml --json | jq -r '[.contradictions[].stated] | join(" ")'
  }
  [ "$(stated '<software-tuning><item name="Server mount options" value="noatime"/><item name="sync" value="on">Export option</item>
    <item name="vm.swappiness" value="1">On the storage server</item></software-tuning><software><item type="OS" name="FilerOS 9"/></software>
    <storage-notes>The NFS server mounts its XFS with noatime.</storage-notes>')" = '' ]
  for option in rdma hard nconnect=8 vers=3 actimeo=600; do
    [ "$(stated "<software-tuning><item name='Client mount options' value='$option'/></software-tuning>")" = $option ]
  done
}

@test "a finished run takes a corrected SUT file and tags, and is otherwise as it was" {
  measure run "${SMALL[@]}" --runtime 0.2 --tag rig=a -s r m
  before=$(jq 'del(.tags, .settings.tags)' results/r/result.json)
  echo '<sut><vendor>Acme</vendor></sut>' >sut.xml
  measure run --resume results/r --tag rig=b --sut sut.xml
  [ "$(jq 'del(.tags, .settings.tags, .sut)' results/r/result.json)" = "$before" ]
  grep -q Acme results/r/disclosure.html
  measure run --resume results/r --num-runs 2
  holds r '.tags == {rig: "b"} and .sut.vendor == "Acme"'
  echo '<sut><vendor>R&D</vendor></sut>' >sut.xml
  refused bad-xml '&amp;' -- run --resume results/r --sut sut.xml
}

@test "this machine's template contradicts nothing in a run on it" {
  aiload inventory --template m >sut.xml
  measure run "${SMALL[@]}" --sut sut.xml -s r m
  measure check results/r --json >check.json
  holds check.json '.contradictions == []'

  sed -i -E 's/(name="vm.swappiness" value=")[0-9]+/\1199/' sut.xml
  measure run "${SMALL[@]}" --sut sut.xml -s wrong m 2>log
  mentions "$(sed "/$MEASURING/q" log)" vm.swappiness 199 "$(cat /proc/sys/vm/swappiness)"
}

@test "a row that contradicts the run is flagged by check and in the report" {
  server_result
  while IFS='|' read -r edit stated; do
    [ "$(contradictions_after "$edit")" = "$stated" ] || { echo "after: $edit" && false; }
  done <<'END'
s/value="rw,noatime,/value="rw,relatime,/|relatime
s/(name="vm.dirty_ratio" value=")20/\140/|40
s/name="vm.swappiness" value="10"/name="Swappiness" value="1"/|1
s/(name="SMT" value=")on/\1Disabled/|Disabled
s/(name="Read-ahead" value=")9216/\1128/|128 KiB
s/name="Ubuntu 24.04.1 LTS"/name="Ubuntu 22.04"/|Ubuntu 22.04
s/Linux 6.8.0/Linux 6.80.0/|Linux 6.80.0-45-generic
s/(protection="raid0" stable="unknown" qty=")9/\18/|8
s/protection="raid0"/protection="RAID 5"/|RAID 5
s/instances="12"/instances="6"/|384 GiB
s/qty="1" type="CPU"/qty="2" type="CPU"/|2
s/name="Ubuntu 24.04.1 LTS"/name="Red Hat Enterprise Linux"/|Red Hat Enterprise Linux
s/>AMD EPYC 9355P 32-Core Processor</>Intel Xeon</|Intel Xeon
s/value="rw,noatime,/value="rw,dax=always,noatime,/|dax=always
s,(<other-solution-notes>),\1XFS was mounted with discard=async and nobarrier.,|nobarrier
s/name="vm.swappiness" value="10"/name="sysctl vm.swappiness" value="10 (was 60)"/|
s/(name="SMT" value=")on/\1Enabled/|
s/(name="Read-ahead" value=")9216 KiB/\19M/|
s/value="rw,noatime,[^"]*"/value="noatime, nodiratime"/|
s/name="Ubuntu 24.04.1 LTS"/name="Ubuntu Server 24.04"/|
s/protection="raid0"/protection="RAID-0"/|
s,(<other-solution-notes>),\1It was not mounted relatime. The mount doesn't use relatime.,|
s,(</software-tuning-notes>), We turned the IOMMU to passthrough.\1,|
s,(</hardware-tuning>),<item name="Read-ahead" value="Off">RAID controller</item>\1,|
s,(</software>),<item type="OS" name="DriveOS 2.1"/>\1,|
s,(</processors>),<item qty="9" type="CPU">Cortex R5</item>\1,|
s,(ran on server) ,\1\n      ,|
END
  sed -E 's/(name="vm.dirty_ratio" value=")20/\140/' sut.xml >edited.xml
  values=('<software-tuning>' vm.dirty_ratio 40 20)
  aiload report r.json --sut edited.xml --json >report.json
  warns report.json sut-contradiction "${values[@]}"
  mentions "$(measure check r.json --sut edited.xml)" "${values[@]}"
  mentions "$(aiload report r.json --sut edited.xml)" "${values[@]}"
  aiload report r.json --sut edited.xml --format html >page
  [ "$(xmllint --html --xpath 'string(//tr[@class="warning"][td="vm.dirty_ratio"]/td[2])' page 2>/dev/null)" = 40 ]
}

draw() {
  cp "$TOP/docs/disclosure.png" rack.png
  printf '\xff\xd8\xff\xe0\0\x10JFIF\0\xff\xd9' >photo.JPG
  echo '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"><script>alert(2)</script></svg>' >plan.svg
}

image() { xmllint --html --xpath "string((//img)[$1]/@src)" page 2>/dev/null; }

@test "a diagram is embedded as an image, whole" {
  draw
  number=0
  aiload report "$FIXTURES/format-1" --format html --diagram rack.png --diagram photo.JPG --diagram plan.svg >page
  for file in png:rack.png jpeg:photo.JPG svg+xml:plan.svg; do
    number=$((number + 1))
    [ "$(image $number)" = "data:image/${file%:*};base64,$(base64 -w0 "${file#*:}")" ]
  done
  run ! grep -E '<script|alert' page
  contains "$(aiload report "$FIXTURES/format-1" --diagram plan.svg)" plan.svg
}

@test "a SUT file's diagram is found beside it, and stays with the result" {
  mkdir vendor
  (cd vendor && draw)
  echo '<sut><diagrams><item file="plan.svg">Rack &lt;b&gt;A</item></diagrams></sut>' >vendor/sut.xml
  measure run "${SMALL[@]}" --sut vendor/sut.xml -s r m
  expected=$(base64 -w0 vendor/plan.svg)
  rm -r vendor
  aiload report results/r --format html >page
  [ "$(image 1)" = "data:image/svg+xml;base64,$expected" ]
  grep -q 'Rack &lt;b&gt;A' page
  xmllint --noout --schema "$TOP/reports/disclosure.xsd" results/r/disclosure.xml
  # A result that was edited cannot make the page load anything.
  jq '.sut.diagrams[0]["media-type"] = "text/html"' results/r/result.json >edited.json
  lacks "$(aiload report edited.json --format html)" '<img'
}

@test "what is no diagram is refused before the run" {
  draw
  head -c 2000 rack.png >cut.png
  echo '<html><script/></html>' >page.svg
  truncate -s 5M huge.png
  for file in cut.png page.svg; do
    refused bad-diagram $file -- report "$FIXTURES/format-1" --diagram $file
  done
  refused too-large huge.png '4 MiB' -- report "$FIXTURES/format-1" --diagram huge.png
  echo '<sut><diagrams><item file="gone.png"/></diagrams></sut>' >sut.xml
  refused unreadable gone.png -- run "${SMALL[@]}" --sut sut.xml m
  [ ! -e results ]
}

@test "the appendix can be left out, and takes no warning or deviation with it" {
  aiload report "$FIXTURES/golden/troubled.json" --format xml >whole.xml
  appendix=$(title_of appendix whole.xml)
  for format in text html xml; do
    aiload report "$FIXTURES/golden/troubled.json" --format $format >whole
    aiload report "$FIXTURES/golden/troubled.json" --format $format --no-appendix >short
    grep -qF "$appendix" whole
    run ! grep -qF "$appendix" short
    mentions "$(cat short)" "$(title_of other-report-notes whole.xml)"
  done
  # Only a run of the built-in workload lists its deviations.
  jq '.workload.built_in = true' "$FIXTURES/golden/troubled.json" >rehearsal.json
  aiload report rehearsal.json --no-appendix >short
  aiload report rehearsal.json --json | jq -r '.warnings[], .deviations[]' | while read -r line; do
    contains "$(cat short)" "$line"
  done
}

@test "a custom workload is described, and a built-in one is not" {
  write_workload own.xml 3 20 '<op kind="read" percent="75" size="64K"/><op kind="write" percent="25" size="4K" sync="each"/>'
  measure run --workload own.xml --warmup 0 --runtime 0.3 -s r m
  aiload report results/r --no-appendix >text
  mentions "$(cat text)" "$(title_of workload results/r/disclosure.xml)"
  mentions "$(cat text)" C 3 20 1 '8 MiB' '75% read' '64 KiB' '25% write' '4 KiB' each
  mentions "$(cat text)" 3 60 '2.949 MB/s' '0.06144 MB/s'
  measure run --dataset-per-job 64M --warmup 0 --runtime 0.1 -s main m
  run ! title_of workload results/main/disclosure.xml
}

rehearsal() { # LOAD...
  aiload import "$PUBLISHED/supermicro-75.txt" >target.json
  jq --argjson loads "[$(IFS=, && echo "$*")]" '.workload.name = "AI_IMAGE" | .workload.metric = "AI_Jobs" | .label = "ours"
    | .points = [$loads[] as $load | .points[0] | .load = $load | .latency_ms.mean = 0.554]' "$FIXTURES/format-1/result.json" >ours.json
}

@test "a published result keeps its name, score and response time beside a rehearsal" {
  rehearsal 5 10 12
  aiload compare target.json ours.json >text
  mentions "$(cat text)" 'Super Micro Computer AS-1115CS-TNR' 75 0.24 15 5
  mentions "$(cat text)" '5, 10' AI_Jobs
  mentions "$(cat text)" 5 0.277 0.554 +100.0%
  lacks "$(cat text)" 75+
  aiload compare target.json ours.json --json >c.json
  holds c.json '.shared_loads == [5, 10] and (.variants[0] | .published and .system_unknown) and .variants[1].verdict == "unknown"'

  aiload import "$PUBLISHED/qumulo-704.tsv" >other.json
  mentions "$(aiload compare target.json other.json ours.json)" '5, 10' AI_Jobs
  rehearsal 40 80
  aiload compare target.json ours.json --json >c.json
  holds c.json '.variants[1] | .verdict == "unknown" and .decided_by == "published" and .at_least'
  mentions "$(jq -r '.variants[1].sentence' c.json)" ours 80 75 'Super Micro'

  rehearsal 1 2
  aiload compare ours.json target.json --json >c.json
  holds c.json '.shared_loads == []'
}

@test "check does not call a published workload foreign" {
  rehearsal 5
  measure check target.json --json >check.json
  holds check.json '[.rules[] | select(.rule == "workload") | .met] == [true]'
  aiload report target.json --format xml >target.xml
  run ! title_of workload target.xml
}

@test "a typed table can name its maker, and a page that lost rows is refused" {
  { printf '# Vendor: Acme\n# product: Box 2\n# ORT: 1,5\n' && cat "$PUBLISHED/ibm-240.tsv"; } >typed
  aiload import typed >typed.json
  holds typed.json '.published == {vendor: "Acme", product: "Box 2", score: 240, overall_response_time_ms: 1.5}'
  sed 's/^AS-1115CS-TNR\t/Spectrum 9\n/' "$PUBLISHED/supermicro-75.txt" >pasted
  aiload import pasted >pasted.json
  holds pasted.json '.published.product == "Spectrum 9"'
  aiload report "$FIXTURES/format-1" | grep -m 1 -A 3 '^Business' >own
  aiload import own >own.json
  holds own.json '(has("published") | not) and .score.at_least'
  sed '/^7[05]\t/d' "$PUBLISHED/supermicro-75.txt" >partial
  refused bad-table 75 65 -- import partial
}
