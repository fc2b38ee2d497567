#!/usr/bin/env bats
# Containers, older kernels, and text that libraries read differently.
# shellcheck disable=SC2016 # the dollars are for inner shells
load common

READ='<op kind="read" percent="100" size="4K"/>'

@test "in a container that sees only its own part of cgroup v1, an I/O limit is disclosed and named" {
  need root loop mounts blkio
  device=$(new_device a)
  mkfs.xfs -q "$device"
  mount "$device" m
  CGROUP=/sys/fs/cgroup/blkio/${WORK##*/}
  mkdir "$CGROUP"
  echo "$(cat "/sys/block/${device#/dev/}/dev") 50" >"$CGROUP/blkio.throttle.read_iops_device"
  write_workload w.xml 4 50 "$READ"
  # Docker mounts the container's cgroup in place of the root, and /proc/self/cgroup keeps the whole path.
  run unshare -m sh -ec 'echo $$ >"$0/cgroup.procs"; mount --bind "$0" /sys/fs/cgroup/blkio; exec "$@"' "$CGROUP" \
    "$AILOAD" run --workload w.xml --io direct --warmup 1 --runtime 2 -s r m
  holds r '.host.mounts[0].devices[0].io_limits == {read_iops: 50} and .points[0].limited_by == "io-limit"'
}

@test "a cgroup's limits are found wherever its hierarchy is mounted, and whichever part of it" {
  "$TOP/tests/support/nine-drive-server" root
  cp root/proc/self/mountinfo other-mounts
  limit_found() { # CGROUP-LINE MOUNTED-PART MOUNT-POINT TYPE-AND-OPTIONS FILE CONTENT
    echo "$1" >root/proc/self/cgroup
    { cat other-mounts && echo "50 28 0:40 $2 $3 ro - $4"; } >root/proc/self/mountinfo
    mkdir -p "root$3/job"
    echo "$6" >"root$3/$5"
    aiload inventory --sysroot root --json /mnt/test | jq '.mounts[0].devices[0].io_limits.read_iops'
    rm -r "root$3"
  }
  echo 9:0 >root/sys/class/block/md0/dev
  v1='cgroup cgroup rw,blkio' v2='cgroup2 cgroup2 rw'
  [ "$(limit_found 7:blkio:/docker/abc/job /docker/abc /sys/fs/cgroup/blkio "$v1" job/blkio.throttle.read_iops_device '9:0 51')" = 51 ]
  [ "$(limit_found 7:blkio:/job / /cgroup/blkio "$v1" job/blkio.throttle.read_iops_device '9:0 52')" = 52 ]
  [ "$(limit_found 0::/pod/abc/job /pod/abc /sys/fs/cgroup "$v2" job/io.max '9:0 riops=53')" = 53 ]
  [ "$(limit_found 0::/job / /sys/fs/cgroup/unified "$v2" io.max '9:0 riops=54')" = 54 ]
  # Version 1 does not throttle the cgroups below the one that has the limit.
  [ "$(limit_found 7:blkio:/docker/abc/job /docker/abc /sys/fs/cgroup/blkio "$v1" blkio.throttle.read_iops_device '9:0 55')" = null ]
  # The part that is mounted is another container's.
  [ "$(limit_found 0::/pod/abcdef /pod/abc /sys/fs/cgroup "$v2" io.max '9:0 riops=56')" = null ]
}

@test "a kernel whose rings cannot be shared is not said to share one" {
  need plain_build shared_ring disk
  write_workload w.xml 2 50 "$READ"
  on_old_kernel() { QUIRKS=linux-5.10 LD_PRELOAD=$BUILD/tests/support/quirks.so "$AILOAD" "$@" --workload w.xml --io direct m; }
  contains "$(aiload plan --workload w.xml --io direct m)" shared-ring
  run on_old_kernel plan
  lacks "$output" shared-ring
  contains "$output" 'Linux 5.11'
  on_old_kernel run --warmup 0 --runtime 0.5 -s auto || [ $? = 3 ]
  holds auto '.engine == "posix" and .paths.read == "call" and .points[0].op_count > 0'
  on_old_kernel run --warmup 0 --runtime 0.5 --engine io_uring -s own || [ $? = 3 ]
  holds own '.engine == "io_uring" and .paths.read == "own-ring" and .points[0].op_count > 0'
}

@test "JSON with text beyond ASCII is read whole, and as strictly as any other" {
  jq '.label = "München 東京 🗼"' "$FIXTURES/golden/run.json" >good.json
  aiload report good.json --format json >read.json
  holds read.json '.label == "München 東京 🗼"'
  printf '{"label": "München",}' >comma.json
  refused bad-json comma.json 21 -- report comma.json
  printf '{"label": "München"} {}' >two.json
  refused bad-json two.json -- report two.json
  printf '{"label": "München' >short.json
  refused truncated-json short.json -- report short.json
  printf '{"label": "M\xfcnchen"}' >latin-1.json
  refused bad-json latin-1.json UTF-8 -- report latin-1.json
}
