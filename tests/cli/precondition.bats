#!/usr/bin/env bats
# Preconditioning, on small file systems of the tests' own.
# shellcheck disable=SC2016 # the dollars are for jq and an inner shell
load common

BRIEF=(precondition --execute --runtime 0.3 --space-is-mine)

# Mounts "f", of 48 MiB, on which each write takes the time that the rules give it.
mount_flash() { # RULE...
  need root mounts
  mkdir -p "/dev/shm/${WORK##*/}/f"
  mount -t tmpfs -o size=48M none "/dev/shm/${WORK##*/}/f"
  mount_faulty f
  # The FUSE daemon keeps the mount that it has opened.
  umount -l "/dev/shm/${WORK##*/}/f"
  inject f "$@"
}

preconditioned() { holds "$1" ".host.mounts[0].preconditioned | $2"; } # FILE-OR-SUFFIX JQ-CONDITION
only_the_note_is_left() { [ "$(ls -A -I lost+found "$1")" = .aiload-precondition.json ]; }

@test "without --execute it says what it would write, and writes nothing" {
  mount_image x 320M mkfs.xfs -q
  capacity=$(df -B1 --output=size x | tail -n 1)
  aiload precondition x --json >plan.json
  holds plan.json "(.write_bytes | near(2 * $capacity; 0.02)) and (.drive_writes | near(2 * $capacity / 335544320; 0.02))
    and .filled_bytes > 0.85 * $capacity and .round_seconds == 60 and (.min_seconds | near(300; 0.01)) and (.max_seconds | near(1500; 0.01))"
  mentions "$(aiload precondition x)" fstrim discard mkfs
  [ -z "$(ls -A x)" ]
  [ ! -e results ]
}

@test "it refuses to fill space that others may need" {
  need root mounts
  refused root-file-system / -- "${BRIEF[@]}" /
  mount_image x 400M mkfs.ext4 -q
  mkdir x/sub
  refused not-a-mount-point "$WORK/x" -- "${BRIEF[@]}" x/sub
  refused foreign-files x/sub -- "${BRIEF[@]}" x
  mount --bind x/sub m
  refused foreign-files "$WORK/m" -- "${BRIEF[@]}" m
  umount m
  rmdir x/sub

  measure run "${SMALL[@]}" --runtime 0.1 x
  touch "$(echo x/aiload-data/*/job-0)/mine"
  refused foreign-files mine -- "${BRIEF[@]}" x
  aiload clean x
  rm -r x/aiload-data
  refused conflicting-options --results-dir -- "${BRIEF[@]}" -d x/results x
  refused not-a-folder -- "${BRIEF[@]}" "$(findmnt -no SOURCE x)"

  # A file without a name stands for a snapshot, or for another export's files.
  exec 9>x/hidden
  fallocate -l 300M x/hidden
  rm x/hidden
  refused foreign-files '300.0 MiB' -- "${BRIEF[@]}" x
  exec 9>&-
  [ "$(ls -A x)" = lost+found ]

  mount -t tmpfs -o size=32M none m
  refused no-effect -- "${BRIEF[@]}" m
}

@test "it refuses a sparse image that would fill the file system beneath it" {
  need_loop
  mount -t tmpfs -o size=64M none m
  mount_image m/x 400M mkfs.ext4 -q
  refused does-not-fit x.img -- "${BRIEF[@]}" m/x
}

@test "where it cannot see who else needs the space, it asks first" {
  mount_flash
  refused shared-space --space-is-mine -- precondition --execute f
  mount_image x 64M mkfs.ext4 -q
  rm x.img
  refused shared-space image -- precondition --execute x
  [ -z "$(ls -A f)" ]
}

@test "discarding that is the superblock's default is refused too" {
  mount_image x 64M sh -c 'mkfs.ext4 -q "$0" && tune2fs -o discard "$0"'
  refused mount-discards -- "${BRIEF[@]}" x
}

@test "a file system that has grown is no longer preconditioned, and one on a part of its drive says so" {
  mount_image x 64M mkfs.ext4 -q
  measure "${BRIEF[@]}" --runtime 0.1 -s p x
  preconditioned p '.drive_share == 1 and .undone_by == null'
  note=$(jq '.capacity_bytes /= 2' x/.aiload-precondition.json)
  echo "$note" >x/.aiload-precondition.json
  aiload inventory x --json >grown.json
  holds grown.json '.mounts[0].preconditioned.undone_by | test("growth")'
  jq '.host.mounts[0].preconditioned |= (.drive_share = 0.05 | .reached = true)' results/p/result.json >part.json
  mentions "$(aiload report part.json)" 5.0%
}

