#!/usr/bin/env bats
# What aiload says of a bucket that it cannot use, and how it meets a server's faults.
# shellcheck disable=SC2030,SC2031 # each test has its own environment
load common
load bucket

RUN=(run --workload w.xml "${BRIEF[@]}")
CHECKPOINTS=(run --workload CHECKPOINT --checkpoint 20M --load 1 --runtime 4)

# The limit is far above the 8 s that a silent server takes, and far below a wait for minutes.
refused_soon() {
  local began=$SECONDS
  refused "$@"
  [ $((SECONDS - began)) -lt 30 ]
}

first_error() { jq -r '.points[0].failed_rules[] | select(.rule == "errors") | .detail' "results/$1/result.json"; }

@test "wrong keys, a missing bucket, a wrong region, a skewed clock and a denial are each named" {
  serve
  write_reads
  AWS_ACCESS_KEY_ID=other refused_soon bad-keys AWS_ACCESS_KEY_ID -- "${RUN[@]}" "$B"
  AWS_SECRET_ACCESS_KEY=other refused_soon bad-keys AWS_SECRET_ACCESS_KEY -- baseline "$B"
  AWS_SESSION_TOKEN=old refused_soon bad-keys AWS_SESSION_TOKEN -- clean "$B"
  AWS_ACCESS_KEY_ID=$'key\r\nX: y' refused bad-keys -- "${RUN[@]}" "$B"
  AWS_SECRET_ACCESS_KEY='' refused no-keys -- "${RUN[@]}" "$B"
  refused other-host s3://BUCKET/PREFIX -- plan --workload w.xml s3:/bench/try
  refused unknown-option AWS_ACCESS_KEY_ID -- baseline --access-key "$KEY_ID" "$B"
  for command in check history precondition; do refused bad-bucket results/ -- $command "$B"; done
  refused bad-bucket --dir -- sweep "$B"
  refused no-effect --search -- plan --workload w.xml --time-limit 1m "$B"
  refused_soon no-such-bucket bunch -- plan --workload w.xml s3://bunch/try
  inject s 'set region eu-west-2'
  refused_soon wrong-region AWS_REGION=eu-west-2 -- search --workload w.xml "$B"
  AWS_REGION=eu-west-2 aiload plan --workload w.xml "$B"
  inject s 'set skew 1000'
  refused_soon clock-skew -- "${RUN[@]}" "$B"
  inject s 'set skew -1000' 'set token other'
  refused_soon clock-skew -- "${RUN[@]}" "$B"
  inject s 'PUT aiload-data 403:AccessDenied'
  refused_soon access-denied PUT try/aiload-data/ -- "${RUN[@]}" "$B"
  inject s 'GET list-type html'
  refused_soon not-s3 -- "${RUN[@]}" "$B"
  [ ! -e results ] || [ -z "$(ls results)" ]
  is_empty
}

@test "a server that is down or silent is named within seconds, even as one endpoint of several" {
  serve
  write_reads
  inject s 'GET list-type delay:60000'
  run timeout 30 "$AILOAD" "${RUN[@]}" "$B"
  [ "$status" = 2 ]
  mentions "$output" '[server-unreachable]' "$S3_PORT"
  refused_soon server-unreachable http:// -- "${RUN[@]}" --endpoint "https://127.0.0.1:$S3_PORT" "$B"
  # shellcheck disable=SC2086 # a number after a blank
  kill -9 $SERVERS
  down=$AWS_ENDPOINT_URL
  serve t
  refused_soon server-unreachable "$down" 'Connection refused' -- "${RUN[@]}" --endpoint "$AWS_ENDPOINT_URL,$down" "$B"
  for endpoint in "127.0.0.1:$S3_PORT" "ftp://127.0.0.1:$S3_PORT" "$AWS_ENDPOINT_URL/bench" "$AWS_ENDPOINT_URL,https://127.0.0.1:$S3_PORT" http://; do
    refused bad-endpoint --endpoint -- "${RUN[@]}" --endpoint "$endpoint" "$B"
  done
}

