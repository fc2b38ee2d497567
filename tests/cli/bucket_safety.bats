#!/usr/bin/env bats
# On a bucket, aiload harms nobody's objects, leaves nothing behind and gives no key away.
# shellcheck disable=SC2030,SC2031 # each test has its own environment
load common
load bucket

RUN=(run --workload w.xml "${BRIEF[@]}")
CHECKPOINTS=(run --workload CHECKPOINT --checkpoint 20M --load 1 --runtime 4)

# Ctrl-C, which a background program would not hear.
start_hearing() {
  env --default-signal=INT "$AILOAD" "$@" >out 2>log 3>&- &
  PID=$!
}

@test "it writes only under PREFIX/aiload-data, never touches the bucket itself, and clean leaves all as it was" {
  serve
  for key in try/notes.txt try2/aiload-data/.aiload try/aiload-data2/x try/aiload-data.bak aiload-data/.aiload try; do as_other put $key; done
  as_other upload try/their-upload
  state >before
  write_objects w.xml 40 "<op kind='read-file' percent='40'/><op kind='create' percent='40' size='5000'/><op kind='unlink' percent='20'/>"
  measure "${RUN[@]}" --load 2 -s r "$B"
  measure "${CHECKPOINTS[@]}" "$B"
  bucket_holds '(.objects | map(select(.key | test("^try/aiload-data/OBJECTS.*dat$"))) | length) == 24
    and any(.objects[]; .key == "try/aiload-data/.aiload") and all(.objects[]; .key | test("scratch|lease") | not)'
  # A server that lists more than was asked for must not widen what is removed.
  inject s 'set ignore-prefix'
  aiload clean --json "$B"/ >cleaned
  holds cleaned '(.removed | length) == 2 and .left == [] and (.removed[] | select(.name | test("OBJECTS")) | .files == 24 and .bytes == 983040)'
  state | diff before -
  log_holds 'all(.[]; .method == "GET" or (.key | startswith("try/aiload-data/")) or (.key == "" and .method == "POST" and .query == {delete: ""}))'

  : >s.log
  aiload clean "$B"
  aiload plan --workload w.xml "$B"
  log_holds 'length > 0 and all(.[]; .method == "GET")'
}

@test "objects of others inside aiload-data stay and are named, and a foreign aiload-data is refused" {
  serve
  write_reads
  measure "${RUN[@]}" "$B"
  set=$(state | jq -r 'first(.objects[].key | select(test("manifest"))) | sub("/manifest.json"; "")')
  foreign=("$set/notes" "$set/job-0/C-0/dir-0/file-7.dat" "$set/job-0/C-0/dir-2/file-12.dat" "$set/job-0/C-0/dir-0/file-01.dat"
    "$set/job-0/C-0//dir-0/file-1.dat" "$set/scratch/job-0/mine.tmp" "$set/scratch/notes.upload" 'try/aiload-data/a b+c&<d>'$'\x01')
  for key in "${foreign[@]}"; do as_other put "$key"; done
  as_other upload "$set/job-0/theirs"
  measure "${RUN[@]}" "$B"
  aiload clean --json "$B" >cleaned
  holds cleaned '.removed[0].files == 12 and (.left | length) == 8 and any(.left[]; contains("/a b+c&<d>"))'
  bucket_holds '(.objects | length) == 9 and (.uploads | length) == 1'

  # Without its manifest, nothing in a set can be shown to be aiload's.
  state >before
  refused unusable-set manifest.json -- "${RUN[@]}" "$B"
  as_other put other/aiload-data/photos/1.jpg
  refused foreign-files s3://bench/other/aiload-data -- "${RUN[@]}" s3://bench/other
  refused foreign-files -- clean s3://bench/other
  as_other delete other/aiload-data/photos/1.jpg
  state | diff before -
}

