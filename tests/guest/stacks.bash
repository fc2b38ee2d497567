# shellcheck shell=bash disable=SC2016 # the dollars are for jq and awk
# Native NVMe multipath, NFS over the guest's loopback, DAX, and the limits of cgroup v2.
# shellcheck source=common.bash
. /run/tests/common.bash
modprobe -a nd_e820 nd_pmem nfsd
await_disks 2 'nvme?n1'
await_disks 1 pmem0
mapfile -t DRIVES < <(find /dev -name 'nvme?n1' | sort)
mkdir -p /mnt/{disk,v3,v4,dax} /var/lib/nfs/{v4recovery,sm,sm.bak}
mkfs.xfs -q "${DRIVES[0]}"
mount "${DRIVES[0]}" /mnt/disk
NAME=${DRIVES[0]#/dev/}
echo '+cpu +io +pids' >/sys/fs/cgroup/cgroup.subtree_control

touch /etc/exports /var/lib/nfs/{etab,rmtab}
grep -q ^_rpc: /etc/passwd || echo '_rpc:x:990:65534::/run/rpcbind:/bin/false' >>/etc/passwd
mount -t nfsd none /proc/fs/nfsd
rpcbind
rpc.statd
exportfs -o ro,fsid=0,no_root_squash 127.0.0.1:/mnt
exportfs -o rw,fsid=1,no_root_squash 127.0.0.1:/mnt/disk
rpc.mountd
rpc.nfsd --grace-time 10 --lease-time 10 4

read_by_paths() { (cd /sys/block && bytes_read_by "${NAME%n1}"c*n1); }

native_multipath_shows_each_drive_at_work() {
  main_job_agrees_with read_by_paths native --io direct /mnt/disk
  holds native '.host.mounts[0].devices[0].paths | length == 2'
  holds native '.points[0] | .read_bytes_per_s as $own | .devices | length == 1 and .[0].iops > 0 and (.[0].read_bytes_per_s | near($own; 0.15))'
  aiload provision --execute --mount /mnt/test "${DRIVES[1]}"
  aiload teardown --execute /mnt/test
}

# The distinct values of one file in the queue folder of each path.
queue_of_paths() { cat /sys/block/"${NAME%n1}"c*n1/queue/"$1" | sed -E 's/.*\[(.*)\].*/\1/' | sort -u | xargs; }

queue_settings_reach_every_native_path() {
  local head=/sys/block/$NAME/queue before during
  settings() { echo "$(queue_of_paths scheduler) $(queue_of_paths nomerges) $(queue_of_paths max_sectors_kb)" "$(<"$head/max_sectors_kb")" "$(<"$head/read_ahead_kb")"; }
  before=$(settings)
  aiload sweep --workload /run/tests/workload.xml --warmup 0 --runtime 2 --repeat 1 --dir a=/mnt/disk --execute -s paths \
    --queue scheduler=mq-deadline --queue nomerges=2 --queue max_sectors_kb=64 --queue read_ahead_kb=512 2>log &
  await_phase "$MEASURING"'\|^aiload: '
  during=$(settings)
  wait $! || [ $? = 3 ]
  [ "$during" = 'mq-deadline 2 64 64 512' ]
  [ "$(settings)" = "$before" ]
  holds paths/cell-1 '.host.mounts[0].devices[0] | .scheduler == "mq-deadline" and .read_ahead_bytes == 524288'
}

a_drive_that_counts_nothing_has_null_figures() {
  echo 0 | tee /sys/block/"${NAME%n1}"c*n1/queue/iostats
  measure -s uncounted /mnt/disk
  echo 1 | tee /sys/block/"${NAME%n1}"c*n1/queue/iostats
  holds uncounted '.points[0].devices[0] | .iops == null and .busy_share == null and (.reason | test("iostats"))'
}

# The bytes that READ calls brought from the server to the mount at $NFS.
read_from_server() { awk -v at="$NFS" '$1 == "device" { here = $5 == at } here && $1 == "bytes:" { print $6 }' /proc/self/mountstats; }

agrees_with_the_server() { # MOUNT
  NFS=$1
  main_job_agrees_with read_from_server "direct-${1##*/}" --io direct "$1"
  holds "direct-${1##*/}" '.points[0] | .cache_share < 0.1 and .devices == []'
  before=$(read_from_server)
  main_job --cache keep -s "buffered-${1##*/}" "$1"
  # The server also sent what was in flight or read ahead when the window closed, up to 23 MiB.
  holds "buffered-${1##*/}" ".points[0] | (1 - ($(read_from_server) - $before) / .read_bytes) as \$least
    | .errors == 0 and .cache_share > \$least - 0.1 and .cache_share < ([\$least + 23 * 1048576 / .read_bytes, 0] | max) + 0.1"
}

nfs_v3_agrees_with_the_server() {
  mount -o vers=3 127.0.0.1:/mnt/disk /mnt/v3
  agrees_with_the_server /mnt/v3
}

nfs_v4_agrees_with_the_server() {
  mount -o vers=4.2 127.0.0.1:/disk /mnt/v4
  agrees_with_the_server /mnt/v4
}

# The server's own count of calls of version 3, whose READ is the seventh procedure.
reads_served() { awk '$1 == "proc3" { print $9 }' /proc/net/rpc/nfsd; }

an_nfs_disclosure_is_a_clients() {
  mount -o vers=3,nconnect=2 127.0.0.1:/mnt/disk /mnt/v3
  echo 4096 >"/sys/class/bdi/$(findmnt -rno MAJ:MIN /mnt/v3)/read_ahead_kb"
  aiload inventory --template /mnt/v3 >sut.xml
  measure --runtime 0.1 /mnt/v3
  before=$(reads_served)
  measure --warmup 0 --runtime 4 --sut sut.xml -s client /mnt/v3
  served=$(($(reads_served) - before))
  umount /mnt/v3
  holds client '.host.mounts[0] | .read_ahead_bytes == 4194304
    and .nfs == {server: "127.0.0.1", path: "/mnt/disk", version: "3", transport: "tcp", nconnect: 2}'
  holds client ".points[0] | .read_bytes as \$read | .write_bytes as \$written | .ops.read as \$reads | .nfs | length == 1 and (.[0]
    | (.read_bytes | near(\$read; 0.05)) and (.write_bytes | near(\$written; 0.15)) and .all.retransmissions == 0
    and (.kinds.READ | (.count | near($served; 0.1)) and .round_trip_ms > 0 and .round_trip_ms < \$reads.latency_ms.mean + 1))"
  lacks_warning client sut-contradiction
  lacks_warning client nfs-retransmissions
  holds client '[.sut["bill-of-materials"][].type] | index("Client") != null and index("Server") == null'
  says client nconnect
  says client 1 /mnt/v3 READ
}

