#!/usr/bin/env bats
# What a point costs follows what it touches, and not the size of the set.
load common

# A job is 2,000 files, of which a second reads about forty.
LADDER=(run --workload w.xml --warmup 0 --runtime 1 --load '1 2 3')

many_files() {
  echo "<workload name='MANY'><limits overall-rate='0' stream-rate='0' balance='100'/>
    <component name='W' instances='2' ops-per-second='2'><files directories='1' per-directory='3' size='8K'/>
    <op kind='write' percent='100' size='8K'/></component>
    <component name='R' instances='2' ops-per-second='20'><files directories='10' per-directory='100' size='8K'/>
    <op kind='read' percent='100' size='8K'/></component></workload>" >w.xml
  measure run --workload w.xml --warmup 0 --runtime 0.1 --load 3 --io direct m
}

@test "a ladder opens each file once, and after that only those that were touched" {
  need_plain_build
  need_disk
  many_files
  strace -f -qq -o trace -e trace=openat,statx,fadvise64 "$AILOAD" "${LADDER[@]}" -s r m
  opens=$(grep -c 'openat(.*"file-[0-9]*.dat"' trace)
  [ "$opens" -ge 6018 ]
  [ "$opens" -le 6400 ]
  [ "$(grep -c 'statx(.*"file-[0-9]*.dat"' trace)" -le 400 ]
  # Only the last point's files are still cached.
  [ "$(data_files | grep /job-0/R- | xargs fincore -nb -o PAGES | grep -vcw 0)" -le 42 ]
}

@test "slices check the whole set once for each variant, and leave nothing cached for the next" {
  need_plain_build
  need_disk
  many_files
  strace -f -qq -o trace -e trace=openat "$AILOAD" sweep --workload w.xml --warmup 0 --runtime 0.1 --load 1 --dir a=m --dir b=m --until 1000 --execute
  [ "$(grep -c 'openat(.*"file-[0-9]*.dat"' trace)" -le 4600 ]
  [ "$(data_files | xargs fincore -nb -o PAGES | grep -vcw 0)" = 0 ]
}

@test "threads: a file that was hollowed or swapped before a point is caught, and the point is measured again" {
  need_disk
  many_files
  # The same seed touches the same files, so one run shows which the second point is the first to read.
  cached() { data_files | grep /job-0/R- | xargs fincore -nr -o PAGES,FILE | awk '$1 > 0 { print $2 }'; }
  measure "${LADDER[@]}" --load 1 --runtime 3 m
  cached >first
  measure "${LADDER[@]}" --load '1 2' --runtime 0.5 m
  mapfile -t later < <(cached | grep -vxFf first)
  start "${LADDER[@]}" --load '1 2' --runtime 2 -s r m
  await logged 1/2 "$MEASURING"
  fallocate -p -o 0 -l 4K "${later[0]}"
  head -c 8K /dev/urandom >other
  mv other "${later[1]}"
  finish
  logged '[point-repeated]' 2/2
  holds r '[.points[].valid] == [true, true] and .points[1].populating.rebuilt_files == 2'
  [ "$(zstdcat results/r/timeline.csv.zst | grep -c ',2,measure,[0-9]*,R,')" = 2 ]
}

@test "a file that gains a second name between points is never written through" {
  need_disk
  echo "<workload name='WRITES'><limits overall-rate='0' stream-rate='0' balance='100'/>
    <component name='W' instances='1' ops-per-second='20'><files directories='2' per-directory='1000' size='8K'/>
    <op kind='write' percent='100' size='8K'/></component></workload>" >w.xml
  measure run --workload w.xml --warmup 0 --runtime 0.1 --load 2 m
  sleep 0.1
  touch before
  measure "${LADDER[@]}" --load 1 --runtime 2.5 m
  mapfile -t spared < <(find m/aiload-data/WRITES-*/job-0 -name '*.dat' ! -newer before)
  mkdir copies
  start "${LADDER[@]}" --load '1 2' --runtime 2 -s r m
  await logged 1/2 "$MEASURING"
  ln --backup=numbered -t copies "${spared[@]}"
  finish
  [ "$(find copies -type f | wc -l)" -gt 1900 ]
  [ -z "$(find copies -type f -newer before)" ]
  holds r '[.points[].valid] == [true, true]'
}

@test "what a point will write is checked before it, and the rest of those files are not" {
  need_plain_build
  need_disk
  many_files
  sed -i "s/<op kind='read' percent='100'/<op kind='write' percent='50' size='8K'\/><op kind='read' percent='50'/" w.xml
  measure run --workload w.xml --warmup 0 --runtime 0.1 --load 3 m
  strace -f -qq -o trace -e trace=openat "$AILOAD" "${LADDER[@]}" -s r m
  [ "$(grep -c 'openat(.*"file-[0-9]*.dat"' trace)" -le 6600 ]
}

@test "a folder that went before a point is not blamed on it, and the discarded errors are told" {
  need_disk
  echo "<workload name='STATS'><limits overall-rate='0' stream-rate='0' balance='100'/>
    <component name='S' instances='1' ops-per-second='10'><files directories='400' per-directory='1' size='4K'/>
    <op kind='read' percent='100' size='4K'/></component></workload>" >w.xml
  measure "${LADDER[@]}" --load 1 --runtime 2.5 m
  mapfile -t unread < <(data_files | xargs fincore -nr -o PAGES,FILE | awk '$1 == 0 { print $2 }')
  start "${LADDER[@]}" --load '1 2' --runtime 2 -s r m
  await logged 1/2 "$MEASURING"
  rm -r "${unread[@]%/*}"
  finish
  holds r '[.points[].valid] == [true, true] and .points[1].populating.discarded_errors > 10'
  warns r attempt-discarded
}

@test "damage to a file that a point never touched excuses none of its errors" {
  mount_faulty f
  write_workload w.xml 1 5 "<op kind='read' percent='100' size='4K'/>"
  sed -i "s/<files [^>]*>/<files directories='1' per-directory='400' size='4K'\/>/" w.xml
  strace -f -qq -o trace -e trace=openat2 "$AILOAD" "${LADDER[@]}" --load '1 2' --runtime 2.5 f || true
  untouched=$(data_files f | grep /job-0/ | grep -vFf <(grep -o 'job-0/[^"]*dat' trace) | head -1)
  start "${LADDER[@]}" --load '1 2' --runtime 2 -s r f
  await logged 1/2 "$MEASURING"
  truncate -s 1K "/dev/shm/${WORK##*/}/$untouched"
  await logged 2/2 "$MEASURING"
  inject f 'read .dat error 5'
  sleep 0.7
  inject f ''
  finish
  lacks "$(cat log)" '[point-repeated]'
  holds r '.points[1] | .errors > 0 and (.valid | not)'
}

@test "threads: clean removes files side by side, and still leaves what is not its own" {
  many_files
  foreign=$(echo m/aiload-data/MANY-*/job-1/R-1/dir-4)/notes.txt
  echo mine >"$foreign"
  if [ -z "${SANITIZED:-}" ]; then
    strace -f -qq -o trace -e trace=unlinkat "$AILOAD" clean --json m >out || true
    [ "$(awk '/file-/ { print $1 }' trace | sort -u | wc -l)" -gt 1 ]
  else
    aiload clean --json m >out || true
  fi
  holds out '.removed[0].files == 6018 and .removed[0].bytes == 6018 * 8192 and (.left | length) == 1'
  [ "$(find m -name '*.dat' -o -name '*.txt')" = "$foreign" ]
}
