#include "engine/precondition/precondition.h"

#include "engine/precondition/overwrite.h"
#include "engine/run/files.h"
#include "reports/measure/statistics.h"
#include "workloads/stored.h"

struct work {
    struct session *session;
    struct schedule *schedule;
    struct flash_note *note; /* the schedule's */
};

/* The note comes first, since it is what the work goes on from. */
static bool save(const struct work *work, struct error *error)
{
    struct preconditioning *done = &work->note->done;
    done->filled_bytes = schedule_fill_bytes(work->schedule);
    done->drive_writes = (double)done->written_bytes / work->schedule->drive_write_bytes;
    record_set_preconditioned(work->session->record, done);
    return flash_note_write(&work->schedule->mount, work->note, error) &&
           session_save(work->session, RECORD_RUNNING, error);
}

static double time_for_rounds_s(const struct work *work, uint64_t rounds)
{
    return (double)rounds * seconds_of(work->session->plan.options.runtime_ns);
}

static bool fill(const struct work *work, struct error *error)
{
    struct testbed *testbed = &work->session->testbed;
    struct preconditioning *done = &work->note->done;
    const struct point_order order = {.title = "step 1 of 3, filling the mount"};
    AUTO_FREE struct job_sets jobs = files_own_jobs(testbed, (uint32_t)work->note->streams);
    struct populate_outcome outcome = {0};
    const bool is_full = files_make_ready(testbed, &order, jobs, &outcome, error);
    uint64_t held_bytes = 0;
    EACH(job, jobs)
        held_bytes +=
            testbed->plan->store->holdings(job->set, &testbed->plan->workload, job->job).bytes;
    done->written_bytes = MAX(done->written_bytes, held_bytes);
    if (outcome.written_bytes && !work->schedule->held_bytes)
        done->fill_bytes_per_s = (double)outcome.written_bytes / outcome.seconds;
    const bool saved = save(work, is_full ? error : IGNORED);
    return is_full && saved;
}

static bool save_position(void *context, uint64_t position_bytes, struct error *error)
{
    const struct work *work = context;
    struct flash_note *note = work->note;
    note->done.written_bytes += (position_bytes - note->overwritten_bytes) * note->streams;
    note->overwritten_bytes = position_bytes;
    return save(work, error);
}

static bool overwrite_files(struct work *work, struct error *error)
{
    work->note->overwritten_bytes -= work->note->overwritten_bytes % PRECONDITION_WRITE_BYTES;
    const struct overwrite_order order = {.testbed = &work->session->testbed,
                                          .jobs = (uint32_t)work->note->streams,
                                          .write_bytes = PRECONDITION_WRITE_BYTES,
                                          .from_bytes = work->note->overwritten_bytes,
                                          .to_bytes = schedule_overwrite_bytes(work->schedule),
                                          .title = "step 2 of 3",
                                          .seconds_after = time_for_rounds_s(work, STEADY_ROUNDS),
                                          .save_position = save_position,
                                          .context = work};
    return overwrite(&order, error);
}

static bool measure_round(const struct work *work, struct point *point, struct error *error)
{
    struct session *session = work->session;
    const uint64_t counted = work->note->done.rounds;
    struct workload unthrottled = session->plan.workload;
    unthrottled.components[0].ops_per_ks = 0;
    struct label name = label_of("round %zu", session->record->measured.count + 1);
    const struct label title = label_of("step 3 of 3, %s", name.text);
    const struct baseline_test test = {.name = name.text,
                                       .block_bytes = PRECONDITION_WRITE_BYTES,
                                       .streams = work->note->streams,
                                       .percent_of_peak = NAN};
    const struct point_order order = {
        .workload = &unthrottled,
        .load = (uint32_t)work->note->streams,
        .runtime_ns = session->plan.options.runtime_ns,
        .test = &test,
        .follows_at_once = true,
        .title = title.text,
        /* After the first five, nobody knows how many more it takes. */
        .seconds_after =
            counted < STEADY_ROUNDS ? time_for_rounds_s(work, STEADY_ROUNDS - counted - 1) : NAN};
    if (!session_measure_quietly(session, &order, point, error))
        return false;
    if (!point->valid)
        return fail(error, "writes failed in %s: %s", name.text,
                    or_unknown(point->failed_rules.items[0].detail));
    return true;
}

static void judge_rounds(struct preconditioning *done, struct numbers bytes_per_s)
{
    const struct steadiness steadiness = steadiness_of_rounds(bytes_per_s);
    done->rounds = bytes_per_s.count;
    done->reached = steadiness.reached;
    done->range_percent = steadiness.range_percent;
    done->slope_percent = steadiness.slope_percent;
    done->bytes_per_s = NAN;
    if (bytes_per_s.count >= STEADY_ROUNDS) {
        const struct numbers last = {bytes_per_s.items + bytes_per_s.count - STEADY_ROUNDS,
                                     STEADY_ROUNDS};
        done->bytes_per_s = statistics_sample(last).mean;
    }
}

static void announce(const struct work *work, const struct point *round)
{
    const struct preconditioning *done = &work->note->done;
    struct label verdict = {""};
    if (done->rounds >= STEADY_ROUNDS)
        verdict = label_of("; the last five have a range of %s and a slope of %s: %s",
                           format_percent(done->range_percent / 100).text,
                           format_percent(done->slope_percent / 100).text,
                           done->reached ? "steady" : "not steady");
    observer_say(work->session->testbed.observer, "%s: %.0f MB/s%s", round->test.name,
                 round->bytes_per_s / 1e6, verdict.text);
}

static bool run_rounds(const struct work *work, struct error *error)
{
    struct preconditioning *done = &work->note->done;
    AUTO_FREE struct numbers bytes_per_s = {0};
    while (!done->reached && done->rounds < MAX_SETTLING_ROUNDS) {
        AUTO(point) round = {0};
        if (!measure_round(work, &round, error))
            return false;
        *APPEND(bytes_per_s) = round.bytes_per_s;
        done->written_bytes += round.write_bytes;
        judge_rounds(done, bytes_per_s);
        if (!save(work, error))
            return false;
        announce(work, &round);
    }
    return true;
}

static bool give_space_back(const struct work *work, struct error *error)
{
    struct session *session = work->session;
    const struct observer *observer = session->testbed.observer;
    AUTO(strings) folders = {0};
    AUTO(clean_outcome) outcome = {0};
    strings_add(&folders, work->schedule->mount.path);
    observer_phase(observer, "giving the space back", "removing the files");
    testbed_close(&session->testbed);
    const struct label name = layout_set_name(&session->plan.workload);
    const struct clean_order order = {folders, .only_set = name.text};
    return session->plan.store->clean(&order, &outcome, error);
}

bool precondition_run(struct session *session, struct schedule *schedule, struct error *error)
{
    struct work work = {.session = session, .schedule = schedule, .note = &schedule->note};
    struct preconditioning *done = &schedule->note.done;
    /* Drives recover while they rest, so the rounds before a stop do not count. */
    judge_rounds(done, (struct numbers){0});
    done->round_seconds = seconds_of(session->plan.options.runtime_ns);
    if (!save(&work, error) || !fill(&work, error) || !overwrite_files(&work, error) ||
        !run_rounds(&work, error))
        return false;
    done->finished_utc = xstrdup(format_utc(time(NULL)).text);
    return save(&work, error) && give_space_back(&work, error);
}