@test "a prefix may hold any text, or be empty, but none that a server could take for another place" {
  serve
  write_reads
  for prefix in '' 'a b+c/ü&<%2F>?#=' 'deep/er/still//'; do
    measure "${RUN[@]}" --verify "S3://bench/$prefix"
    state | jq -e --arg root "${prefix%//}" '(.objects | length) == 14 and all(.objects[].key; startswith($root + (if $root == "" then "" else "/" end) + "aiload-data/"))'
    aiload clean "s3://bench/$prefix"
    is_empty
  done
  : >s.log
  for location in bench/a/../b bench/a//b bench/./a 'bench/a\b' bench/a/aiload-data bench/$'a\nb' "bench/$(printf %0701d 0)" '' /x b ../x key:secret@host/bench; do
    refused bad-bucket -- clean "s3://$location"
    lacks "$output" secret
  done
  refused bad-bucket https -- "${RUN[@]}" https://example.invalid/bench
  refused mixed-stores sweep -- "${RUN[@]}" m "$B"
  [ ! -s s.log ]
}

@test "the uploads of a killed run are aborted by the next run or by clean, and nobody else's" {
  serve
  as_other upload try/theirs
  as_other upload try/aiload-data/theirs
  state >before
  for next in "${CHECKPOINTS[*]}" clean; do
    inject s 'PUT partNumber delay:3000' 'set exact-upload-prefix'
    start "${CHECKPOINTS[@]}" "$B"
    await sh -c "curl -s http://127.0.0.1:$S3_PORT/_/state | grep -q 'ckpt\"'"
    kill -9 "$PID"
    finish
    inject s 'set exact-upload-prefix'
    bucket_holds '(.uploads | length) == 3'
    # shellcheck disable=SC2086 # a command and its options
    measure $next $B
    bucket_holds '.uploads == ["try/aiload-data/theirs", "try/theirs"]'
  done
  state | diff before -
}

@test "Ctrl-C aborts the uploads under way, and the next run writes only the missing files" {
  serve
  write_training w.xml 3 65M
  inject s 'PUT file-2.dat?partNumber=9 delay:20000' 'set exact-upload-prefix'
  start_hearing "${RUN[@]}" "$B"
  await sh -c "[ \$(curl -s http://127.0.0.1:$S3_PORT/_/state | jq '[.objects[] | select(.size > 60e6)] | length') = 2 ]"
  await sh -c "curl -s http://127.0.0.1:$S3_PORT/_/state | jq -e '.uploads | length == 1'"
  kill -INT "$PID"
  finish
  [ "$status" = 130 ]
  bucket_holds '.uploads == [] and all(.objects[]; .key | test("scratch|lease") | not)'
  inject s
  measure "${RUN[@]}" --verify -s r "$B"
  holds r '.points[0] | .populating.bytes == 65 * 1048576 and .errors == 0 and .read_bytes > 0'
}

@test "Ctrl-C while an upload is being started leaves none" {
  serve
  inject s 'POST uploads delay:1500' 'set exact-upload-prefix'
  start_hearing "${CHECKPOINTS[@]}" "$B"
  await grep -q 'PUT.*ckpt.upload' s.log
  sleep 0.2
  kill -INT "$PID"
  finish
  sleep 2 # for a POST that it did not wait for
  aiload clean "$B"
  is_empty
}

@test "clean counts a killed run's checkpoint, and without the right to abort uploads still removes the files" {
  serve
  write_training w.xml 4 40K
  inject s 'PUT 2.ckpt?partNumber delay:20000'
  sed -i 's,</workload>,<checkpoint size="1M" every="1s" keep="2"/>&,' w.xml
  start run --workload w.xml --warmup 0 --runtime 30 "$B"
  await sh -c "curl -s http://127.0.0.1:$S3_PORT/_/state | grep -q '2.ckpt\"'"
  kill -9 "$PID"
  finish
  inject s 'GET uploads 403:AccessDenied'
  run -1 aiload clean "$B"
  mentions "$output" s3:ListBucketMultipartUploads
  bucket_holds 'all(.objects[]; .key | endswith(".dat") | not)'
  inject s
  aiload clean --json "$B" >cleaned
  holds cleaned '.removed[0].bytes == 1048576'
  is_empty
}

