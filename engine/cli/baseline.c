#include "engine/sizing/baseline.h"
#include "engine/cli/command.h"
#include "engine/cli/outcome.h"
#include "engine/cli/supervisor.h"
#include "engine/cluster/cluster.h"
#include "engine/sizing/members.h"

static bool measure(struct session *session, struct error *error)
{
    const struct settings *settings = session->settings;
    if (settings->baseline.members && !members_check(&session->plan, error))
        return false;
    if (!session_begin(session, KIND_BASELINE, transport_size(), &supervised_observer, error))
        return false;
    console_flush_notices(&session->plan.notices);
    const bool good =
        session_finish(session, baseline_run(session, &settings->baseline, error), error);
    if (!outcome_show(session, good, OUTCOME_PRINTED, error))
        return false;
    return command_verdict(record_all_valid(session->record), error);
}

static bool baseline(const struct settings *settings, struct error *error)
{
    struct workload workload;
    struct settings own = *settings;
    AUTO(strings) notices = {0};
    own.run = settings_run_options(settings);
    if (!baseline_prepare(&own.run, &own.baseline, &notices, &workload, error))
        return false;
    supervisor_start(STOP_PROMPTLY);
    supervisor_watch_clients(settings->client_timeout_ns);
    AUTO(session) session;
    if (!session_plan(&session, &own, &workload, error))
        return false;
    strings_extend(&session.plan.notices, &notices);
    return measure(&session, error);
}

const struct command_spec baseline_command = {
    .name = "baseline",
    .id = COMMAND_BASELINE,
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Measure the peak throughput and IOPS of a mount or a bucket, in about 90 s",
    .details = "On a mount, these are simple sequential and random tests with direct I/O, like "
               "those of fio. On a bucket, they are GET, PUT, STAT, LIST, DELETE and a mix, like "
               "those of WARP. They show the "
               "most that any workload could get from the storage.",
    .examples =
        "  # Measure the peaks\n"
        "  aiload baseline /mnt/test\n"
        "  # Add latency curves, more block sizes and a test of each drive, on 100 GiB of files\n"
        "  sudo aiload baseline --curve --grid --members --size 100G /mnt/test\n"
        "  # Measure a bucket, with the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY\n"
        "  aiload baseline --endpoint http://127.0.0.1:9000 s3://bench/try",
    .main_options = "size streams curve grid members",
    .run = baseline,
};
