# shellcheck shell=bash disable=SC2016 # the dollars are for jq and inner shells
# Three hosts, each with its own name, address, clock, mounts and drive, on a bridge
# behind which the guest itself serves NFS. Rank 0 is on the host a, which keeps the results.
# shellcheck source=common.bash
. /run/tests/common.bash
modprobe -a nfsd nfsv4 veth bridge
await_disks 4 'nvme?n1'
mapfile -t DRIVES < <(find /dev -name 'nvme?n1' | sort)
declare -A NUMBER=([a]=1 [b]=2 [c]=3)
mkdir -p /mnt/{export,shared,local} /var/lib/nfs/v4recovery /dev/shm /run/hosts /tmp/work results
for drive in "${DRIVES[@]}"; do mkfs.xfs -q "$drive"; done
mount "${DRIVES[0]}" /mnt/export
printf '%s\n' '127.0.0.1 localhost' '10.0.0.1 a' '10.0.0.2 b' '10.0.0.3 c' >/etc/hosts
echo +io >/sys/fs/cgroup/cgroup.subtree_control

ip link add switch type bridge
ip address add 10.0.0.254/24 dev switch
ip link set switch up
touch /etc/exports /var/lib/nfs/{etab,rmtab}
mount -t nfsd none /proc/fs/nfsd
exportfs -o rw,fsid=0,no_root_squash 10.0.0.0/24:/mnt/export
rpc.mountd -N 3
rpc.nfsd -N 3 --grace-time 10 --lease-time 10 8

# It stands in for ssh.
cat >/run/on <<'END'
#!/bin/sh
host=$1
shift
echo $$ >/sys/fs/cgroup/$host/cgroup.procs
exec nsenter -a -t "$(cat /run/hosts/$host)" sh -c "cd /tmp/work; $*"
END
chmod +x /run/on
on() { /run/on "$@"; }

boot_host() { # NAME
  local number=${NUMBER[$1]}
  mkdir -p "/sys/fs/cgroup/$1"
  unshare --uts --net --ipc --mount --time --monotonic $((number * 1000)) --fork sleep infinity &
  until pgrep -P $! -x sleep >"/run/hosts/$1"; do sleep 0.1; done
  ip link add "to-$1" type veth peer name eth0 netns "$(<"/run/hosts/$1")"
  ip link set "to-$1" master switch up
  on "$1" "hostname $1; ip link set lo up; ip address add 10.0.0.$number/24 dev eth0; ip link set eth0 up
    mount -t sysfs none /sys; mount -t cgroup2 none /sys/fs/cgroup; mount -t tmpfs none /dev/shm; mount -t tmpfs none /tmp/work
    mkdir /tmp/work/results; umount /mnt/export; mount ${DRIVES[number]} /mnt/local; mount -o vers=4.2 10.0.0.254:/ /mnt/shared"
}
for host in a b c; do boot_host $host; done
on a mount --bind /tmp/results /tmp/work/results

ranks() { on a "UCX_TLS=tcp,self timeout 150 mpiexec -launcher rsh -launcher-exec /run/on -hosts a,b,c aiload-mpi ${*@Q}"; }
on_ranks() { ranks "$@" || [ $? = 3 ]; }
jobs_on() { on "$1" "cd $2/aiload-data/*/ && echo job-*"; }

cat >/run/steps.xml <<'END'
<workload name="STEPS">
  <training name="T" batch="1" readers="1" prefetch="3" compute="100ms"><files directories="1" per-directory="6" size="64K"/></training>
</workload>
END
TRAIN=(run --workload /run/steps.xml --warmup 1 --runtime 4 --load 3)

three_hosts_share_one_export() {
  ranks plan --dataset-per-job 64M --load 3 --json /mnt/shared >plan.json
  aiload plan --dataset-per-job 64M --load 3 --json /mnt/export >alone.json
  [ "$(jq -c '[.needs[] | select(.resource == "space").needed] | unique' plan.json)" = "[$(jq .needs[0].needed alone.json)]" ]
  on_ranks "${MAIN[@]}" --load 3 -s main /mnt/shared
  holds main '[.clients[].host.name] == ["a", "b", "c"] and all(.clients[]; .host.mounts[0].nfs.server == "10.0.0.254")'
  holds main '.points[0] | .errors == 0 and all(.clients[]; .jobs == 1 and .op_count > 0) and [.nfs[].client] == ["a", "b", "c"]
    and (.memory_bytes > 5e9)'
  lacks_warning main data-set-unlocked
  [ -z "$(on b ls results)" ]

  # With other loads and orders, each host reads and overwrites what another has written.
  on_ranks "${RUN[@]}" --io buffered --verify --load 3 -s first /mnt/shared
  on_ranks "${RUN[@]}" --io buffered --verify --load '3 4' -s moved c:/mnt/shared 10.0.0.1:/mnt/shared b:/mnt/shared
  holds moved 'all(.points[]; .errors == 0 and .populating.rebuilt_files == 0) and [.points[1].clients[].jobs] == [1, 1, 2]'
  ranks clean /mnt/shared
  [ -z "$(ls -A /mnt/export)" ]
}

