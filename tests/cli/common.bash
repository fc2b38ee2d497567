# shellcheck shell=bash disable=SC2034,SC2154 # the test files use these; bats sets status and output
# Each test works in a fresh folder with a mount "m". BUILD names the build under test.

bats_require_minimum_version 1.5.0 2>/dev/null || true
TOP=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=${BUILD:-$TOP/build}
AILOAD=$BUILD/aiload
FIXTURES=$TOP/tests/fixtures
SMALL=(--workload "$FIXTURES/all-kinds.xml" --warmup 0 --runtime 1)
# The project promises these words in every report, however the rest is put.
NOTICE='not a SPEC result'
# shellcheck source=../guest/messages.bash
. "$TOP/tests/guest/messages.bash"

setup() {
  # Not /tmp, which is often in memory.
  WORK=$(mktemp -d "${TEST_SCRATCH:-/var/tmp}/aiload-test.XXXXXX")
  chmod 755 "$WORK"
  cd "$WORK" || return
  mkdir m
}

teardown() {
  cd / || return
  for pid in ${PID:-} ${BUSY:-} ${SERVERS:-}; do kill -9 "$pid" 2>/dev/null || true; done
  [ -z "${CGROUP:-}" ] || rmdir "$CGROUP"
  findmnt -rno TARGET | grep "^$WORK/" | sort -r | while read -r mount; do
    umount -l "$mount" 2>/dev/null || fusermount3 -uz "$mount"
  done
  pkill -f "faultfs.*$WORK/" || true
  if [ "$(id -u)" = 0 ]; then
    # A device that detaches itself is left alone, since its name may be another test's a moment later.
    losetup -ln -O NAME,AUTOCLEAR,BACK-FILE | awk -v work="$WORK/" '!$2 && index($3, work) == 1 { print $1 }' | xargs -r losetup -d || true
  fi
  rm -rf "$WORK" "/dev/shm/${WORK##*/}"
}

aiload() { "$AILOAD" "$@"; }

# Runs aiload, and accepts an invalid point: a busy machine can cause one at any time.
measure() {
  local code=0
  aiload "$@" || code=$?
  [ "$code" = 0 ] || [ "$code" = 3 ]
}

# holds FILE-OR-RESULT JQ-CONDITION
holds() {
  local file
  file=$(json_of "$1")
  jq -e "$(<"$TOP/tests/guest/strict.jq") $2" "$file" >/dev/null || {
    echo "does not hold: $2"
    jq -c 'del(.host, .workload, .clients) | del(.points[]?.histograms, .points[]?.rules)' "$file" | cut -c1-6000
    return 1
  }
}

contains() {
  [[ $1 == *"$2"* ]] || { printf 'missing: %s\nin: %s\n' "$2" "$1"; return 1; }
}

lacks() {
  [[ $1 != *"$2"* ]] || { printf 'unexpected: %s\nin: %s\n' "$2" "$1"; return 1; }
}

# The heading that a section of an XML report has, in every format.
title_of() { # ID XML-FILE
  xmllint --xpath "string(//section[@id='$1']/@title)" "$2" | grep .
}

# Makes the folder MEMORY, for a program whose pace must not depend on a disk that other tests use.
make_memory_folder() {
  MEMORY=/dev/shm/${WORK##*/}
  mkdir "$MEMORY"
}

# Runs a program ahead of the tests beside this one. Only root may, and others run it as usual.
promptly() {
  if [ "$(id -u)" = 0 ]; then nice -n -15 "$@"; else "$@"; fi
}

# Starts aiload with its messages in "log", and sets PID.
start() {
  "$AILOAD" "$@" >out 2>log 3>&- &
  PID=$!
}

finish() {
  status=0
  wait "$PID" || status=$?
  PID=
}

await() {
  for _ in $(seq 600); do
    "$@" >/dev/null 2>&1 && return
    sleep 0.05
  done
  echo "never came true: $*"
  return 1
}

# Skips the test, and says why, if this machine lacks one of the things that tests/skip-causes names.
need() { # NAME...
  local reasons
  reasons=$("$TOP/tests/skip-causes" "$@")
  [ -z "$reasons" ] || skip "${reasons%%$'\n'*}"
}

need_root() { need root; }
need_plain_build() { need plain_build; }
need_uring() { need uring; }
need_shared_ring() { need shared_ring disk; }
need_disk() { need disk; }
need_loop() { need root loop; }

# LeakSanitizer cannot work in a program that is traced.
need_strace() {
  need strace
  export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0
}

# Mounts a faulty file system on the folder NAME. Its rules are in NAME.rules.
mount_faulty() { # NAME [MOUNT-WHOSE-FILES-IT-SHOWS]
  need fuse
  mkdir -p "$1" "/dev/shm/${WORK##*/}/${2:-$1}"
  : >"$1.rules"
  "$BUILD/tests/support/faultfs" "/dev/shm/${WORK##*/}/${2:-$1}" "$WORK/$1.rules" "$WORK/$1" 3>&-
}

inject() { # NAME RULE...
  printf '%s\n' "${@:2}" >"$1.new"
  mv "$1.new" "$1.rules"
}

# Far from the first free name, which a test beside this one could take while it is briefly detached.
attach() { # NAME
  for _ in {1..20}; do
    losetup --show -P "/dev/loop$((100 + RANDOM % 150))" "$WORK/$1.img" 2>/dev/null && return
  done
  losetup -f --show -P "$WORK/$1.img"
}

new_device() { # NAME [SIZE]
  truncate -s "${2:-320M}" "$1.img"
  attach "$1"
}

# A workload of one component, C, whose streams each have one file of 8 MiB.
write_workload() { # FILE STREAMS RATE OPS [LIMITS]
  echo "<workload name='ONE'><limits ${5:-}/><component name='C' instances='$2' ops-per-second='$3'>
    <files directories='1' per-directory='1' size='8M'/>$4</component></workload>" >"$1"
}

# mount_image NAME SIZE MKFS-COMMAND...
mount_image() {
  need_loop
  mkdir -p "$1"
  truncate -s "$2" "$1.img"
  "${@:3}" "$1.img" >/dev/null
  mount -o loop "$1.img" "$1"
}

nothing_is_left() {
  lacks "$(findmnt -rno TARGET)" "$WORK/"
  await sh -c "! losetup -ln -O BACK-FILE | grep -q '^$WORK/'"
}

blank() { [ -z "$(wipefs "$@")" ]; }

unpack_stored_results() { tar -xf "$FIXTURES/format-1-additions/results.tar.zst" --no-same-owner; }

data_files() { find "${1:-m}" -name '*.dat' | sort; }

ISOLATION=(--workload "$FIXTURES/isolation.xml" --warmup 1 --runtime 2)

# Injects RULES once the files are ready and the warm-up is over. VERIFY replaces --verify, which
# keeps reads on FUSE out of the ring.
run_with_faults() { # SUFFIX ENGINE RULE...
  inject f
  rm -f log
  start run "${ISOLATION[@]}" "${VERIFY:---verify}" --engine "$2" -s "$1" f
  await logged "$WARMING_UP"
  sleep 0.1
  inject f "${@:3}"
  finish
}

need_mpi() {
  need mpich
  MPIEXEC=$(command -v mpiexec)
  export UCX_TLS=self,sm
}

ranks() { timeout 120 "$MPIEXEC" -n 3 "$BUILD/aiload-mpi" "$@"; }
measure_on_ranks() { ranks "$@" || [ $? = 3 ]; }
