#!/usr/bin/env bats
# The main job on real S3 servers: MinIO and Garage, from conda-forge.
# shellcheck disable=SC2030,SC2031 # each test has its own environment
load ../cli/common
load ../cli/bucket
load servers

start_server() { # minio|garage [tls]
  need micromamba
  install_servers
  "start_$1" "$WORK/$1" "${@:2}"
}

listed() { s5 --json ls "$@" 's3://bench/*' 2>/dev/null | jq -c '[.key, .etag, .version_id]' || true; }

# A signed request by curl, whose signer wants the parameters in order and each with its =.
signed() { # METHOD PATH
  curl -fsS -X "$1" --aws-sigv4 "aws:amz:$AWS_REGION:s3" -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" \
    -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "$AWS_ENDPOINT_URL/bench$2"
}

add_objects_of_others() {
  for key in try/notes try2/aiload-data/.aiload; do echo theirs | s5 pipe s3://bench/$key; done
  signed POST '/theirs?uploads=' >/dev/null
}

# MinIO lists no uploads by prefix, so its own folder is the witness.
uploads_in() { # minio|garage
  if [ "$1" = minio ]; then
    find minio/data/.minio.sys/multipart -mindepth 2 -maxdepth 2 | wc -l
  else
    signed GET '?uploads=' | grep -o '<Upload>' | wc -l
  fi
}

main_job() { # minio|garage
  add_objects_of_others
  listed >before
  measure search --workload RETINANET --step-time 200ms --dataset-per-job 16M --max-load 2 --warmup 1 --runtime 4 --verify -s search "$B"
  holds search '.status == "complete" and .score.load >= 1 and all(.points[], .probes[]; .errors == 0 and .requests.get == .op_count)'
  measure sweep --workload RETINANET --step-time 200ms --dataset-per-job 16M --load 1 --runtime 0.5 --until 50 --time-limit 10 \
    --dir file=m --dir "bucket=$B" --execute -s sweep
  holds results/sweep/comparison.json '.metric == "sample-time" and .variants[1].headline.mean > 0 and .variants[1].decided_by != "method"'
  write_training large.xml 2 70M '' 1
  measure run --workload large.xml --checkpoint 20M --warmup 0 --runtime 2 --verify -s large 's3://bench/try/a b+ü&'
  holds large '.points[0] | .errors == 0 and .read_bytes > 0 and .checkpoint.count == 1'
  measure baseline --size 20M --streams 4 --warmup 0 --runtime 0.5 -s baseline "$B"
  holds baseline '(.tests | length) == 12 and all(.tests[]; .errors == 0)'
  aiload run --workload LOAD_STREAM --model 50M --runtime 0.5 --verify -s model "$B"
  holds model '.points[0] | .errors == 0 and .model_load.count > 0 and .requests.get == 7 * .model_load.count'
  lacks "$(listed)" scratch

  start run --workload CHECKPOINT --checkpoint 400M --load 2 "$B"
  for _ in $(seq 200); do
    kill -STOP "$PID"
    sleep 0.1
    [ "$(uploads_in "$1")" -le 1 ] || break
    kill -CONT "$PID"
    sleep 0.05
  done
  kill -9 "$PID"
  finish
  [ "$(uploads_in "$1")" -gt 1 ]
  aiload clean "$B" 's3://bench/try/a b+ü&'
  listed | diff before -
  [ "$(uploads_in "$1")" = 1 ]
}

names_each_cause() {
  write_reads
  AWS_ACCESS_KEY_ID=GK0123456789abcdef01234567 refused bad-keys AWS_ACCESS_KEY_ID -- plan --workload w.xml "$B"
  lacks "$output" GK0123
  AWS_SECRET_ACCESS_KEY=other refused bad-keys AWS_SECRET_ACCESS_KEY -- plan --workload w.xml "$B"
  refused no-such-bucket absent -- plan --workload w.xml s3://absent
}

run_counted() {
  write_objects w.xml 100 "<op kind='random-read' percent='30' size='16K'/><op kind='read-file' percent='20'/>
    <op kind='stat' percent='20'/><op kind='create' percent='20' size='50000'/><op kind='unlink' percent='10'/>" 200K
  measure run --workload w.xml --warmup 1 --runtime 2 --load 2 -s r "$B"
  holds r '.points[0] | .errors == 0 and .op_count > 100'
}

sum_of() { awk -v wanted="$1" '$0 ~ "^" wanted { sum += $NF } END { printf "%d", sum }' metrics; } # PATTERN

@test "MinIO: a search, a sweep, large files, checkpoints and a baseline run, and clean leaves the bucket as it was" {
  start_server minio
  names_each_cause
  main_job minio
}

