#!/usr/bin/env bats
# Three ranks on this machine.
# shellcheck disable=SC2034 # common.bash reads PID
# shellcheck disable=SC2016,SC2030,SC2031 # the dollars are for jq; "finish" sets the status
load common

start_ranks() {
  "$MPIEXEC" -n 3 "$BUILD/aiload-mpi" "$@" >out 2>log 3>&- &
  PID=$!
  await logged 2/3 "$MEASURING"
}

rank_pids() {
  for pid in $(pgrep -x aiload-mpi); do
    [ "$(readlink "/proc/$pid/cwd")" != "$WORK" ] || echo "$pid"
  done
}

no_ranks() { [ -z "$(rank_pids)" ]; }

@test "plain aiload gives the mpiexec command for a remote host" {
  refused other-host "mpiexec -n 2 -hosts $(hostname),far.invalid aiload-mpi run --quick" -- run --quick "localhost:$WORK/m" far.invalid:/mnt
  contains "$output" "--host $(hostname),far.invalid --bind-to none"
}

@test "ranks that a foreign launcher started do not run alone in silence" {
  need_mpi
  for sign in OMPI_COMM_WORLD_SIZE=2 PMIX_RANK=1 SLURM_NTASKS=2; do
    run env $sign "$BUILD/aiload-mpi" run "${SMALL[@]}" m
    [ "$status" = 2 ]
    mentions "$output" '[wrong-launcher]' "${sign%=*}"
  done
  [ "$(ls -A m)" = "" ]
  mentions "$("$MPIEXEC" -n 2 "$AILOAD" plan "${SMALL[@]}" m 2>&1)" PMI_SIZE aiload-mpi
}

@test "several tasks of srun are a launcher's ranks, and a batch script that holds several is not" {
  planned_with() { env "$@" "$AILOAD" plan "${SMALL[@]}" m 2>&1; }
  mentions "$(planned_with SLURM_NTASKS=2)" SLURM_NTASKS aiload-mpi
  mentions "$(planned_with SLURM_JOB_ID=7 SLURM_NTASKS=2 SLURM_STEP_NUM_TASKS=2)" SLURM_NTASKS aiload-mpi
  lacks "$(planned_with SLURM_JOB_ID=7 SLURM_NTASKS=1 SLURM_STEP_NUM_TASKS=1)" aiload-mpi
  lacks "$(planned_with SLURM_JOB_ID=7 SLURM_NTASKS=2)" aiload-mpi
  # As under "mpiexec -n 1" in a job step.
  lacks "$(planned_with SLURM_JOB_ID=7 SLURM_NTASKS=2 SLURM_STEP_NUM_TASKS=2 PMI_SIZE=1)" aiload-mpi
}

@test "three ranks on one mount issue the same ops as one host" {
  need_mpi
  need_strace
  options=(run "${SMALL[@]}" --runtime 2 --load 4 --verify m)
  traced=(strace -f -qq -e 'trace=openat2,newfstatat,faccessat,faccessat2' -o)
  measure_on_ranks "${options[@]}" --runtime 0.1 >/dev/null
  "${traced[@]}" one.trace "$AILOAD" "${options[@]}" -s one >/dev/null || [ $? = 3 ]
  "${traced[@]}" three.trace "$MPIEXEC" -n 3 "$BUILD/aiload-mpi" "${options[@]}" -s three --json >printed.json || [ $? = 3 ]
  calls() { grep -oE '(openat2|newfstatat|faccessat2?)\([0-9]+, "job-[^"]*dat"' "$1" | sed -E 's/\([0-9]+//' | sort; }
  [ "$(calls one.trace | wc -l)" -gt 700 ]
  # Each stream's last op may miss the window, and each rank makes its own trial read and spot checks.
  [ "$(comm -3 <(calls one.trace | grep -v file-0) <(calls three.trace | grep -v file-0) | wc -l)" -le 60 ]
  cmp printed.json results/three/result.json
  holds three '(.clients | length) == 3 and all(.clients[]; .host.kernel.release != null) and (.points[0] | [.clients[].jobs] == [2, 1, 1]
    and ([.clients[].op_count] | add) == .op_count and ([.clients[].latency_ms.max] | max) == .latency_ms.max and .errors == 0)'
  holds three ".points[0].op_count == $(zstd -dc results/three/timeline.csv.zst | awk -F, '{ n += $6 } END { print n }')"
  [ "$(awk 'NR == 3 { print $9 }' results/sfssum_three.txt)" = 3 ]
}