@test "a mount that discards is refused, and discarding later is disclosed" {
  mount_image x 64M mkfs.ext4 -q
  mount -o remount,discard x
  refused mount-discards nodiscard -- precondition x
  refused mount-discards nodiscard -- "${BRIEF[@]}" x
  mount -o remount,nodiscard x
  measure "${BRIEF[@]}" --runtime 0.1 x
  mount -o remount,discard x
  measure run "${SMALL[@]}" -s r x
  preconditioned r '.undone_by | test("discard")'
  warns r not-preconditioned
  mount -o remount,nodiscard x
  aiload inventory x --json >later.json
  holds later.json '.mounts[0].preconditioned.undone_by | test("discard")'
}

@test "threads: flash that slows down is written until it is steady, and later results say so" {
  mount_flash 'write .dat cap 150000000' 'write .dat after 150000000' 'write .dat cap 15000000'
  aiload "${BRIEF[@]}" --runtime 0.6 -s p f
  holds p '.kind == "precondition" and .status == "complete" and .rounds[0].bytes_per_s > 2 * .rounds[-1].bytes_per_s'
  holds p '(.rounds | length) as $rounds | ([.rounds[].write_bytes] | add) as $in_rounds | .host.mounts[0].preconditioned
    | .reached and .rounds == $rounds and .rounds > 5 and (.bytes_per_s | near(15e6; 0.15))
    and (.written_bytes - $in_rounds | near(2 * 48 * 1048576; 0.05)) and .drive_writes > 3'
  only_the_note_is_left f
  grep -q '<svg' results/p/disclosure.html
  xmllint --noout --schema "$TOP/reports/disclosure.xsd" results/p/disclosure.xml
  [ "$(aiload report results/p --format csv | wc -l)" = $(($(jq '.rounds | length' results/p/result.json) + 1)) ]
  refused nothing-to-resume -- "${BRIEF[@]}" --resume results/p

  inject f
  measure run "${SMALL[@]}" -s r f
  preconditioned r ". == $(jq -c .host.mounts[0].preconditioned results/p/result.json)"
  lacks_warning r not-preconditioned
  refused nothing-to-compare -- compare results/r results/p
  refused bad-arguments results/p -- check results/p
  aiload history results --json >history.json
  holds history.json '[.results[] | [.kind, .score == null]] == [["precondition", true], ["run", false]]'
  aiload clean f
  only_the_note_is_left f
}

@test "flash that never settles is given up on after 25 rounds, and later results say so" {
  mount_flash 'write .dat swing 150000000'
  run -3 aiload "${BRIEF[@]}" --runtime 0.25 -s p f
  preconditioned p '.reached == false and .rounds == 25 and .range_percent > 20 and .finished_utc != null'
  only_the_note_is_left f
  inject f
  measure run "${SMALL[@]}" -s r f
  warns r not-preconditioned
  measure check results/r --json >check.json
  holds check.json ".unpreconditioned == [\"$WORK/f\"]"
}

@test "it can be stopped or killed in each step, and goes on without writing the same again" {
  mount_flash 'write .dat cap 25000000'
  stopped_in() { # PHASE SIGNAL ARGUMENT...
    rm -f log
    start "${BRIEF[@]}" "${@:3}"
    await logged "$1"
    sleep "${PAUSE:-0}"
    kill "-$2" "$PID"
    finish
  }
  left() { aiload precondition f --space-is-mine --json | jq .write_bytes; }
  at_first=$(left)

  PAUSE=1.2 stopped_in populating KILL -s p f
  after_filling=$(left)
  [ "$after_filling" -lt "$at_first" ]
  refused does-not-fit 'aiload precondition' -- run --dataset-per-job 64M f
  PAUSE=0.5 stopped_in overwriting INT --resume results/p
  [ "$status" = 130 ]
  logged 'aiload clean' "$WORK/f"
  holds p '.status == "interrupted"'
  [ "$(left)" -lt $((48 * 1048576)) ]
  aiload inventory f --json >now.json
  holds now.json '.mounts[0].preconditioned | .finished_utc == null and .reached == false'

  stopped_in 'round 3' TERM --resume results/p
  [ "$(left)" = 0 ]
  measure precondition --execute --resume results/p
  holds p '.status == "complete" and (.resumed | length) == 3 and (.rounds | length) - .host.mounts[0].preconditioned.rounds >= 2'
  preconditioned p '.round_seconds == 0.3 and .rounds >= 5'
  lacks_warning p changed-on-resume
  only_the_note_is_left f
}

