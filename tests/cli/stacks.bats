#!/usr/bin/env bats
# Stacks that cannot be had for real, from stand-ins. tests/guest has those that can.
load common

with_quirks() { # NAME ARGUMENT...
  need_plain_build
  need_disk
  QUIRKS=$1 LD_PRELOAD=$BUILD/tests/support/quirks.so "$AILOAD" "${@:2}" || [ $? = 3 ]
}

@test "where cache hits count as reads, the cache share is unknown and direct I/O unconfirmed" {
  for io in buffered direct; do
    with_quirks zfs run "${SMALL[@]}" --engine posix --io $io -s $io m
    holds $io '.points[0] | .cache_share == null and (.cache_share_reason | length > 0)'
  done
  warns buffered data-set-fits-memory
  warns direct direct-io-unconfirmed
  measure run "${SMALL[@]}" --io direct -s plain m
  lacks_warning plain direct-io-unconfirmed
  # The reason differs from that for a file system whose reads move no counter.
  with_quirks lustre run "${SMALL[@]}" --runtime 0.1 --engine posix --io direct -s uncounted m
  holds uncounted ".points[0].cache_share_reason | length > 0 and . != $(jq .points[0].cache_share_reason results/direct/result.json)"
}

@test "where direct reads are not counted and locks are missing, a run says so and goes on" {
  with_quirks lustre run "${SMALL[@]}" --engine posix --io direct -s r m
  holds r '.status == "complete" and (.points[0] | .cache_share == null and (.cache_share_reason | length > 0))'
  warns r data-set-unlocked
  mentions "$(with_quirks lustre clean m 2>&1)" '[data-set-unlocked]'
  [ "$(ls -A m)" = "" ]
}

@test "alignment is found by trial where nothing states it" {
  mount_faulty f
  inject f 'read / align 8192' 'write .dat align 8192'
  write_workload w.xml 1 50 '<op kind="read" percent="100" size="512"/>'
  mentions "$(aiload plan --workload w.xml --io direct f 2>&1)" '[unknown-alignment]' 512
  refused misaligned 8192 -- run --workload w.xml --io direct --warmup 0 --runtime 1 f
  [ -z "$(data_files f)" ]
  refused misaligned 8192 -- plan --workload w.xml --io direct f
}

# bats test_tags=slow
@test "a grid starts at whole pages where nothing states an alignment, and deals out every file" {
  need_plain_build
  mount_faulty f
  strace -f -qq -e trace=openat2,write -s 60 -o trace "$AILOAD" baseline --size 160M --streams 1 --grid --warmup 0 --runtime 0.1 -s r f >out 2>log
  holds r '[.tests[] | select(.group == "grid")][0].block_bytes == 4096 and all(.tests[]; .errors == 0)'
  # The lines of progress that name a test and the next one enclose its calls.
  mapfile -t names < <(jq -r '[.tests[] | select(.group == "grid" and .block_bytes == 4194304)][:2][].name' results/r/result.json)
  [ "$(sed -n "/${names[0]}\\b/,/${names[1]}\\b/p" trace | grep -o 'FILES-[0-9]*' | sort -u | wc -l)" -gt 1 ]
}

@test "a mount's own read-ahead is recorded and compared" {
  need_root
  mount_faulty f
  for kib in 128 4096; do
    echo $kib >"/sys/class/bdi/$(findmnt -rno MAJ:MIN f)/read_ahead_kb"
    measure run "${SMALL[@]}" --runtime 0.2 -s $kib f
  done
  aiload compare results/128 results/4096 --json >c.json
  holds c.json '.differences == [{what: "read-ahead bytes", values: ["131072", "4194304"]}]'
}

@test "a complete data set on a read-only mount serves a workload that only reads" {
  reader=(--workload "$FIXTURES/lenient.xml" --warmup 0 --runtime 0.5)
  mount_image m 320M mkfs.xfs -q
  measure run "${reader[@]}" --load 2 m
  measure run "${SMALL[@]}" --runtime 0.1 m
  touch "$(data_files | grep LENIENT | head -1)"
  mount -o remount,ro m
  aiload run "${reader[@]}" --load "1 2" --verify -s r m
  holds r '.score.load == 2'
  aiload search "${reader[@]}" -s searched m
  holds searched '.score.load == 2 and .score.stopped_by == "capacity"'
  refused does-not-fit 3 2 -- run "${reader[@]}" --load 3 m
  refused unwritable 'Read-only file system' -- run "${SMALL[@]}" m
}

@test "an arm64 CPU is named, and the huge page settings are recorded" {
  mkdir -p root/proc/sys/vm root/sys/kernel/mm/transparent_hugepage
  printf 'processor\t: 0\nBogoMIPS\t: 2100.00\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x1\nCPU part\t: 0xd40\n' >root/proc/cpuinfo
  echo 'always defer [defer+madvise] madvise never' >root/sys/kernel/mm/transparent_hugepage/defrag
  echo 512 >root/proc/sys/vm/nr_hugepages
  aiload inventory --sysroot root --json /x >host.json
  holds host.json '.cpu.model == "Arm Neoverse-V1" and .kernel.transparent_hugepage_defrag == "defer+madvise" and .vm.nr_hugepages == 512'
  sed -i s/0xd40/0xfff/ root/proc/cpuinfo
  mentions "$(aiload inventory --sysroot root /x)" 0x41 0xfff
}

@test "a host can be given by any of its addresses" {
  # Nothing is sent to them: they are only compared with this machine's own.
  for host in 127.0.0.2 '[::1]' ::1 '[0:0:0:0:0:0:0:1]' $(hostname -I); do
    aiload plan "${SMALL[@]}" --json "$host:$WORK/m" >plan.json
    holds plan.json ".needs[0].where == \"$WORK/m\""
    echo "$host $WORK/m" >clients
    echo CLIENT_MOUNTPOINTS=clients >rc
    aiload plan "${SMALL[@]}" -r rc >/dev/null
  done
  refused other-host 2001:db8::7 -- plan "${SMALL[@]}" '[2001:DB8:0::7]:/mnt'
}

@test "make mpi installs the headers that an mpicc lacks" {
  printf '#!/bin/sh\nexit 1\n' >mpicc
  chmod +x mpicc
  contains "$(MAKEFLAGS='' make -n -C "$TOP" mpi MPICC="$WORK/mpicc" REMAKE=true)" "packages build mpi"
  lacks "$(MAKEFLAGS='' make -n -C "$TOP" mpi MPICC=true REMAKE=true)" "build mpi"
}