@test "a slow client shows, an idle one is harmless, and no rank spins" {
  need_mpi
  mount_faulty f
  mkdir n
  inject f 'read .dat delay 5'
  measure_on_ranks run "${SMALL[@]}" --runtime 2 --load "1 3" -s r "localhost:$WORK/m" "localhost:$WORK/n" "$(hostname):$WORK/f"
  warns r slow-client 3 'client 2'
  holds r '[.points[0].clients[].jobs] == [1, 0, 0] and all(.points[].clients[]; .cpu_seconds < 1)'
  xmllint --noout --schema "$TOP/reports/disclosure.xsd" results/r/disclosure.xml
}

@test "a killed rank loses no finished point, and the run resumes" {
  need_mpi
  start_ranks run "${SMALL[@]}" --runtime 4 --load "3 4 5" -s r m
  refused in-use aiload-data -- run "${SMALL[@]}" m
  run ranks run "${SMALL[@]}" m
  mentions "$output" '[in-use]' aiload-data
  kill -9 "$(rank_pids | tail -1)"
  finish
  [ "$status" != 0 ]
  grep -qi 'killed\|termination' out log
  await no_ranks
  holds r '[.points[].load] == [3]'
  refused resume-differs 3 1 mpiexec -- run --resume results/r
  measure_on_ranks run --resume results/r
  holds r '.status == "complete" and [.points[].load] == [3, 4, 5]'
}

@test "a signal to one rank stops them all" {
  need_mpi
  start_ranks run "${SMALL[@]}" --runtime 2 --load "3 4 5" -s r m
  kill -TERM "$(rank_pids | tail -1)"
  finish
  [ "$status" = 143 ]
  holds r '.status == "interrupted" and [.points[].load] == [3]'
}

@test "one rank's trouble ends the run, with its name" {
  need_mpi
  run ranks run "${SMALL[@]}" --load 3 "localhost:$WORK/m" "localhost:$WORK/missing"
  [ "$status" = 2 ]
  [ "$(ls -A m)" = "" ]
  mount_faulty f
  inject f 'write job-2/ error 5' 'write job-1/ delay 150'
  run ranks run "${SMALL[@]}" --load 3 -s r f
  [ "$status" = 1 ]
  holds r '.status == "failed" and (.error | test("^client 2 .*Input/output error"))'
}

@test "plan counts a shared mount's space once, and search and clean work on ranks" {
  need_mpi
  aiload plan "${SMALL[@]}" --load 7 --json m >one.json
  ranks plan "${SMALL[@]}" --load 7 --json m >three.json
  holds three.json "[.needs[] | select(.resource == \"space\").needed] | unique == [$(jq .needs[0].needed one.json)]"
  ranks search "${SMALL[@]}" --max-load 4 -s r m
  holds r '.search.cap == 4 and .score.load > 0'
  suggested=$(jq -r .sizing.ladder_command results/r/result.json)
  contains "$suggested" "mpiexec -n 3 -hosts $(hostname):3 aiload-mpi run"
  PATH=$BUILD:$PATH sh -c "${suggested/ run / plan }"
  mentions "$(ranks clean m)" ALL_KINDS
  [ "$(ls -A m)" = "" ]
}

