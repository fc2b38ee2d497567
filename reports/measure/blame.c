#include "reports/measure/blame.h"

/* Time on a CPU is known only as an upper bound, so with it the generator is blamed for two
 * thirds of the time or more, and cleared by a third or less. */
#define CLEAR_MAJORITY (2.0 / 3)
/* Signs that CPUs were contended, though the host's as a whole may not have been full. */
#define CONTENDED_WAIT_SHARE 0.25
#define CONTENDED_THROTTLED_SHARE 0.1
/* A quota that runs out in every other period is as good as full CPUs. */
#define BOUND_THROTTLED_SHARE 0.5
/* The kernel grants I/O in slices, so a load that is held back stays a little under the limit. */
#define REACHED_IO_LIMIT_SHARE 0.9

/* Below either of these, other I/O is a system's ordinary logging. */
#define MIN_OTHER_IO_SHARE 0.2
#define MIN_OTHER_BYTES_PER_S 5e6

static bool fell_short(const struct point *point)
{
    EACH(rule, point->failed_rules)
        if (rule_spec_of(rule)->subject == OF_RATE || rule_spec_of(rule)->subject == OF_SPREAD ||
            rule_spec_of(rule)->subject == OF_WAIT)
            return true;
    return false;
}

bool point_met_errors(const struct point *point)
{
    EACH(rule, point->failed_rules)
        if (rule_spec_of(rule)->blames == LIMIT_ERRORS)
            return true;
    return point->errors > 0;
}

bool point_used_up_cpus(const struct point *point)
{
    return fmax(point->generator.cpu_share, generator_busiest_thread_share(&point->generator)) >=
           CPU_BOUND_SHARE;
}

bool point_shared_drives(const struct point *point)
{
    const double other = point->other_io_bytes_per_s;
    return other >= MIN_OTHER_BYTES_PER_S &&
           other >= MIN_OTHER_IO_SHARE * (other + point->bytes_per_s);
}

/* Whether every failed rule would have been met, but for a pause of `times` the one seen. */
static bool pause_covers(const struct point *point, double times)
{
    const double part = times * point->paused_seconds / point->seconds;
    EACH(rule, point->failed_rules) {
        const enum rule_subject subject = rule_spec_of(rule)->subject;
        if ((subject == OF_RATE && rule->observed < rule->limit * (1 - part)) ||
            (subject == OF_SPREAD && rule->observed > rule->limit + 100 * part) ||
            (subject == OF_WAIT && rule->observed > rule->limit + part * point->seconds))
            return false;
    }
    return point->paused_seconds > 0;
}

/* A pause lengthens only the ops in flight, of which each thread has at most one, and each shared
 * ring its depth. A bucket's threads have as many as the rate and the usual latency give. */
static bool pause_covers_bound(const struct point *point, const struct rule_outcome *rule)
{
    const double paused_ms = 1000 * (point->paused_seconds + point->paused_after_seconds);
    const double in_flight =
        isnan(point->generator.event_loop_cpu_share)
            ? (double)(point->generator.threads + point->generator.shared_ring.depth)
            : fmax((double)point->generator.threads,
                   point->ops_per_s * point->latency_ms.p50 / 1000);
    const double part_of_ops = in_flight / (double)point->op_count;
    const double excess_ms = rule->observed - rule->limit;
    if (rule_spec_of(rule)->blames == LIMIT_MAX_P99)
        return part_of_ops >= 0.01 && paused_ms >= excess_ms;
    return paused_ms * part_of_ops >= excess_ms;
}

static bool cpus_were_used_up(const struct generator_figures *generator)
{
    return generator->cpu_share >= CPU_BOUND_SHARE ||
           generator_busiest_thread_share(generator) >= CPU_BOUND_SHARE ||
           generator->throttled_share >= BOUND_THROTTLED_SHARE ||
           (generator->host_cpu_share >= CPU_BOUND_SHARE &&
            generator->idle_lateness_ms > LATE_GENERATOR_MS);
}

static bool cpus_were_contended(const struct generator_figures *generator)
{
    return cpus_were_used_up(generator) || generator->host_cpu_share >= CPU_BOUND_SHARE ||
           generator->cpu_wait_share >= CONTENDED_WAIT_SHARE ||
           generator->throttled_share >= CONTENDED_THROTTLED_SHARE;
}

