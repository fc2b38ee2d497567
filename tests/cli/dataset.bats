#!/usr/bin/env bats
load common

@test "a second run reuses the set" {
  measure run "${SMALL[@]}" m
  data_files | xargs stat -c '%i %W' >before
  measure run "${SMALL[@]}" --seed 9 --engine posix -s r m
  data_files | xargs stat -c '%i %W' | cmp - before
  holds r '.points[0].populating.bytes == 0'
}

damage_is_rebuilt() {
  measure run "${SMALL[@]}" "$1"
  mapfile -t files < <(data_files "$1" | grep READS)
  rm "${files[0]}"
  truncate -s 4096 "${files[1]}"
  for file in "${files[@]:2:3}"; do
    size=$(stat -c %s "$file")
    : >"$file"
    case $file in
    "${files[2]}") truncate -s "$size" "$file" ;;
    "${files[3]}") fallocate -l "$size" "$file" && cat "$file" >/dev/null ;;
    *) yes | head -c "$size" >"$file" ;;
    esac
  done
  fallocate -p -o 8192 -l 4096 "${files[5]}"
  rm -r "$(dirname "${files[15]}")"
  measure run "${SMALL[@]}" --runtime 2 --verify -s r "$1"
  holds r '.points[0] | .populating.rebuilt_files == 10 and .errors == 0'
}

@test "missing, truncated, sparse and fallocated files are rebuilt" {
  damage_is_rebuilt m
}

@test "they are rebuilt on XFS too" {
  mount_image x 320M mkfs.xfs -q
  damage_is_rebuilt x
}