@test "threads: in a versioned bucket, old versions are removed while the point runs" {
  serve
  inject s 'set versioning' 'set quota 90000000'
  aiload "${CHECKPOINTS[@]}" --runtime 150 -s saves "$B"
  holds saves '.points[0] | .errors == 0 and .write_bytes > 90e6'
  aiload clean "$B"
  measure baseline --size 20M --streams 1 --warmup 0 --runtime 1.5 -s puts "$B"
  holds puts 'all(.tests[]; .errors == 0)'
  log_holds 'any(.[]; .method == "DELETE" and (.key | test("_scratch")) and (.query | has("versionId")))'
  aiload clean "$B"
  is_empty
}

@test "versions that cannot be listed, or whose set other tools deleted, are said to stay" {
  serve
  write_reads
  inject s 'set versioning'
  measure "${RUN[@]}" "$B"
  inject s 'set versioning' 'GET versions 501'
  mentions "$(aiload clean "$B" 2>&1)" '[versions-stay]'
  inject s 'set versioning'
  for key in $(state | jq -r '[.objects[].key] | unique[]'); do as_other delete "$key"; done
  mentions "$(aiload clean "$B" 2>&1)" '[versions-stay]' 'other tools'
}

@test "in a versioned bucket, its own versions are removed, or it says what stays" {
  serve
  inject s 'set versioning' 'set page 5'
  as_other put try/theirs
  as_other put try/theirs
  as_other delete try/theirs
  state >before
  write_objects w.xml 20 "<op kind='create' percent='50' size='5000'/><op kind='unlink' percent='50'/>"
  measure "${RUN[@]}" -s r "$B"
  holds r '.host.mounts[0].bucket.versioning == "enabled" and .points[0].requests.delete > 0'
  bucket_holds 'all(.objects[]; .key | test("scratch|lease") | not)'
  aiload clean "$B"
  state | diff before -

  measure "${RUN[@]}" "$B"
  inject s 'set versioning' 'POST delete deny-versions'
  run aiload clean "$B"
  [ "$status" = 0 ]
  mentions "$output" '[versions-stay]' 12 '480 KiB'
  inject s 'set versioning'
  measure "${RUN[@]}" "$B"
  inject s 'set versioning' 'GET versions 403' 'GET versioning 403'
  run aiload clean "$B"
  mentions "$output" '[versions-stay]'

  # Later, with keys that may, clean also finds what those two only hid.
  inject s 'set versioning'
  aiload clean "$B"
  state | diff before -
  # Keys that may not ask about versions still leave nothing where there are none.
  serve plain
  inject plain 'GET versions 403' 'GET versioning 403'
  measure "${RUN[@]}" "$B"
  lacks "$(aiload clean "$B" 2>&1)" '[versions-stay]'
  is_empty
}

@test "keys that the server would not delete fail clean by name, and the manifest stays for the next" {
  serve
  write_reads
  measure "${RUN[@]}" "$B"
  inject s 'POST delete deny-keys'
  run aiload clean "$B"
  [ "$status" = 1 ]
  mentions "$output" file-0.dat AccessDenied
  inject s
  aiload clean "$B"
  is_empty
  inject s 'POST delete deny-keys'
  run aiload "${CHECKPOINTS[@]}" --checkpoint 2M "$B"
  lacks "$output" '[scratch-stays]'
  write_objects w.xml 20 "<op kind='create' percent='100' size='5000'/>"
  run aiload "${RUN[@]}" "$B"
  mentions "$output" '[scratch-stays]' AccessDenied
}

@test "no key, token or signature reaches a result, a message, a command line or a monitor" {
  serve
  token=token-$(printf 'ab.%.0s' {1..40})
  export AWS_SESSION_TOKEN=$token
  # shellcheck disable=SC2016 # the monitor expands them
  printf '#!/bin/sh\nenv\ncat /proc/$PPID/cmdline\n' >monitor
  chmod +x monitor
  echo "PRIME_MON_SCRIPT=$PWD/monitor" >rc
  write_reads
  inject s "set token $token" 'GET file-1.dat echo:0' 'GET file-2.dat echo:130'
  run aiload "${RUN[@]}" -r rc -s r "$B"
  [ "$status" = 3 ]
  echo "$output" >said
  mentions "$output" Echo '(withheld)'
  grep -q AWS_ENDPOINT_URL results/r/monitor-1.log
  for from in 0 100 130; do
    inject s "set token $token" "GET list-type echo:$from"
    aiload "${RUN[@]}" "$B" >>said 2>&1 || true
  done
  inject s
  aiload "${RUN[@]}" "$B" >>said 2>&1 || true
  AWS_SESSION_TOKEN='' AWS_SECRET_ACCESS_KEY=wrong aiload "${RUN[@]}" "$B" >>said 2>&1 || true
  refused bad-endpoint -- "${RUN[@]}" --endpoint "http://$KEY_ID:$SECRET@127.0.0.1:$S3_PORT" "$B"
  echo "$output" >>said
  zstd -dq results/r/timeline.csv.zst
  run ! grep -rE "$KEY_ID|for.the.tests|token-ab|ab\.ab\.ab|[0-9a-f]{64}" said results
}

