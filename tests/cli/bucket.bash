# shellcheck shell=bash disable=SC2034,SC2154 # the test files use these
# For tests on tests/support/s3server.py. Its files are s.rules and s.log, and `inject s` sets its faults.

B=s3://bench/try
KEY_ID=AKIDFORTHETESTS
SECRET='secret/for+the/tests'
BRIEF=(--warmup 0 --runtime 1)

# Nothing of this machine's own AWS settings or proxies may reach a test.
forget_aws() {
  unset "${!AWS_@}" {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
  export HOME=$WORK AWS_EC2_METADATA_DISABLED=true
}

# Sets S3_PORT and SECOND_PORT, and points aiload at the first.
serve() { # [NAME [CERTIFICATE KEY]]
  local name=${1:-s}
  : >"$name.rules"
  : >"$name.log"
  /usr/bin/python3 "$TOP/tests/support/s3server.py" "$WORK/$name" "${@:2}" 3>&- &
  SERVERS+=" $!"
  await test -e "$name.port"
  read -r S3_PORT SECOND_PORT <"$name.port"
  forget_aws
  export AWS_ACCESS_KEY_ID=$KEY_ID AWS_SECRET_ACCESS_KEY=$SECRET AWS_ENDPOINT_URL=http${2:+s}://127.0.0.1:$S3_PORT
}

# Makes certificate.pem and key.pem, for 127.0.0.1 or another address.
make_certificate() { # [ADDRESS]
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test \
    -addext "subjectAltName=IP:${1:-127.0.0.1}" -keyout key.pem -out certificate.pem 2>/dev/null
}

# As another user of the bucket would: put, delete, or start an upload.
as_other() { # ACTION KEY [CONTENT]
  curl -fsS -o /dev/null --data-binary "${3:-theirs}" "http://127.0.0.1:$S3_PORT/_/$1?key=$(jq -rn --arg key "$2" '$key | @uri')"
}

# Every version of every object, and the unfinished uploads.
state() { curl -fsS "http://127.0.0.1:$S3_PORT/_/state"; }
bucket_holds() { state >state.json && holds state.json "$1"; }
is_empty() { bucket_holds '.objects == [] and .uploads == []'; }

# Tests the server's log, as a list of requests.
log_holds() { # JQ-CONDITION
  jq -s '{requests: map(select(.bucket != "_"))}' s.log >log.json
  jq -e "$(<"$TOP/tests/guest/strict.jq") .requests | $1" log.json >/dev/null || {
    echo "does not hold in the log: $1"
    return 1
  }
}

requests_where() { jq -s "map(select(.bucket != \"_\") | select($1)) | length" s.log; } # JQ-CONDITION

# A workload of one component, with 6 files in each of 2 folders.
write_objects() { # FILE RATE OPS [FILE-SIZE]
  echo "<workload name='OBJECTS'><component name='C' instances='2' ops-per-second='$2'>
    <files directories='2' per-directory='6' size='${4:-40K}' shared-by='component'/>$3</component></workload>" >"$1"
}

write_reads() { write_objects w.xml 20 "<op kind='read-file' percent='100'/>"; }

write_training() { # FILE FILES SAMPLE-SIZE [FILES-ATTRIBUTES [BATCH]]
  echo "<workload name='MODEL'><training name='T' batch='${5:-2}' compute='200ms' readers='2' transfer='4K'>
    <files directories='1' per-directory='$2' size='$3' ${4:-}/></training></workload>" >"$1"
}
