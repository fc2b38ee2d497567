#!/usr/bin/env bats
# A file of the wrong kind is named for what it is, and a mistake in a file is put in aiload's own words.
load common

RESULT=$FIXTURES/format-1

@test "a fio job is named wherever it is given, with the command that records it" {
  printf '; by a customer\r\n[global]\r\nioengine=libaio\r\n\r\n[a]\r\nrw=read\r\n' >cust.fio
  command='aiload record --root DIR --output cust.xml -- fio cust.fio'
  refused bad-xml "$command" -- plan --workload cust.fio m
  refused bad-xml "$command" -- report "$RESULT" --sut cust.fio
  refused bad-rc-line "$command" -- plan -r cust.fio m
  refused bad-json "$command" -- report cust.fio
  refused bad-table "$command" -- import cust.fio
  refused bad-trace "$command" -- fit --root m cust.fio
  refused bad-diagram "$command" -- report "$RESULT" --diagram cust.fio
  cp cust.fio 'my job.xml'
  refused bad-xml "'my job-workload.xml'" "'my job.xml'" -- plan --workload 'my job.xml' m
}

@test "other programs' files are named" {
  printf '# DLIO\nmodel: unet3d\n\nworkflow:\n  train: True\n' >config
  echo '<!DOCTYPE html><html><body><br></body></html>' >page
  gzip -c "$FIXTURES/reader.xml" >packed
  refused bad-workload config record_length_bytes -- plan --workload config m
  refused bad-rc-line config YAML -- plan -r config m
  refused bad-json page HTML -- report page
  refused bad-xml packed compressed -- plan --workload packed m
  refused bad-xml strace 'aiload fit' -- plan --workload "$FIXTURES/loader.strace" m
  refused bad-xml fio 'aiload fit' -- plan --workload "$FIXTURES/database.iolog" m
  refused not-text binary -- plan -r /bin/true m
  refused unreadable m folder -- plan --workload ./m m
  refused unreadable m folder result.json -- report m
}

@test "aiload's own files are sent to the option or command that takes them" {
  mkdir s
  cp "$RESULT/sweep.json" s
  refused unreadable result 'aiload report' -- plan --workload "$RESULT" m
  refused bad-xml result 'aiload report' -- plan --workload "$RESULT/result.json" m
  refused bad-xml sweep 'aiload report' -- plan --workload s/sweep.json m
  refused unreadable sweep 'aiload report' -- check s
  refused bad-json --workload -- report "$FIXTURES/reader.xml"
  refused bad-xml --workload -- report "$RESULT" --sut "$FIXTURES/reader.xml"
  refused bad-xml --sut -- plan --workload "$FIXTURES/sut-format-1.xml" m
  refused bad-xml -r -- plan --workload "$TOP/config/examples/small.rc" m
}

@test "a file of the right kind keeps the line of its mistake" {
  printf 'LOAD=1\nnote: two\nother: three\n' >rc
  refused bad-rc-line rc:2 -- plan -r rc m
  printf '<workload name="W">\n<limit/></workload>' | iconv -t UTF-16 >wide.xml
  refused bad-xml wide.xml:2 '<limits>' -- plan --workload wide.xml m
}

@test "a mistake in XML is put in plain words, with the nearest known name" {
  mistake() { # INSIDE-THE-COMPONENT VALUE...
    printf '<workload name="W"><component name="C" instances="1" ops-per-second="1">\n%s</component></workload>' "$1" >w.xml
    refused bad-xml "${@:2}" -- plan --workload w.xml m
  }
  files='<files directories="1" per-directory="1" size="1M"/>'
  op='<op kind="stat" percent="100"/>'
  mistake "$files<op kind='stat' precent='100'/>" w.xml:2 '<op>' precent percent
  mistake "$files<ops/>" w.xml:2 '<ops>' '<op>'
  mistake "$files<op kind='stat'/>" w.xml:2 '<op>' percent
  mistake "$files" w.xml:1 '<component>' '<op>'
  mistake "$op" '<component>' '<files>'
  mistake "$op$files" w.xml:2 '<files>' '<op>'
  mistake "$files$files$op" w.xml:2 '<files>' '<component>'
  mistake "$files<op kind=stat/>" w.xml:2 'size="4K"'
  mistake "$files<op>" w.xml:2 '</op>'
  echo '<sut complete="maybe"/>' >sut.xml
  refused bad-xml '<sut>' complete maybe 'yes or no' -- report "$RESULT" --sut sut.xml
  echo '<system/>' >sut.xml
  refused bad-xml '<system>' '<sut>' -- report "$RESULT" --sut sut.xml
}