a_server_that_stalls_shows_as_retransmissions() {
  mount -o vers=3,timeo=5 127.0.0.1:/mnt/disk /mnt/v3
  measure --runtime 8 -s stalled /mnt/v3 2>log &
  await_phase "$MEASURING"
  fsfreeze --freeze /mnt/disk
  sleep 3
  fsfreeze --unfreeze /mnt/disk
  wait $!
  umount /mnt/v3
  holds stalled '.points[0].nfs[0].kinds.WRITE.retransmissions > 0'
  warns stalled nfs-retransmissions
}

nfs_read_ahead_is_compared() {
  for kib in 128 8192; do
    echo $kib >"/sys/class/bdi/$(findmnt -rno MAJ:MIN /mnt/v4)/read_ahead_kb"
    measure --runtime 0.2 -s "ahead-$kib" /mnt/v4
  done
  aiload compare results/ahead-* --json | jq -e '.differences == [{what: "read-ahead bytes", values: ["131072", "8388608"]}]'
}

one_export_mounted_twice_is_one_folder() {
  aiload clean /mnt/v3 /mnt/v4
  aiload plan --dataset-per-job 64M --load 2 --json /mnt/v3 /mnt/v4 | jq -e '[.needs[] | select(.resource == "space")] | length == 1'
  measure --load 2 --verify -s twice /mnt/v3 /mnt/v4
  holds twice '(.points[0].nfs | length) == 2 and .points[0].errors == 0'
  lacks_warning twice data-set-unlocked
  # Mounts of one superblock share their counters, which must not be counted twice.
  mkdir /mnt/again
  mount -o vers=3 127.0.0.1:/mnt/disk /mnt/again
  measure --load 2 --warmup 0 -s again /mnt/v3 /mnt/again
  umount /mnt/again
  holds again '.points[0] | .read_bytes as $read | .nfs | length == 1 and (.[0].read_bytes | near($read; 0.1))'
  aiload clean /mnt/v3 /mnt/v4
  [ "$(ls -A /mnt/disk)" = "" ]
}