@test "every path gets load, and different command lines are refused" {
  need_mpi
  mkdir n
  measure_on_ranks run "${SMALL[@]}" --load 3 -s r m n
  [ "$(data_files n | wc -l)" = 19 ]
  measure run "${SMALL[@]}" --load 3 -s one m n
  aiload compare results/one results/r --json >c.json
  warns c.json not-like-for-like clients 1 3
  run timeout 60 "$MPIEXEC" -n 2 "$BUILD/aiload-mpi" run "${SMALL[@]}" m : -n 1 "$BUILD/aiload-mpi" plan "${SMALL[@]}" m
  [ "$status" = 2 ]
}

@test "ranks share a corpus and a checkpoint" {
  need_mpi
  measure_on_ranks run --workload "$FIXTURES/pipeline.xml" --warmup 0 --runtime 1 --load '2 4' --verify -s r m
  holds r 'all(.points[]; .errors == 0 and .seconds == 1 and .checkpoint.bytes == 5000001 and .checkpoint.restore_seconds > 0
    and .training.accelerators == .load and .training.corpus_files == 80 * .load
    and .training.utilisation == ([.clients[].utilisation | numbers] | min))'
  lacks_warning r clients-step-apart
  jq 'del(.points[].training.clients_step_together)' results/r/result.json >of-0.1.0.json
  aiload report of-0.1.0.json --json >reread.json
  warns reread.json clients-step-apart
  [ "$(find m -name '_*')" = "" ]
}

@test "on a shared mount, each ledger is read by the one client that runs its job" {
  need_mpi
  need_strace
  echo "<workload name='SHARED'><component name='C' instances='1' ops-per-second='20'>
    <files directories='1' per-directory='4' size='8K' shared-by='all'/><op kind='read' percent='100' size='8K'/></component></workload>" >w.xml
  measure_on_ranks run --workload w.xml --warmup 0 --runtime 0.1 --load 6 m
  # shellcheck disable=SC2016 # each rank expands them
  timeout 120 "$MPIEXEC" -n 3 sh -c 'exec strace -f -qq -y -o "trace-$PMI_RANK" -e trace=openat "$@"' sh \
    "$BUILD/aiload-mpi" run --workload w.xml --warmup 0 --runtime 0.5 --load 6 -s r m || [ $? = 3 ]
  for rank in 0 1 2; do
    [ "$(grep -oE 'job-[0-9]+>, "finished"' "trace-$rank" | sort -u | wc -l)" = 2 ]
  done
  holds r '.points[0] | .errors == 0 and .op_count > 0'
}

# Each sample takes one read, and each step 20 ms.
write_training() {
  echo "<workload name='STEPS'><training name='T' batch='1' readers='1' prefetch='2' compute='20ms'>
    <files directories='1' per-directory='8' size='16K'/></training></workload>" >w.xml
}

# ThreadSanitizer cannot run this: it crashes in the hooks that UCX puts on madvise.
@test "accelerators step together across clients, so one slow client stalls the others" {
  need_mpi
  mount_faulty f
  write_training
  inject f 'read .dat delay 80'
  # Each rank finds the folder "own" from its working directory.
  mkdir slow
  ln -s "/dev/shm/${WORK##*/}" own
  ln -s "$WORK/f" slow/own
  training=("$BUILD/aiload-mpi" run --workload "$WORK/w.xml" --warmup 0 --runtime 2 --load '2 3' -s r own)
  timeout 120 "$MPIEXEC" -n 2 "${training[@]}" : -n 1 -wdir "$WORK/slow" "${training[@]}" || [ $? = 3 ]
  # At the first load, the slow client has no accelerator.
  holds r '.points[0] | .training.utilisation > 75 and .clients[2].jobs == 0'
  holds r '.points[1] | .training.utilisation as $all | .errors == 0 and .training.clients_step_together and ($all | near(25; 0.25))
    and all(.clients[]; (.utilisation | near($all; 0.02)) and (.ops_per_s | near(12.5; 0.3)))'
  warns r slow-client 'client 2'
}