three_hosts_train_on_one_corpus_and_share_a_checkpoint() {
  on_ranks "${TRAIN[@]}" --load '1 3 4' --runtime 2 --checkpoint 6M --verify -s corpus /mnt/shared
  holds corpus 'all(.points[]; .errors == 0 and .training.corpus_files == 6 * .load and .training.steps > 0 and .checkpoint.restore_seconds > 0)'
  ranks clean /mnt/shared
  [ -z "$(ls -A /mnt/export)" ]
}

each_host_has_a_drive_of_its_own() {
  ranks plan --dataset-per-job 600M --load 3 --json /mnt/local >plan.json
  [ "$(jq '[.needs[] | select(.resource == "space" and .fits).filesystem] | unique | length' plan.json)" = 3 ]
  names=("${DRIVES[@]:1}")
  on_ranks "${RUN[@]}" --runtime 0.1 --load 4 /mnt/local
  before=$(bytes_read_by "${names[@]#/dev/}")
  on_ranks "${RUN[@]}" --warmup 0 --runtime 4 --load 4 -s local /mnt/local
  read_bytes=$(($(bytes_read_by "${names[@]#/dev/}") - before))
  holds local ".points[0] | .errors == 0 and (.read_bytes | near($read_bytes; 0.15)) and ([.clients[].devices[0].name] | unique | length) == 3"
  lacks_warning local other-io
  [ "$(jobs_on a /mnt/local), $(jobs_on b /mnt/local), $(jobs_on c /mnt/local)" = 'job-0 job-3, job-1, job-2' ]
  holds local '.points[0] | [.devices[].client] == ["a", "b", "c"]'
  says local "c:${DRIVES[3]#/dev/}"
  [ "$(ranks clean --json /mnt/local | jq '.removed | length')" = 3 ]
}

one_slow_host_stalls_the_accelerators_of_all() {
  on_ranks "${TRAIN[@]}" --io direct -s even /mnt/local
  holds even '.points[0].training | .utilisation > 80 and .corpus_files == 6'
  limit() { echo "$(<"/sys/block/${DRIVES[3]#/dev/}/dev") riops=$1" >/sys/fs/cgroup/c/io.max; }
  limit 4
  on_ranks "${TRAIN[@]}" --io direct --runtime 6 -s slow /mnt/local
  limit max
  holds slow '.points[0] | .training.utilisation as $all | $all < 65 and all(.clients[]; (.utilisation | near($all; 0.05)) and .ops_per_s < 7)'
  warns slow slow-client 'client 2' c
}

# Starts a ladder as SUFFIX, and waits for its second point. Its status goes to the file "status".
start_ladder() { # SUFFIX
  rm -f log status
  { ranks "${RUN[@]}" --warmup 0 --runtime 5 --load '3 4 5 6' --client-timeout 10 -s "$1" /mnt/local && echo 0 >status || echo $? >status; } >log 2>&1 &
  until grep -qs "point 2/.*$MEASURING" log || [ -e status ]; do sleep 0.2; done
  [ ! -e status ]
}

a_host_that_is_cut_off_ends_the_run_by_name() {
  start_ladder cut
  ip link set to-c down
  wait $!
  ip link set to-c up
  cat log
  [ "$(<status)" = 1 ]
  logged '[client-lost]' 'client 2' c
  holds cut '.status == "failed" and (.error | startswith("client 2 (c)")) and .points[0].load == 3'
  while pgrep -x aiload-mpi; do sleep 1; done
  on_ranks run --resume results/cut
  holds cut '.status == "complete" and [.points[].load] == [3, 4, 5, 6]'
}

a_rank_that_is_killed_ends_the_run_by_name() {
  start_ladder killed
  pkill -9 -x --ns "$(</run/hosts/b)" --nslist uts aiload-mpi
  wait $!
  cat log
  [ "$(<status)" != 0 ]
  # Whichever notices it first names it: the launcher, or rank 0.
  logged 'RUNNING AT b' || logged '[client-lost]' 'client 1' b
  holds killed '.status != "complete" and .points[0].load == 3'
}

run_tests three_hosts_share_one_export three_hosts_train_on_one_corpus_and_share_a_checkpoint each_host_has_a_drive_of_its_own \
  one_slow_host_stalls_the_accelerators_of_all a_host_that_is_cut_off_ends_the_run_by_name a_rank_that_is_killed_ends_the_run_by_name
