#include "reports/measure/verdict.h"

#include "config/base/units.h"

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
#define NEAR_IO_LIMIT_SHARE 0.75
/* Below either of these, other I/O is a system's ordinary logging. */
#define LEAST_OTHER_IO_SHARE 0.2
#define LEAST_OTHER_BYTES_PER_S 5e6

static bool fell_short(json_object *point)
{
    JS_EACH(rule, js_get(point, "failed_rules"))
        if (js_text_is(rule, "rule", "balance") ||
            text_ends_with(js_text_or(rule, "rule", ""), "-rate"))
            return true;
    return false;
}

bool verdict_storage_failed(json_object *point)
{
    JS_EACH(rule, js_get(point, "failed_rules"))
        if (js_text_is(rule, "rule", "data-set"))
            return true;
    return js_count(point, "errors") > 0;
}

bool verdict_drives_were_shared(json_object *point)
{
    const double other = js_number(point, "other_io_bytes_per_s");
    return other >= LEAST_OTHER_BYTES_PER_S &&
           other >= LEAST_OTHER_IO_SHARE * (other + js_number(point, "bytes_per_s"));
}

/* Whether every failed rule would have been met, but for a pause of `times` the one seen. */
static bool pause_covers(json_object *point, double times)
{
    const double paused_s = times * js_number(point, "paused_seconds");
    const double part = paused_s / js_number(point, "seconds");
    JS_EACH(rule, js_get(point, "failed_rules")) {
        const double observed = js_number(rule, "observed");
        const double limit = js_number(rule, "limit");
        if (text_ends_with(js_text_or(rule, "rule", ""), "-rate")
                ? observed < limit * (1 - part)
                : js_text_is(rule, "rule", "balance") && observed > limit + 100 * part)
            return false;
    }
    return paused_s > 0;
}

/* A pause lengthens only the ops in flight, of which each thread has at most one. */
static bool pause_covers_bound(json_object *point, json_object *rule)
{
    const double paused_ms =
        1000 * (js_number(point, "paused_seconds") + js_number(point, "paused_after_seconds"));
    const double part_of_ops = js_number(point, "generator.threads") / js_number(point, "op_count");
    const double excess_ms = js_number(rule, "observed") - js_number(rule, "limit");
    return js_text_is(rule, "rule", "max-p99") ? part_of_ops >= 0.01 && paused_ms >= excess_ms
                                               : paused_ms * part_of_ops >= excess_ms;
}

static bool cpus_were_used_up(json_object *generator)
{
    return js_number(generator, "cpu_share") >= CPU_BOUND_SHARE ||
           js_number(generator, "throttled_share") >= BOUND_THROTTLED_SHARE ||
           (js_number(generator, "host_cpu_share") >= CPU_BOUND_SHARE &&
            js_number(generator, "idle_lateness_ms") > LATE_GENERATOR_MS);
}

static bool cpus_were_contended(json_object *generator)
{
    return cpus_were_used_up(generator) ||
           js_number(generator, "host_cpu_share") >= CPU_BOUND_SHARE ||
           js_number(generator, "cpu_wait_share") >= CONTENDED_WAIT_SHARE ||
           js_number(generator, "throttled_share") >= CONTENDED_THROTTLED_SHARE;
}

struct range {
    double least, most;
};

/* The generator's part of the time of the streams that fell behind. Inside a call, time on a CPU
 * is the file system's own cost for as long as there are CPUs to spare. That time is known only
 * for all streams together, so those that fell behind may have had all of it, or what is left. */
static struct range generator_share(json_object *generator)
{
    const double waiting = fmax(0, js_number(generator, "waiting_share"));
    if (!cpus_were_contended(generator))
        return (struct range){waiting, waiting};
    /* Without the scheduler's accounts, full CPUs have to be taken at their word. */
    const double on_cpu = js_get(generator, "on_cpu_share") ? js_number(generator, "on_cpu_share")
                                                            : cpus_were_used_up(generator);
    const double behind =
        js_number(generator, "behind_share") > 0 ? js_number(generator, "behind_share") : 1;
    return (struct range){waiting + (1 - waiting) * fmax(0, 1 - (1 - on_cpu) / behind),
                          waiting + (1 - waiting) * fmin(1, on_cpu / behind)};
}