/* The generator's part of the time of the streams that fell behind. Inside a call, time on a CPU
 * is the file system's own cost for as long as there are CPUs to spare. That time is known only
 * for all streams together, so those that fell behind may have had all of it, or what is left. */
static struct interval generator_share(const struct generator_figures *generator)
{
    const double waiting = fmax(0, generator->waiting_share);
    if (!cpus_were_contended(generator))
        return (struct interval){waiting, waiting};
    /* Without the scheduler's accounts, full CPUs have to be taken at their word. */
    const double on_cpu =
        isnan(generator->on_cpu_share) ? cpus_were_used_up(generator) : generator->on_cpu_share;
    const double behind = generator->behind_share > 0 ? generator->behind_share : 1;
    return (struct interval){waiting + (1 - waiting) * fmax(0, 1 - (1 - on_cpu) / behind),
                             waiting + (1 - waiting) * fmin(1, on_cpu / behind)};
}

enum limit blame_weigh(const struct point *point)
{
    const struct generator_figures *generator = &point->generator;
    const struct interval share = generator_share(generator);
    if (!fell_short(point))
        return LIMIT_NONE;
    if (point_met_errors(point))
        return LIMIT_ERRORS;
    if (pause_covers(point, 1))
        return LIMIT_PAUSED;
    if (point->io_limit_share >= REACHED_IO_LIMIT_SHARE)
        return LIMIT_IO;
    if (pause_covers(point, 2) || point->io_limit_share >= NEAR_IO_LIMIT_SHARE)
        return LIMIT_UNCLEAR;
    /* Replies that wait for a full event loop would look like the server's latency. */
    if (generator->event_loop_cpu_share >= CPU_BOUND_SHARE)
        return LIMIT_GENERATOR;
    if (generator->waiting_share > 0.5 || share.low >= CLEAR_MAJORITY ||
        (share.low > 1 - CLEAR_MAJORITY && cpus_were_used_up(generator)))
        return LIMIT_GENERATOR;
    return share.high > 1 - CLEAR_MAJORITY || cpus_were_used_up(generator) ? LIMIT_UNCLEAR
                                                                           : LIMIT_STORAGE;
}

enum limit blame_why_invalid(const struct point *point)
{
    if (point_met_errors(point))
        return LIMIT_ERRORS;
    if (point->limited_by)
        return point->limited_by;
    EACH(rule, point->failed_rules)
        if (rule_spec_of(rule)->subject == OF_SAMPLES ||
            (rule_spec_of(rule)->subject == OF_LATENCY && !pause_covers_bound(point, rule)))
            return rule_spec_of(rule)->blames;
    return point->failed_rules.count ? LIMIT_PAUSED : LIMIT_STORAGE;
}

/* Others are named from this share of the CPUs, with which the generator could do 50% more. */
#define CROWDING_CPU_SHARE (1.0 / 3)

double blame_other_cpu_share(const struct point *point)
{
    return point->generator.host_cpu_share - point->generator.cpu_share;
}

enum generator_cause blame_generator_cause(const struct point *point)
{
    const struct generator_figures *generator = &point->generator;
    if (generator->throttled_share >= BOUND_THROTTLED_SHARE)
        return CAUSE_CPU_QUOTA;
    /* Free CPUs help neither a thread that has a whole one, nor a pool that may not grow. */
    if (generator_busiest_thread_share(generator) >= CPU_BOUND_SHARE || generator->out_of_threads)
        return CAUSE_GENERATOR;
    if (cpus_were_contended(generator) && blame_other_cpu_share(point) >= CROWDING_CPU_SHARE)
        return CAUSE_OTHER_PROGRAMS;
    return CAUSE_GENERATOR;
}

const char *blame_in_words(enum limit limit, const struct point *failure)
{
    if (limit == LIMIT_GENERATOR && failure) {
        const enum generator_cause cause = blame_generator_cause(failure);
        if (cause == CAUSE_OTHER_PROGRAMS)
            return "other programs' use of the test host's CPUs";
        if (cause == CAUSE_CPU_QUOTA)
            return "a cgroup's CPU quota";
    }
    return text_or(limit_specs[limit].meaning, "");
}
