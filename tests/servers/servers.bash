# shellcheck shell=bash
# Real S3 servers on loopback, for the tests and the benchmarks. Each starts with a bucket "bench",
# adds its process to SERVERS, and sets the AWS variables for itself. BUILD names the build folder.

PROGRAMS=$BUILD/servers

install_servers() {
  [ ! -e "$PROGRAMS/ready" ] || return 0
  micromamba create -qy -p "$PROGRAMS" --override-channels -c conda-forge minio-server garage s5cmd >/dev/null
  touch "$PROGRAMS/ready"
}

free_port() { /usr/bin/python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }

# Another client than aiload, to set a bucket up and to look at it.
s5() { "$PROGRAMS/bin/s5cmd" --endpoint-url "$AWS_ENDPOINT_URL" --no-verify-ssl --retry-count 0 "$@"; }

until_it_works() {
  for _ in $(seq 600); do
    "$@" >/dev/null 2>&1 && return
    sleep 0.1
  done
  "$@"
}

point_at_server() { # URL KEY SECRET REGION
  unset "${!AWS_@}" {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
  export AWS_ENDPOINT_URL=$1 AWS_ACCESS_KEY_ID=$2 AWS_SECRET_ACCESS_KEY=$3 AWS_REGION=$4 \
    AWS_EC2_METADATA_DISABLED=true AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
}

# With "tls", its certificate is FOLDER/certs/public.crt.
start_minio() { # FOLDER [tls]
  local address
  address=127.0.0.1:$(free_port)
  mkdir -p "$1"/{data,certs}
  [ -z "${2:-}" ] || openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=minio \
    -addext subjectAltName=IP:127.0.0.1 -keyout "$1/certs/private.key" -out "$1/certs/public.crt" 2>/dev/null
  point_at_server "http${2:+s}://$address" tester minio-test-secret us-east-1
  MINIO_ROOT_USER=$AWS_ACCESS_KEY_ID MINIO_ROOT_PASSWORD=$AWS_SECRET_ACCESS_KEY MINIO_UPDATE=off MINIO_BROWSER=off \
    MINIO_CALLHOME_ENABLE=off MINIO_PROMETHEUS_AUTH_TYPE=public MINIO_KMS_SECRET_KEY=test:$(openssl rand -base64 32) \
    "$PROGRAMS/bin/minio" server --quiet --address "$address" --certs-dir "$1/certs" "$1/data" >"$1/log" 2>&1 3>&- &
  SERVERS+=" $!"
  until_it_works s5 mb s3://bench
}

# Sets METRICS to the address of its counters.
start_garage() { # FOLDER
  local address garage=("$PROGRAMS/bin/garage" -c "$1/garage.toml")
  address=127.0.0.1:$(free_port)
  METRICS=127.0.0.1:$(free_port)
  mkdir -p "$1"
  cat >"$1/garage.toml" <<END
metadata_dir = "$1/meta"
data_dir = "$1/data"
db_engine = "sqlite"
replication_factor = 1
rpc_bind_addr = "127.0.0.1:$(free_port)"
rpc_secret = "$(openssl rand -hex 32)"
[s3_api]
api_bind_addr = "$address"
s3_region = "garage"
[admin]
api_bind_addr = "$METRICS"
END
  sed -i 's/^rpc_bind_addr\(.*\)/&\nrpc_public_addr\1/' "$1/garage.toml"
  point_at_server "http://$address" "GK$(openssl rand -hex 12)" "$(openssl rand -hex 32)" garage
  RUST_LOG=warn "${garage[@]}" server >"$1/log" 2>&1 3>&- &
  SERVERS+=" $!"
  until_it_works "${garage[@]}" status
  {
    "${garage[@]}" layout assign -z here -c 10G "$("${garage[@]}" node id -q | cut -d@ -f1)"
    "${garage[@]}" layout apply --version 1
    "${garage[@]}" bucket create bench
    "${garage[@]}" key import --yes "$AWS_ACCESS_KEY_ID" "$AWS_SECRET_ACCESS_KEY"
    "${garage[@]}" bucket allow --read --write bench --key "$AWS_ACCESS_KEY_ID"
  } >>"$1/log" 2>&1
  until_it_works s5 pipe s3://bench/ready </dev/null
  s5 rm s3://bench/ready >/dev/null
}