lost_client() { # RANK-PATTERN
  finish
  [ "$status" != 0 ]
  logged '[client-lost]' "client $1" "$(hostname)"
  await no_ranks
}

pid_of_rank() {
  for pid in $(rank_pids); do
    ! grep -qaxz "PMI_RANK=$1" "/proc/$pid/environ" || echo "$pid"
  done
}

@test "a client that falls silent ends the run with its name, and the finished points stay" {
  need_mpi
  start_ranks run "${SMALL[@]}" --runtime 2 --load "3 4 5" --client-timeout 5 -s r m
  kill -STOP "$(pid_of_rank 2)"
  lost_client 2
  [ "$status" = 1 ]
  holds r '.status == "failed" and (.error | startswith("client 2 ")) and [.points[].load] == [3]'
  measure_on_ranks run --resume results/r
  holds r '.status == "complete" and [.points[].load] == [3, 4, 5]'
}

@test "a leader that falls silent is named by the others" {
  need_mpi
  start_ranks run "${SMALL[@]}" --runtime 2 --load "3 4 5" --client-timeout 5 -s r m
  kill -STOP "$(pid_of_rank 0)"
  lost_client 0
  holds r '[.points[].load] == [3]'
}

@test "a client whose storage hangs ends the run with its name and the op" {
  need_mpi
  mount_faulty f
  start_ranks run "${SMALL[@]}" --runtime 2 --load "3 4 5" --client-timeout 5 -s r f
  inject f 'read job-1/ hang 0'
  lost_client 1
  holds r '.status == "failed" and (.error | test("^client 1 .*job-1/")) and [.points[].load] == [3]'
}

@test "a long sync hides neither a read that hangs nor storage that no longer answers" {
  need_mpi
  mount_faulty f
  for rule in 'read job-1/ hang 0' 'statfs / hang 0'; do
    rm -rf log results
    inject f
    # The window must outlast both steps, or no read would be left to hang.
    "$MPIEXEC" -n 3 "$BUILD/aiload-mpi" run "${SMALL[@]}" --runtime 100 --load 3 --client-timeout 5 -s r f >out 2>log 3>&- &
    PID=$!
    await logged "$MEASURING"
    inject f 'fsync job-1/ hang 0'
    sleep 1.5
    inject f 'fsync job-1/ hang 0' "$rule"
    lost_client 1
  done
}

@test "training gets past its warm-up, however slow the clients' messages are" {
  need_mpi
  need_plain_build
  echo '<workload name="W"><training name="T" batch="1" readers="1" compute="50ms"><files directories="1" per-directory="4" size="4K"/></training></workload>' >w.xml
  run timeout 90 "$MPIEXEC" -n 2 env QUIRKS=slow-network LD_PRELOAD="$BUILD/tests/support/quirks.so" \
    "$BUILD/aiload-mpi" run --workload w.xml --warmup 0 --runtime 1 --load 2 -s r m
  holds r '.status == "complete" and .points[0].training.steps > 0'
}

@test "the cost of messages between clients is told apart from the storage's" {
  need_mpi
  cat >w.xml <<'END'
<workload name="W"><training name="T" batch="1" readers="1" prefetch="1" compute="100us"><files directories="1" per-directory="4" size="4K"/></training></workload>
END
  measure_on_ranks run --workload w.xml --warmup 0 --runtime 1 --load 3 --cache keep -s r m
  holds r '.points[0].training | .message_share > 0.1 and .message_share <= 1.001 - .utilisation / 100'
  warns r slow-messages
  holds r '.points[0].limited_by != "storage"'
}

@test "a pause of all clients together loses none of them" {
  need_mpi
  start_ranks run "${SMALL[@]}" --runtime 1 --load "3 4 5" --client-timeout 5 -s r m
  mapfile -t pids < <(rank_pids)
  kill -STOP "${pids[@]}"
  sleep 7
  kill -CONT "${pids[@]}"
  finish
  holds r '.status == "complete" and (.points | length) == 3'
}