@test "a server that dies during a run fails the point by name, and the run ends" {
  serve
  write_reads
  start run --workload w.xml --warmup 0 --runtime 3 --load '1 2' -s r "$B"
  await logged "$MEASURING"
  # shellcheck disable=SC2086 # a number after a blank
  kill -9 $SERVERS
  finish
  [ "$status" = 1 ]
  holds r '.status == "failed" and (.points[0] | .valid == false and .errors > 0)'
  mentions "$(first_error r)" "$S3_PORT" 'Connection refused'
}

@test "certificates are verified, and --ca-file names a private authority" {
  make_certificate 127.0.0.2
  mv certificate.pem other.pem
  serve other other.pem key.pem
  write_reads
  refused_soon bad-certificate 127.0.0.1 -- "${RUN[@]}" --ca-file other.pem "$B"
  make_certificate
  serve s certificate.pem key.pem
  refused_soon bad-certificate --ca-file -- "${RUN[@]}" "$B"
  refused_soon bad-certificate -- "${RUN[@]}" --ca-file other.pem "$B"
  refused bad-certificate w.xml PEM -- "${RUN[@]}" --ca-file w.xml "$B"
  refused unreadable absent.pem -- "${RUN[@]}" --ca-file absent.pem "$B"
  refused_soon server-unreachable https:// -- "${RUN[@]}" --endpoint "http://127.0.0.1:$S3_PORT" "$B"
  [ ! -s s.log ]
  measure "${RUN[@]}" --ca-file certificate.pem --verify -s r "$B"
  holds r '.host.mounts[0].bucket.tls and (.points[0] | .errors == 0 and .op_count > 10)'
  AWS_CA_BUNDLE=certificate.pem aiload clean "$B"
}

@test "keys, region and endpoint come from a profile, however its files were saved" {
  serve
  write_reads
  inject s 'set region north' 'set token T0'
  endpoint=$AWS_ENDPOINT_URL
  unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_ENDPOINT_URL
  mkdir .aws
  printf '\xef\xbb\xbf; mine\r\n[default]\r\naws_access_key_id=wrong\r\n\r\n [ lab ] # ours\r\nAWS_ACCESS_KEY_ID = %s # old\r\n#aws_secret_access_key = x\r\naws_secret_access_key\t=\t"%s"\r\naws_session_token: T0' \
    "$KEY_ID" "$SECRET" >.aws/credentials
  printf '[profile lab]\nregion = north\nendpoint_url = %s\n[profile lab2]\nregion = south\n' "$endpoint" >.aws/config
  AWS_PROFILE=lab aiload plan --workload w.xml "$B"
  AWS_PROFILE=lub refused no-keys lub -- plan --workload w.xml "$B"
  refused no-keys default -- plan --workload w.xml --endpoint "$endpoint" "$B"
  AWS_PROFILE=lab AWS_ACCESS_KEY_ID=other AWS_SECRET_ACCESS_KEY=x refused bad-keys -- plan --workload w.xml "$B"
  mv .aws/credentials moved
  printf 'CLIENT_MOUNTPOINTS=%s, localhost:%s2\nENDPOINT=%s\n' "$B" "$B" "http://127.0.0.1:$SECOND_PORT" >rc
  AWS_PROFILE=lab AWS_SHARED_CREDENTIALS_FILE=moved measure "${RUN[@]}" -r rc --load 2 -s r
  holds r "[.host.mounts[].path] == [\"$B\", \"${B}2\"] and .host.mounts[0].bucket.endpoints == [\"http://127.0.0.1:$SECOND_PORT\"]"
}

@test "threads: 500, 503, 429, a reset and a body that ends early are retried, and the op counts once, from its first try" {
  serve
  write_reads
  for fault in 500:InternalError 503:SlowDown 429 reset short short-unstated; do
    inject s "GET .dat $fault 3"
    : >s.log
    measure "${RUN[@]}" --verify -s "${fault%:*}" "$B"
    faults=$(requests_where '.fault != ""') served=$(requests_where '.method == "GET" and .fault == "" and (.key | endswith(".dat"))')
    [ "$faults" -gt 3 ]
    [[ $fault == [45][02][39]* ]] && throttled=$faults || throttled=0
    holds "${fault%:*}" ".points[0] | .errors == 0 and .all_requests.get == $served and .all_requests.retries == $faults
      and .all_requests.throttled == $throttled and .requests.get == .op_count and .read_bytes == .op_count * 40960"
  done
  holds 503 '.points[0].latency_ms.max > 12'
  warns 503 throttled
  lacks_warning 503 requests-retried
  warns 500 requests-retried
  lacks_warning 500 throttled
}