@test "a failed write ends it with the cause, and clean gives the space back" {
  mount_flash 'write .dat after 60000000' 'write .dat error 5'
  run -1 aiload "${BRIEF[@]}" -s p f
  holds p '.status == "failed" and (.error | test("dat: Input/output error"))'
  aiload clean f
  only_the_note_is_left f
  refused nothing-to-resume -- "${BRIEF[@]}" --resume results/p
}

@test "it writes twice the capacity through files alone, and a new mkfs voids it" {
  need_strace
  for mkfs in 'mkfs.xfs -qf' 'mkfs.ext4 -qF' 'mkfs.btrfs -qf'; do
    # shellcheck disable=SC2086 # a command and its option
    mount_image x 320M $mkfs
    mount -o remount,nodiscard x
    measure run "${SMALL[@]}" --runtime 0.1 -d before x
    device=$(findmnt -no SOURCE x)
    written() { awk '{ printf "%.0f\n", 512 * $7 }' "/sys/block/${device#/dev/}/stat"; }
    before=$(written)
    rm -rf results
    strace -f -qq --seccomp-bpf -e trace=open,openat,openat2 -o opened "$AILOAD" "${BRIEF[@]}" --runtime 0.1 -s p x || [ $? = 3 ]
    lacks "$(grep -v O_RDONLY opened)" '"/dev/loop'
    preconditioned p ".written_bytes | . > 2 * $(df -B1 --output=size x | tail -n 1) and near($(written) - $before; 0.15)"
    [ "$(data_files x | wc -l)" = 19 ]
    cp x/.aiload-precondition.json note
    umount x
    await sh -c "! losetup -ln -O BACK-FILE | grep -q '^$WORK/'"

    # shellcheck disable=SC2086 # likewise
    mount_image x 320M $mkfs
    cp note x/.aiload-precondition.json
    aiload inventory x --json >new.json
    holds new.json '.mounts[0].preconditioned == null'
    umount x
    rm x.img
  done
}

@test "check says when flash was not preconditioned, and a spinning disk needs none" {
  on_drive() { # JQ-OBJECT JQ-EDIT
    jq ".host.mounts[0] |= (.devices = [{name: \"sda\", kind: \"drive\"} + $1] | ${2:-.})" "$FIXTURES/format-1/result.json" >r.json
    measure check r.json --json >check.json
  }
  on_drive '{solid_state: true}'
  holds check.json '.unpreconditioned | length == 1'
  warns check.json not-preconditioned
  on_drive '{name: "nvme0n1"}'
  holds check.json '.unpreconditioned | length == 1'
  on_drive '{solid_state: false}'
  holds check.json '.unpreconditioned == []'
  on_drive '{solid_state: true}' '.preconditioned = {started_utc: "2026-01-01T00:00:00Z", finished_utc: "2026-01-01T09:00:00Z", reached: true}'
  holds check.json '.unpreconditioned == []'
  lacks_warning check.json not-preconditioned
}

@test "a run of fstrim.timer after the preconditioning is disclosed" {
  "$TOP/tests/support/nine-drive-server" root
  mkdir -p root/mnt/test root/var/lib/systemd/timers
  cp "$FIXTURES/precondition-note-1.json" root/mnt/test/.aiload-precondition.json
  trimmed_on() {
    touch -d "$1" root/var/lib/systemd/timers/stamp-fstrim.timer
    aiload inventory --sysroot root /mnt/test --json >inventory.json
  }
  trimmed_on 2020-01-01
  holds inventory.json '.mounts[0].preconditioned | .reached and .undone_by == null'
  trimmed_on 2037-01-05
  holds inventory.json '.mounts[0].preconditioned.undone_by | test("fstrim.timer on 2037-01-0")'
}