@test "MinIO: a datasheet answers all that a bucket can, and leaves the bucket as it was" {
  start_server minio
  add_objects_of_others
  listed >before
  aiload datasheet --time-limit 50 --max-space 500M -s d "$B"
  holds results/d/datasheet.json '[.sections[] | select(.result) | .name] | contains(["raw-limits", "checkpoint", "model-load"])'
  listed | diff before -
}

@test "Garage: a search, a sweep, large files, checkpoints and a baseline run, and clean leaves the bucket as it was" {
  start_server garage
  names_each_cause
  AWS_REGION=us-east-1 refused wrong-region garage -- plan --workload w.xml "$B"
  refused no-encryption -- run --workload w.xml --sse "$B"
  main_job garage
}

# Outside its points, a run reads the manifest twice and writes it, the marker and a lease, which it renews every 10 s.
@test "MinIO: its counts of requests and bytes are aiload's" {
  start_server minio
  run_counted
  curl -fsS "$AWS_ENDPOINT_URL/minio/metrics/v3/api/requests" >metrics
  of() { sum_of "minio_api_requests_total.*name=.$1.,"; }
  holds r ".points[0].all_requests | .head == $(of HeadObject) and ($(of GetObject) - .get | . >= 0 and . <= 4)
    and ($(of PutObject) - .put | . >= 3 and . <= 7) and ($(of DeleteObject) + $(of DeleteMultipleObjects) - .delete == 1)
    and (.read_bytes | near($(sum_of minio_api_requests_traffic_sent_bytes); 0.01))
    and (.write_bytes | near($(sum_of minio_api_requests_traffic_received_bytes); 0.01))"
}

@test "Garage: its counts of requests are aiload's" {
  start_server garage
  run_counted
  curl -fsS "http://$METRICS/metrics" >metrics
  of() { sum_of "api_s3_request_counter.api_endpoint=.$1.}"; }
  holds r ".points[0].all_requests | .head == $(of HeadObject) and ($(of GetObject) - .get | . >= 0 and . <= 4)
    and ($(of PutObject) - .put | . >= 4 and . <= 8)"
}

@test "MinIO: a versioned bucket keeps no version of aiload's, and all those of others" {
  start_server minio
  s5 bucket-version --set Enabled s3://bench
  for _ in 1 2; do echo theirs | s5 pipe s3://bench/try/notes; done
  listed --all-versions >before
  [ "$(wc -l <before)" = 2 ]
  measure baseline --size 10M --streams 2 --warmup 0 --runtime 0.3 -s r "$B"
  holds r '.host.mounts[0].bucket.versioning == "enabled" and all(.tests[]; .errors == 0)'
  aiload clean "$B"
  listed --all-versions | diff before -
}

@test "MinIO: TLS and encryption, alone and together, are told apart in one table" {
  baseline=(baseline --size 10M --streams 2 --warmup 0 --runtime 0.2)
  start_server minio
  measure "${baseline[@]}" -s plain "$B"
  measure "${baseline[@]}" --sse -s sse "$B"
  start_minio "$WORK/secure" tls
  refused bad-certificate -- "${baseline[@]}" "$B"
  export AWS_CA_BUNDLE=$WORK/secure/certs/public.crt
  measure "${baseline[@]}" -s tls "$B"
  measure "${baseline[@]}" --sse -s both "$B"
  aiload compare results/{plain,sse,tls,both} --json >table.json
  holds table.json '.setups == ["plain", "encrypted", "TLS", "TLS and encrypted"] and all(.tests[]; .runs == 1)'
  measure run --workload CHECKPOINT --checkpoint 30M --load 2 --runtime 5 --sse --verify -s checkpoints "$B"
  holds checkpoints '.points[0] | .errors == 0 and .checkpoint.count > 0'
}

@test "MinIO: memory does not follow the size of an object" {
  start_server minio
  for size in 80M 900M; do
    write_training w.xml 1 $size '' 1
    sed -i "s/readers='2'/readers='1' prefetch='1'/" w.xml
    /usr/bin/time -qo peak-$size -f %M "$AILOAD" run --workload w.xml --warmup 0 --runtime 1 --verify "$B" || [ $? = 3 ]
  done
  [ $(($(cat peak-900M) - $(cat peak-80M))) -lt $((8 * 1024)) ]
}

@test "MinIO: several clients run one baseline" {
  need_mpi
  start_server minio
  measure_on_ranks baseline --size 10M --streams 2 --warmup 0 --runtime 0.3 -s r "$B"
  holds r 'all(.tests[]; .errors == 0 and (.clients | length) == 3)'
  ranks clean "$B"
  [ -z "$(listed)" ]
}