a_run_on_nfs_resumes_only_there() {
  measure --runtime 0.2 -s nfs /mnt/v3
  umount /mnt/v3
  refused mount-changed /mnt/v3 -- run --resume results/nfs --num-runs 2
  mount -o vers=3 127.0.0.1:/mnt/disk /mnt/v3
  aiload run --resume results/nfs --num-runs 2 || [ $? = 3 ]
  holds nfs '.points | length == 2'
}

dax_has_no_cache_and_no_drive_figures() {
  mkfs.xfs -q -m reflink=0 /dev/pmem0
  mount -o dax /dev/pmem0 /mnt/dax
  main_job --runtime 0.1 /mnt/dax
  # No block layer counts these reads, but the shell's account of its children's calls does.
  # shellcheck disable=SC2317 # it is called by name
  read_by_calls() { awk '/^rchar/ { print $2 }' "/proc/$shell/io"; }
  shell=$BASHPID
  main_job_agrees_with read_by_calls dax --engine posix /mnt/dax
  holds dax '.host.mounts[0].dax and .warning_codes - ["memory-file-system", "data-set-fits-memory", "small-data-set", "cached-reads", "cached-writes"] == .warning_codes'
  holds dax '.points[0] | .cache_share == null and (.cache_share_reason | test("DAX")) and .devices[0].iops == null'
  says dax pmem0 DAX
}

# Moves the calling test into a new cgroup, with one FILE set to VALUE.
confine() {
  GROUP=/sys/fs/cgroup/limit-on-${1%.*}
  mkdir "$GROUP"
  echo "$2" >"$GROUP/$1"
  echo $BASHPID >"$GROUP/cgroup.procs"
}

group_count() { grep -oE "\\b$2[= ][0-9]+" "$GROUP/$1" | awk -F'[= ]' '{ sum += $2 } END { printf "%d\n", sum }'; }

a_cpu_quota_is_not_called_slow_storage() {
  main_job --runtime 0.1 /mnt/disk
  confine cpu.max 'max 100000'
  # It must not keep this shell from setting the quota before the warm-up ends.
  nice -n 19 aiload "${MAIN[@]}" --warmup 5 --runtime 6 -s quota /mnt/disk 2>log &
  # Set after aiload has planned, so that the cgroup's accounts are its only evidence.
  await_phase "$WARMING_UP"
  echo '20000 400000' >"$GROUP/cpu.max"
  wait $! || [ $? = 3 ]
  echo 'max 100000' >"$GROUP/cpu.max"
  # The quota holds it for most of the 6 s. The host can hold the whole guest too, which is a true pause.
  holds quota '.points[0] | .limited_by == "generator" and .generator.throttled_share > 0.5 and .paused_seconds < 1.5'
  holds quota ".points[0].cpu_seconds * 1e6 < $(group_count cpu.stat usage_usec)"
  echo '50000 100000' >"$GROUP/cpu.max"
  mentions "$(aiload plan --quick /mnt/disk 2>&1)" '[limited-cpus]' 0.5 2
}

an_io_limit_is_disclosed_and_named() {
  main_job --runtime 0.1 /mnt/disk
  confine io.max "$(cat "/sys/block/$NAME/dev") riops=50"
  main_job --io direct --warmup 1 --runtime 4 -s limited /mnt/disk
  holds limited '.points[0] | .limited_by == "io-limit" and .ops.read.ops_per_s < 55'
  holds limited ".points[0].read_bytes / $(grep "^$(cat "/sys/block/$NAME/dev") " "$GROUP/io.stat" | grep -oP 'rbytes=\K\d+') | . > 0.5 and . < 1"
  warns limited io-limit 50 IOPS "$NAME"
}

a_task_limit_fails_no_op() {
  mkdir -p /mnt/disk/{lower,upper,work} /mnt/overlay
  mount -t overlay -o lowerdir=/mnt/disk/lower,upperdir=/mnt/disk/upper,workdir=/mnt/disk/work none /mnt/overlay
  sed 's/instances="2" ops-per-second="20"/instances="32" ops-per-second="1000"/; s/3M/512K/' /run/tests/workload.xml >busy.xml
  confine pids.max 12
  measure --workload busy.xml --io buffered --engine io_uring -s tasks /mnt/overlay
  holds tasks '.points[0] | .errors == 0 and .limited_by == "generator" and .generator.out_of_threads'
  main_job_agrees_with read_by_paths few-tasks --io direct --engine io_uring /mnt/overlay
  [ "$(cat "$GROUP/pids.peak")" -le 12 ]
}