const char *verdict_weigh(json_object *point)
{
    json_object *generator = js_get(point, "generator");
    const struct range share = generator_share(generator);
    if (!fell_short(point))
        return NULL;
    if (verdict_storage_failed(point))
        return "errors";
    if (pause_covers(point, 1))
        return "paused";
    if (js_number(point, "io_limit_share") >= REACHED_IO_LIMIT_SHARE)
        return "io-limit";
    if (pause_covers(point, 2) || js_number(point, "io_limit_share") >= NEAR_IO_LIMIT_SHARE)
        return "unclear";
    if (js_number(generator, "waiting_share") > 0.5 || share.least >= CLEAR_MAJORITY ||
        (share.least > 1 - CLEAR_MAJORITY && cpus_were_used_up(generator)))
        return "generator";
    return share.most > 1 - CLEAR_MAJORITY || cpus_were_used_up(generator) ? "unclear" : "storage";
}

const char *verdict_why_invalid(json_object *point)
{
    if (verdict_storage_failed(point))
        return "errors";
    if (js_text(point, "limited_by"))
        return js_text(point, "limited_by");
    JS_EACH(rule, js_get(point, "failed_rules"))
        if (text_starts_with(js_text_or(rule, "rule", ""), "max-") &&
            !pause_covers_bound(point, rule))
            return js_text(rule, "rule");
    return js_length(js_get(point, "failed_rules")) ? "paused" : "storage";
}

bool verdict_clears_storage(json_object *point)
{
    return !verdict_storage_failed(point) && (js_text_is(point, "limited_by", "generator") ||
                                              js_text_is(point, "limited_by", "paused") ||
                                              js_text_is(point, "limited_by", "io-limit"));
}

static char *describe_evidence(json_object *point)
{
    json_object *generator = js_get(point, "generator");
    AUTO_STRINGS struct strings parts = {0};
    if (js_number(point, "paused_seconds") > 0)
        strings_addf(&parts, "the process was paused for %.1f s of the window",
                     js_number(point, "paused_seconds"));
    if (js_number(point, "io_limit_share") >= NEAR_IO_LIMIT_SHARE)
        strings_addf(&parts, "its cgroup used %s of an I/O limit",
                     format_percent(js_number(point, "io_limit_share")).text);
    strings_addf(&parts, "the generator used %s of its CPUs (all programs, %s)",
                 format_percent(js_number(generator, "cpu_share")).text,
                 format_percent(js_number(generator, "host_cpu_share")).text);
    if (js_get(generator, "throttled_share"))
        strings_addf(&parts, "its cgroup's CPU quota ran out in %s of the periods",
                     format_percent(js_number(generator, "throttled_share")).text);
    if (js_get(generator, "idle_lateness_ms"))
        strings_addf(&parts, "idle streams started %.3f ms late",
                     js_number(generator, "idle_lateness_ms"));
    if (js_get(generator, "waiting_share"))
        strings_addf(&parts,
                     "the streams that fell behind spent %s of their time inside calls and %s "
                     "waiting for the generator",
                     format_percent(1 - js_number(generator, "waiting_share")).text,
                     format_percent(js_number(generator, "waiting_share")).text);
    if (js_get(generator, "on_cpu_share"))
        strings_addf(
            &parts,
            "of the time inside calls, up to %s went on using or waiting for a CPU (waiting, %s)",
            format_percent(js_number(generator, "on_cpu_share")).text,
            format_percent(js_number(generator, "cpu_wait_share")).text);
    return strings_join(&parts, "; ");
}

char *verdict_describe(json_object *point)
{
    const char *verdict = js_text(point, "limited_by");
    if (!verdict)
        return NULL;
    if (verdict_storage_failed(point))
        return xstrdup(
            "The rate fell short because of those failures, which say nothing of speed.");
    if (text_equal(verdict, "paused"))
        return xasprintf(
            "The rate fell short because the process was paused for %.1f s of the window, which "
            "says nothing of the storage.",
            js_number(point, "paused_seconds"));
    if (text_equal(verdict, "io-limit"))
        return xasprintf("A cgroup's I/O limit held the load back: the cgroup used %s of it.",
                         format_percent(fmin(1, js_number(point, "io_limit_share"))).text);
    AUTO_FREE char *evidence = describe_evidence(point);
    if (text_equal(verdict, "unclear"))
        return xasprintf("The evidence is mixed, so the storage may or may not be at fault: %s.",
                         evidence);
    const bool shared = text_equal(verdict, "storage") && verdict_drives_were_shared(point);
    return xasprintf("The %s was the limit: %s.%s", verdict, evidence,
                     shared ? " But its drives were serving other I/O too, so alone it may do more."
                            : "");
}