@test "a fault that lasts, or that no retry could mend, fails the op by name" {
  serve
  write_reads
  inject s 'GET file-3.dat 503:SlowDown'
  run aiload "${RUN[@]}" -s slow "$B"
  [ "$status" = 3 ]
  mentions "$(first_error slow)" file-3.dat SlowDown '10 tries'
  inject s 'GET file-3.dat 404:NoSuchKey'
  run aiload "${RUN[@]}" -s gone "$B"
  holds gone '.points[0] | .errors > 0 and .all_requests.retries == 0 and .limited_by != "storage"'
  mentions "$(first_error gone)" file-3.dat NoSuchKey
}

@test "a server that ignores Range fails the op, and is not credited with it" {
  serve
  write_objects w.xml 20 "<op kind='random-read' percent='100' size='4K'/>"
  inject s 'GET .dat ignore-range'
  run aiload "${RUN[@]}" -s r "$B"
  [ "$status" = 3 ]
  holds r '.points[0] | .op_count == 0 and .read_bytes == 0 and .errors > 0'
  mentions "$(first_error r)" range
}

@test "--verify finds a wrong last byte, in a sample and in a checkpoint" {
  serve
  write_training w.xml 4 10001
  inject s 'GET .dat corrupt'
  measure "${RUN[@]}" -s unchecked "$B"
  holds unchecked '.points[0].errors == 0'
  run aiload "${RUN[@]}" --verify -s r "$B"
  [ "$status" = 3 ]
  mentions "$(first_error r)" .dat 8192
  inject s 'GET .ckpt corrupt'
  run aiload "${RUN[@]}" --verify --checkpoint 9M -s c "$B"
  [ "$status" = 3 ]
  mentions "$(first_error c)" .ckpt $((9 * 1048576 - 4096))
}

@test "an object that is missing or has another size is written again, and fails an op if that happens in a point" {
  serve
  write_reads
  measure "${RUN[@]}" "$B"
  folder=$(state | jq -r 'first(.objects[].key | select(test("file-0"))) | sub("/file-0.dat"; "")')
  as_other delete "$folder/file-0.dat"
  as_other put "$folder/file-1.dat" short
  measure "${RUN[@]}" --verify -s mended "$B"
  holds mended '.points[0] | .populating.bytes == 2 * 40960 and .populating.rebuilt_files == 1 and .errors == 0'
  start run --workload w.xml --warmup 0 --runtime 4 -s r "$B"
  await logged "$MEASURING"
  as_other put "$folder/file-1.dat" short
  finish
  [ "$status" = 3 ]
  mentions "$(first_error r)" file-1.dat 5 40960
}

@test "an error inside a 200 is no completed upload, and a lost reply is no failed one" {
  serve
  inject s 'POST uploadId 200:InternalError 2'
  measure "${CHECKPOINTS[@]}" --verify -s passing "$B"
  holds passing '.points[0] | .errors == 0 and .all_requests.retries > 0 and .checkpoint.count > 0'
  inject s 'POST uploadId 200:InvalidPart'
  run aiload "${CHECKPOINTS[@]}" -s lasting "$B"
  [ "$status" = 3 ]
  mentions "$(first_error lasting)" .ckpt InvalidPart
  inject s 'POST uploads lose-reply 2' 'POST uploadId lose-reply 3' 'set exact-upload-prefix'
  measure "${CHECKPOINTS[@]}" --verify -s lost "$B"
  holds lost '.points[0] | .errors == 0 and .all_requests.retries > 1'
  bucket_holds '.uploads == [] and all(.objects[]; .key | test("scratch") | not)'
}