a_frozen_cgroup_is_a_pause() {
  mkdir /sys/fs/cgroup/frozen
  (echo $BASHPID >/sys/fs/cgroup/frozen/cgroup.procs && measure --warmup 0 --runtime 8 -s frozen /mnt/disk 2>log) &
  await_phase "$MEASURING"
  echo 1 >/sys/fs/cgroup/frozen/cgroup.freeze
  sleep 2
  echo 0 >/sys/fs/cgroup/frozen/cgroup.freeze
  wait $!
  holds frozen '.points[0] | .paused_seconds > 1.8 and .paused_seconds < 3.5 and .limited_by != "storage"'
  warns frozen paused
}

cold_metadata_is_read_from_the_drive() {
  echo '<workload name="NAMES"><component name="C" instances="1" ops-per-second="100">
    <files directories="4" per-directory="100" size="512"/><op kind="stat" percent="100"/></component></workload>' >names.xml
  measure --workload names.xml --warmup 0 -s warm /mnt/disk
  measure --workload names.xml --warmup 0 --cold-metadata -s cold /mnt/disk
  holds warm '.points[0].devices[0].read_bytes_per_s == 0'
  holds cold '.points[0].devices[0].read_bytes_per_s > 20000'
  holds cold .settings.cold_metadata
}

training_on_nfs_reaches_the_server() {
  mkdir /mnt/corpus
  mount -t nfs -o vers=4.2 127.0.0.1:/disk /mnt/corpus
  local before
  measure --workload RETINANET --dataset-per-job 32M --io buffered --runtime 0.1 /mnt/corpus
  before=$(awk '$1 == "io" { print $2 }' /proc/net/rpc/nfsd)
  measure --workload RETINANET --dataset-per-job 32M --io buffered --readers 2 --checkpoint 5M --warmup 0 --runtime 8 -s trained /mnt/corpus
  holds trained ".points[0] | .errors == 0 and .checkpoint.restore_seconds > 0
    and $(awk '$1 == "io" { print $2 }' /proc/net/rpc/nfsd) - $before > 0.9 * .read_bytes + .checkpoint.bytes"
  umount /mnt/corpus
}

sysctls_are_restored_with_their_rivals() {
  local sweep=(sweep --workload /run/tests/workload.xml --warmup 0 --repeat 1 --dir a=/mnt/disk --execute
    --sysctl vm.dirty_bytes=8388608 --sysctl vm.dirty_bytes=16777216 --sysctl fs.lease-break-time=30)
  local files=(/proc/sys/vm/dirty_{ratio,bytes} /proc/sys/fs/lease-break-time) before
  echo 23 >"${files[0]}"
  before=$(cat "${files[@]}")
  aiload "${sweep[@]}" --runtime 0.5 -s tuned || [ $? = 3 ]
  holds tuned/cell-2 '.tuned["vm.dirty_bytes"] == "16777216" and .host.vm.dirty_ratio == 0'
  [ "$(cat "${files[@]}")" = "$before" ]
  aiload "${sweep[@]}" --runtime 60 -s killed 2>log &
  await_phase "$MEASURING"
  kill -9 $!
  wait $! || true
  [ "$(cat "${files[@]}" | xargs)" = "0 8388608 30" ]
  aiload teardown --execute results/killed
  [ "$(cat "${files[@]}")" = "$before" ]
}

run_tests native_multipath_shows_each_drive_at_work queue_settings_reach_every_native_path \
  a_drive_that_counts_nothing_has_null_figures dax_has_no_cache_and_no_drive_figures \
  an_nfs_disclosure_is_a_clients a_server_that_stalls_shows_as_retransmissions \
  nfs_v3_agrees_with_the_server nfs_v4_agrees_with_the_server nfs_read_ahead_is_compared one_export_mounted_twice_is_one_folder \
  a_run_on_nfs_resumes_only_there training_on_nfs_reaches_the_server cold_metadata_is_read_from_the_drive \
  a_cpu_quota_is_not_called_slow_storage an_io_limit_is_disclosed_and_named a_task_limit_fails_no_op \
  a_frozen_cgroup_is_a_pause sysctls_are_restored_with_their_rivals
