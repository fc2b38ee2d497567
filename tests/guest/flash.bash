# shellcheck shell=bash
# The steps of docs/rehearsal.md, from two bare NVMe drives to a disclosure. Each test builds on the last.
# shellcheck source=common.bash
. /run/tests/common.bash
await_disks 2 'nvme?n1'
DRIVES=(/dev/nvme?n1)

as_tester() { setpriv --reuid 1000 --regid 1000 --clear-groups "$@"; }
provision() { SUDO_UID=1000 SUDO_GID=1000 aiload provision --execute --mount /mnt/test "${DRIVES[@]}"; }

# The bytes in that column of the drives' statistics.
counted() { cat /sys/block/nvme?n1/stat | awk -v column="$1" '{ sum += $column } END { printf "%.0f\n", 512 * sum }'; }

new_flash_is_named() {
  provision
  as_tester aiload "${MAIN[@]}" -s fresh /mnt/test || [ $? = 3 ]
  holds fresh '.host.mounts[0] | .preconditioned == null and all(.devices[0].members[]; .solid_state)'
  warns fresh not-preconditioned /mnt/test
  aiload check results/fresh >said || [ $? = 3 ]
  mentions "$(<said)" /mnt/test preconditioned
  as_tester aiload clean /mnt/test
}

a_tester_preconditions_the_array() {
  as_tester aiload precondition /mnt/test
  written=$(counted 7) trimmed=$(counted 14)
  as_tester aiload precondition --execute --runtime 3 -s flash /mnt/test
  holds flash ".host.mounts[0].preconditioned | .reached and (.written_bytes | near($(counted 7) - $written; 0.1))
    and (.drive_writes | near(($(counted 7) - $written) / 1342177280; 0.1))"
  [ "$(counted 14)" = "$trimmed" ]
  [ ! -e /mnt/test/aiload-data ]
}

the_disclosure_says_so() {
  as_tester aiload inventory --template /mnt/test >sut.xml
  as_tester aiload "${MAIN[@]}" --load 1 --num-runs 2 --warmup auto --sut sut.xml -s rehearsal /mnt/test || [ $? = 3 ]
  holds rehearsal '.host.mounts[0].preconditioned.reached and all(.points[]; .errors == 0 and .warmup_seconds >= 6)'
  lacks_warning rehearsal not-preconditioned
  [ "$(aiload check results/rehearsal --json | jq -c .unpreconditioned)" = '[]' ]
  aiload report results/rehearsal --sut sut.xml --format html >disclosure.html
  mentions "$(<disclosure.html)" 'drive writes' "$(jq -r '.host.mounts[0].preconditioned.finished_utc[:10]' results/flash/result.json)"
}

a_new_file_system_voids_it() {
  aiload teardown --execute /mnt/test
  provision
  [ "$(aiload inventory --json /mnt/test | jq .mounts[0].preconditioned)" = null ]
}

run_tests new_flash_is_named a_tester_preconditions_the_array the_disclosure_says_so a_new_file_system_voids_it