@test "short and empty pages do not end a listing, and no request deletes over 1000 keys" {
  serve
  write_objects w.xml 5 "<op kind='list' percent='100'/>"
  measure "${RUN[@]}" "$B"
  inject s 'set page 4'
  measure "${RUN[@]}" -s r "$B"
  holds r '.points[0] | .errors == 0 and .populating.bytes == 0 and .op_count > 2 and .requests.list >= 4 * .op_count'
  aiload plan --workload w.xml --json "$B" >plan.json
  holds plan.json '.sets[0].files == 12'
  aiload clean "$B"
  is_empty

  inject s
  sed -i "s/per-directory='6' size='40K'/per-directory='1100' size='1'/" w.xml
  measure "${RUN[@]}" -s many "$B"
  holds many '.points[0] | .errors == 0 and .requests.list >= 2 * .op_count'
  aiload clean --json "$B" >cleaned
  holds cleaned '.removed[0].files == 2200'
  is_empty
}

@test "--sse encrypts every object, as a set of its own, and a server that ignores it is refused" {
  serve
  write_reads
  measure "${RUN[@]}" -s plain "$B"
  measure "${RUN[@]}" --sse -s sse "$B"
  holds plain '.host.mounts[0].bucket.encryption == "none"'
  holds sse '.host.mounts[0].bucket.encryption == "requested" and .points[0].populating.bytes == 12 * 40960'
  bucket_holds '[.objects[] | select(.key | endswith(".dat")) | .encrypted == (.key | contains("-sse/"))] | length == 24 and all'
  aiload clean "$B"
  inject s 'PUT aiload-data no-encryption'
  refused no-encryption --sse -- "${RUN[@]}" --sse "$B"
  inject s 'PUT aiload-data 501:NotImplemented'
  refused no-encryption MINIO_KMS_SECRET_KEY -- "${RUN[@]}" --sse "$B"
  is_empty
  inject s 'set default-encryption'
  measure "${RUN[@]}" -s default "$B"
  holds default '.host.mounts[0].bucket.encryption == "bucket default"'
}

@test "a proxy is disclosed without its password, and only if it was used" {
  serve
  write_reads
  export http_proxy=http://me:hidden@127.0.0.1:$SECOND_PORT
  measure "${RUN[@]}" -s through "$B"
  log_holds 'all(.[]; .is_proxied)'
  warns through proxy "127.0.0.1:$SECOND_PORT"
  run ! grep -r hidden results
  no_proxy=127.0.0.1 measure "${RUN[@]}" -s direct "$B"
  lacks_warning direct proxy
  holds direct '.host.mounts[0].bucket.proxy == null'
}

@test "a server that fills up ends a run by name, and caps a search" {
  serve
  write_objects w.xml 2 "<op kind='stat' percent='100'/>"
  inject s 'set quota 1100000'
  run aiload "${RUN[@]}" --load 3 "$B"
  [ "$status" = 1 ]
  mentions "$output" '[store-full]'
  aiload clean "$B"
  measure search --workload w.xml --warmup 0 --runtime 2 -s s "$B"
  holds s '.status == "complete" and .score.load == 2 and .score.at_least and .score.stopped_by == "capacity"'
}

@test "the time for making an object to delete is the server's, and not the generator's" {
  serve
  write_objects w.xml 20 "<op kind='unlink' percent='100'/>"
  inject s 'PUT scratch delay:150'
  run -3 aiload run --workload w.xml --warmup 0 --runtime 3 -s r "$B"
  holds r '.points[0].generator.waiting_share < 0.3'
}

@test "throttling counts although its requests end after the window" {
  serve
  write_reads
  measure run --workload w.xml "${BRIEF[@]}" "$B"
  inject s 'GET .dat 503:SlowDown'
  run -3 aiload run --workload w.xml "${BRIEF[@]}" -s r "$B"
  holds r '.points[0].requests | .get == 0 and .throttled == 20 and .retries == 18'
}

@test "a listing that never moves on fails its op" {
  serve
  write_objects w.xml 5 "<op kind='list' percent='100'/>"
  inject s 'set page 2' 'GET /dir- ignore-token'
  run -3 aiload run --workload w.xml "${BRIEF[@]}" -s r "$B"
  holds r '.points[0].failed_rules | any(.rule == "errors" and (.detail | test("never ends")))'
}