@test "threads: a second run or a clean is refused while the prefix is in use, but not one on another prefix" {
  serve
  write_reads
  start run --workload w.xml --warmup 0 --runtime 100 "$B"
  await logged "$MEASURING"
  refused in-use "$PID" -- "${RUN[@]}" "$B"
  refused in-use -- "${CHECKPOINTS[@]}" "$B"
  refused in-use -- clean "$B"
  measure "${RUN[@]}" s3://bench/try2
  bucket_holds '(.objects | map(select(.key | test("lease"))) | length) == 1'
  await sh -c "[ \$(grep -c '\"PUT\".*lease-[0-9]*-.*-$PID\"' s.log) -ge 2 ]"
  # A process of this host keeps its claim, however old that is.
  inject s 'set age 100'
  refused in-use -- clean "$B"
  kill -STOP "$PID"
  refused in-use -- clean "$B"
  inject s
  kill -9 "$PID"
  finish
  measure "${RUN[@]}" "$B"
  bucket_holds 'all(.objects[]; .key | test("lease") | not)'
}

@test "the claim of another host holds until it has not been renewed for a minute" {
  serve
  write_reads
  as_other put try/aiload-data/.lease-5-0000abcd-1
  inject s 'set age 30'
  refused in-use 'another host' -- "${RUN[@]}" "$B"
  inject s 'set age 70'
  measure "${RUN[@]}" "$B"
  aiload clean "$B"
  is_empty
}

@test "threads: a run whose claim another host has taken over ends, and what it wrote since can be cleaned" {
  serve
  write_training w.xml 20000 4K
  inject s 'PUT .dat delay:1000'
  start "${RUN[@]}" "$B"
  await grep -q 'PUT.*\.dat' s.log
  inject s 'PUT .dat delay:1000' 'PUT lease 403'
  for key in $(state | jq -r '.objects[].key | select(endswith(".dat") | not)'); do as_other delete "$key"; done
  finish
  [ "$status" = 1 ]
  logged 'taken over'
  inject s
  sleep 3 # for the PUTs that it gave up on
  aiload clean "$B"
  is_empty
}

@test "of runs that start together, at most one goes ahead" {
  serve
  write_reads
  inject s 'PUT lease delay:500'
  pids=()
  for name in a b c; do
    aiload run --workload w.xml --warmup 0 --runtime 5 -s $name "$B" >$name.out 2>&1 3>&- &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid" || true; done
  [ "$(cat ./?.out | grep -cF '[in-use]')" -ge 2 ]
}

@test "there is no default endpoint, no key is fetched, and no redirect is followed" {
  serve elsewhere
  elsewhere=$AWS_ENDPOINT_URL
  serve
  write_reads
  inject s "GET list-type redirect:$elsewhere"
  refused redirected 307 -- "${RUN[@]}" "$B"
  inject s "GET .dat redirect:$elsewhere"
  run aiload "${RUN[@]}" -s r "$B"
  [ "$status" = 3 ]
  holds r '.points[0] | .errors > 0 and .op_count == 0'
  unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
  AWS_EC2_METADATA_SERVICE_ENDPOINT=$elsewhere AWS_CONTAINER_CREDENTIALS_FULL_URI=$elsewhere refused no-keys AWS_ACCESS_KEY_ID -- "${RUN[@]}" "$B"
  [ ! -s elsewhere.log ]
  unset AWS_ENDPOINT_URL
  refused no-endpoint --endpoint -- "${RUN[@]}" "$B"
}