@test "they are rebuilt on a file system that reports no holes" {
  mount_faulty f
  measure run "${SMALL[@]}" f
  fallocate -p -o 4096 -l 4096 "$(data_files "/dev/shm/${WORK##*/}" | head -1)"
  measure run "${SMALL[@]}" --verify -s r f
  holds r '.points[0] | .populating.rebuilt_files == 1 and .errors == 0'
}

@test "populating is completed after kill -9" {
  mount_faulty f
  inject f 'write READS-1/dir-1/file-6 hang 0'
  start run "${SMALL[@]}" --load 2 f
  await sh -c 'ls f/aiload-data/*/job-1/READS-1/dir-1/file-6.dat'
  sleep 0.3
  kill -9 "$PID"
  finish
  inject f
  measure run "${SMALL[@]}" --load 2 --verify -s r f
  holds r '.points[0] | .errors == 0 and .populating.bytes > 0 and .populating.bytes < .dataset_bytes'
  [ "$(data_files f | wc -l)" = 38 ]
}

@test "a set with other parameters is another set, and plan lists both" {
  sed 's/size="64K"\/>/size="64K" compress-percent="50"\/>/' "$FIXTURES/all-kinds.xml" >other.xml
  measure run "${SMALL[@]}" m
  measure run "${SMALL[@]}" --workload other.xml -s r m
  holds r '.points[0] | .populating.bytes == .dataset_bytes'
  aiload plan "${SMALL[@]}" --json m >plan.json
  holds plan.json '[.sets[].bytes] == [2293760, 2293760] and .needs[0].needed == 0'
  sets=(m/aiload-data/*)
  cp "${sets[0]}/manifest.json" kept
  cp "${sets[1]}/manifest.json" "${sets[0]}"
  cp kept "${sets[1]}/manifest.json"
  refused unusable-set "$WORK/m/aiload-data" 'aiload clean --set' -- run "${SMALL[@]}" m
  aiload clean --set "${sets[0]##*/}" m
  [ "$(echo m/aiload-data/*)" = "${sets[1]}" ]
  refused no-such-set .. -- clean --set .. m
}

@test "a lock keeps a second run and a clean off the set" {
  start run "${SMALL[@]}" --runtime 60 -s first m
  await logged "$MEASURING"
  refused in-use aiload-data -- run "${SMALL[@]}" -s second m
  refused in-use aiload-data -- clean m
  refused in-use results/first -- run --resume results/first
  [ ! -e results/second ]
  [ "$(data_files | wc -l)" = 19 ]
}

@test "a folder named aiload-data that is not ours is refused" {
  mkdir m/aiload-data elsewhere n
  echo mine >m/aiload-data/thesis
  ln -s ../elsewhere n/aiload-data
  for command in run plan; do
    refused foreign-files m/aiload-data -- $command "${SMALL[@]}" m
    refused unusable-folder n/aiload-data -- $command "${SMALL[@]}" n
  done
  refused foreign-files m/aiload-data -- clean m
  [ "$(find m elsewhere -print0 | xargs -0)" = "m m/aiload-data m/aiload-data/thesis elsewhere" ]
}

@test "no link leads out of the set" {
  measure run "${SMALL[@]}" m
  set=$(echo m/aiload-data/ALL*)
  mkdir outside
  cp -r "$set/job-0/WRITES-0/dir-0" "$set/job-0/finished" outside
  md5sum outside/finished outside/dir-0/* >sums
  for name in WRITES-0/dir-0/file-1.dat WRITES-0/dir-0 finished; do
    mv "$set/job-0/$name" aside
    ln -s "$WORK/outside/${name#WRITES-0/}" "$set/job-0/$name"
    run aiload run "${SMALL[@]}" m
    [ "$status" = 1 ]
    mentions "${lines[-1]}" "job-0/$name:"
    rm "$set/job-0/$name"
    mv aside "$set/job-0/$name"
  done
  ln -f outside/dir-0/* "$set/job-0/WRITES-0/dir-0"
  measure run "${SMALL[@]}" m
  ln -s "$WORK/outside" "$set/job-1"
  aiload clean m
  md5sum -c sums
}

@test "clean removes only our files and names what it left" {
  echo mine >m/beside
  measure run "${SMALL[@]}" m
  set=$(echo "$WORK"/m/aiload-data/ALL*)
  mkdir m/aiload-data/empty
  touch m/aiload-data/notes "$set/job-0/READS-0/dir-0/"{file-99.dat,file-01.dat}
  aiload clean --json m >out.json
  holds out.json '.removed[0].files == 19 and (.left | map(sub(".*/"; "")) | sort) == ["empty", "file-01.dat", "file-99.dat", "notes"]'
  mentions "$(aiload clean m)" "$WORK/m/aiload-data/notes"
  rm -r m/aiload-data/{notes,empty} "$set"/job-0/READS-0/dir-0/*
  aiload clean m
  [ "$(ls -A m)" = beside ]
}

@test "plan refuses a ladder that does not fit, and its remedy works" {
  mount_image x 400M mkfs.ext4 -q
  run aiload plan --quick x
  [ "$status" = 2 ]
  refusal=${lines[-1]}
  mentions "$refusal" '[does-not-fit]' space '--load 1'
  [[ $refusal =~ \ 7[0-9.]+\ MiB && $refusal =~ \ 3[0-9.]+\ MiB && $refusal =~ (--dataset-per-job\ [0-9]+M) ]]
  # shellcheck disable=SC2086 # an option and its value
  measure run --quick --warmup 0 --runtime 0.2 ${BASH_REMATCH[1]} x
  refused does-not-fit space -- run --quick x
}

@test "too few inodes, or no direct I/O, are found beforehand" {
  mount_image x 100M mkfs.ext4 -q -N 64
  refused does-not-fit inodes -- run "${SMALL[@]}" --load 5 x
  mkdir r
  mount -t ramfs none r
  refused no-direct-io '--io buffered' -- run "${SMALL[@]}" --io direct r
  [ "$(ls -A r)" = "" ]
}

@test "misaligned direct I/O is refused" {
  mount_image x 320M mkfs.xfs -q -s size=4096
  umount x
  mount "$(losetup -f --show -b 4096 x.img)" x
  sed 's/size="4K"/size="512"/' "$FIXTURES/all-kinds.xml" >fine.xml
  refused misaligned 4096 -- run --workload fine.xml --io direct x
}

@test "too few descriptors are found beforehand" {
  run prlimit --nofile=100:100 "$AILOAD" run "${SMALL[@]}" --load 50 m
  [ "$status" = 2 ]
  mentions "$output" '[does-not-fit]' descriptors 100 'ulimit -n'
}

@test "planning 10,000 jobs writes nothing and stays small" {
  need_plain_build
  /usr/bin/time -qo peak -f %M "$AILOAD" plan --load 10 --num-runs 1000 --json m >plan.json || [ $? = 2 ]
  holds plan.json '.highest_load == 10000 and .running_seconds == 600000 and .fits == false'
  [ "$(cat peak)" -lt 65536 ]
  [ "$(ls -A m)" = "" ]
}

@test "files deleted by hand are not credited" {
  measure run "${SMALL[@]}" m
  data_files | xargs rm
  aiload plan "${SMALL[@]}" --json m >plan.json
  holds plan.json '.needs[0].needed >= .dataset_bytes'
}

@test "a set with writes smaller than a block is reused too" {
  sed 's/size="4K"/size="1536"/; s/size="16K"/size="2560"/; s/second="10"/second="300"/' "$FIXTURES/all-kinds.xml" >fine.xml
  measure run "${SMALL[@]}" --workload fine.xml m
  measure run "${SMALL[@]}" --workload fine.xml -s r m
  holds r '.points[0] | .populating.bytes == 0 and .errors == 0'
}

@test "a data set of format 1 is reused, verified and cleaned" {
  tar -xf "$FIXTURES/format-1/dataset.tar.zst" -C m --no-same-owner
  measure run --workload "$FIXTURES/format-1/workload.xml" --warmup 0 --runtime 0.5 --verify -s r m
  holds r '.points[0] | .populating.bytes == 0 and .errors == 0 and .read_bytes > 0'
  aiload clean m
  [ "$(ls -A m)" = "" ]
}
