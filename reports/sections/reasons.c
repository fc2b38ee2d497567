#include "reports/sections/reasons.h"

#include "reports/measure/blame.h"
#include "reports/measure/load_kind.h"

static char *describe_figures(const struct rule_outcome *rule)
{
    const struct rule_spec *spec = rule_spec_of(rule);
    const double gap = fabs(rule->observed - rule->limit);
    const int decimals = gap < 0.1 ? 3 : 1;
    switch (isnan(rule->observed) ? OF_NOTHING : spec->subject) {
    case OF_RATE:
        return xasprintf("%s %.*f%% of %s, %.*f points short of %g%%", spec->wording, decimals,
                         rule->observed, spec->brief, decimals, gap, rule->limit);
    case OF_SPREAD:
        return xasprintf("the components are %.*f points apart, %.*f more than the %g allowed",
                         decimals, rule->observed, decimals, gap, rule->limit);
    case OF_FAILURES:
        return xasprintf(spec->wording, rule->observed, rule->observed == 1 ? "" : "s");
    case OF_LATENCY:
        return xasprintf("%.3f ms, %.3f ms above the bound of %g ms", rule->observed, gap,
                         rule->limit);
    case OF_WAIT:
        return xasprintf("%s %s, where %g s is allowed", spec->wording,
                         format_seconds(rule->observed).text, rule->limit);
    case OF_SAMPLES:
        return xasprintf("it takes %g %s to judge a point, and it had %g", rule->limit, spec->brief,
                         rule->observed);
    default:
        return xstrdup("not met");
    }
}

static char *describe_evidence(const struct point *point)
{
    const struct generator_figures *generator = &point->generator;
    AUTO(strings) parts = {0};
    if (point->paused_seconds > 0)
        strings_addf(&parts, "the process was paused for %.1f s of the window",
                     point->paused_seconds);
    if (point->io_limit_share >= NEAR_IO_LIMIT_SHARE)
        strings_addf(&parts, "its cgroup used %s of an I/O limit",
                     format_percent(point->io_limit_share).text);
    strings_addf(&parts, "aiload used %s of the CPUs, and all programs together %s",
                 format_percent(generator->cpu_share).text,
                 format_percent(generator->host_cpu_share).text);
    if (!isnan(generator->throttled_share))
        strings_addf(&parts, "its cgroup's CPU quota ran out in %s of the periods",
                     format_percent(generator->throttled_share).text);
    if (!isnan(generator->idle_lateness_ms))
        strings_addf(&parts, "idle streams started %.3f ms late", generator->idle_lateness_ms);
    const char *calls = isnan(generator->event_loop_cpu_share) ? "system calls" : "requests";
    if (!isnan(generator->event_loop_cpu_share))
        strings_addf(&parts, "its busiest thread used %s of a CPU",
                     format_percent(generator->event_loop_cpu_share).text);
    if (!isnan(generator->waiting_share))
        strings_addf(&parts,
                     "the streams that fell behind spent %s of their time in %s and %s "
                     "waiting for aiload",
                     format_percent(1 - generator->waiting_share).text, calls,
                     format_percent(generator->waiting_share).text);
    if (!isnan(generator->on_cpu_share))
        strings_addf(&parts,
                     "of the time in %s, at most %s was CPU time or a wait for a CPU "
                     "(the wait alone was %s)",
                     calls, format_percent(generator->on_cpu_share).text,
                     format_percent(generator->cpu_wait_share).text);
    return strings_join(&parts, "; ");
}

static char *describe_generator_limit(const struct point *point, const char *evidence)
{
    const enum generator_cause cause = blame_generator_cause(point);
    if (cause == CAUSE_OTHER_PROGRAMS)
        return xasprintf("Other programs were the limit: they used %s of the CPUs, so this point "
                         "says little about the storage. The evidence: %s.",
                         format_percent(blame_other_cpu_share(point)).text, evidence);
    if (cause == CAUSE_CPU_QUOTA)
        return xasprintf("A cgroup's CPU quota was the limit: %s.", evidence);
    return xasprintf("aiload itself was the limit, and not the storage. The evidence: %s.",
                     evidence);
}

static char *describe_blame(const struct point *point)
{
    const enum limit limit = point->limited_by;
    if (!limit)
        return NULL;
    if (point_met_errors(point))
        return xstrdup(
            "The rate fell short because of those failures, which say nothing of speed.");
    if (limit == LIMIT_PAUSED)
        return xasprintf("The rate fell short because the process was paused for %.1f s of the "
                         "window, which says nothing of the storage.",
                         point->paused_seconds);
    if (limit == LIMIT_IO)
        return xasprintf("A cgroup's I/O limit held the load back: the cgroup used %s of it.",
                         format_percent(fmin(1, point->io_limit_share)).text);
    AUTO_FREE char *evidence = describe_evidence(point);
    if (limit == LIMIT_UNCLEAR)
        return xasprintf(
            "It is not clear whether the storage or the test host was the limit. The evidence: %s.",
            evidence);
    if (limit == LIMIT_GENERATOR)
        return describe_generator_limit(point, evidence);
    const bool shared = limit == LIMIT_STORAGE && point_shared_drives(point);
    return xasprintf(
        "The %s was the limit. The evidence: %s.%s", limit_specs[limit].name, evidence,
        shared ? " The drives were also serving other I/O, so the storage may do more by itself."
               : "");
}

char *reasons_of(const struct point *point)
{
    AUTO(strings) sentences = {0};
    EACH(rule, point->failed_rules) {
        AUTO_FREE char *figures = describe_figures(rule);
        strings_addf(&sentences, rule->detail ? "Rule %s: %s (%s)." : "Rule %s: %s.",
                     text_or(rule->rule, ""), figures, rule->detail);
    }
    AUTO_FREE char *limit = describe_blame(point);
    if (limit)
        strings_add(&sentences, limit);
    return strings_join(&sentences, " ");
}
