#include "reports/measure/rules.h"

#include "reports/measure/load_kind.h"

DEFINE_FIELDS(rule_outcome, FIELDS(rule_outcome, rule, observed, limit, margin, met, detail));

static bool errors(struct rule_outcome *outcome, const struct measurement *m)
{
    outcome->observed = (double)m->tally->errors;
    if (m->tally->errors)
        outcome->detail = xasprintf("first: %s", m->tally->first_error);
    return true;
}

static bool data_set(struct rule_outcome *outcome, const struct measurement *m)
{
    if (!m->tally->damaged_files)
        return false;
    outcome->observed = (double)m->tally->damaged_files;
    outcome->detail = xasprintf("first: %s", m->tally->first_damaged);
    return true;
}

static bool max_latency(struct rule_outcome *outcome, const struct measurement *m)
{
    outcome->observed = tally_latencies(m->tally).mean;
    outcome->limit = m->workload->limits.max_latency_ms;
    return outcome->limit > 0;
}

static bool max_p99(struct rule_outcome *outcome, const struct measurement *m)
{
    outcome->observed = tally_latencies(m->tally).p99;
    outcome->limit = m->workload->limits.max_p99_ms;
    return outcome->limit > 0;
}

static const struct rule_spec common_rules[] = {
    {.name = "errors",
     .subject = OF_FAILURES,
     .blames = LIMIT_ERRORS,
     .observe = errors,
     .wording = "%.0f op%s failed or read wrong data, and none may",
     .brief = "ops failed or read wrong data"},
    {.name = "data-set",
     .subject = OF_FAILURES,
     .blames = LIMIT_ERRORS,
     .observe = data_set,
     .wording = "%.0f of the files to be read went missing or were damaged during the "
                "point, so reads may never have reached the storage",
     .brief = "files went missing or were damaged"},
    {.name = "max-latency",
     .subject = OF_LATENCY,
     .blames = LIMIT_MAX_LATENCY,
     .observe = max_latency},
    {.name = "max-p99", .subject = OF_LATENCY, .blames = LIMIT_MAX_P99, .observe = max_p99},
    {0},
};

const struct rule_spec *rule_spec_of(const struct rule_outcome *outcome)
{
    EACH_KIND(kind, NULL)
        for (const struct rule_spec *spec = kind->rules; spec && spec->name; spec++)
            if (text_equal(spec->name, outcome->rule))
                return spec;
    const struct rule_spec *spec = common_rules;
    while (spec->name && !text_equal(spec->name, outcome->rule))
        spec++;
    return spec;
}

static void apply(const struct rule_spec *spec, const struct measurement *m,
                  struct rule_outcomes *outcomes)
{
    for (; spec && spec->name; spec++) {
        struct rule_outcome outcome = {0};
        if (!spec->observe(&outcome, m))
            continue;
        const double excess = outcome.observed - outcome.limit;
        const bool is_a_minimum = spec->subject == OF_RATE || spec->subject == OF_SAMPLES;
        outcome.rule = xstrdup(spec->name);
        /* Rounded, so that exactly 95% is not failed by the last bit of a division. */
        outcome.margin = round(1e9 * (is_a_minimum ? excess : -excess)) / 1e9 + 0.0;
        outcome.met = outcome.margin >= 0;
        *APPEND(*outcomes) = outcome;
    }
}

void rules_judge(const struct measurement *measurement, struct rule_outcomes *outcomes)
{
    EACH_KIND(kind, measurement->workload->has)
        apply(kind->rules, measurement, outcomes);
    apply(common_rules, measurement, outcomes);
}

const struct rule_outcome *rules_find(struct rule_outcomes outcomes, const char *rule)
{
    EACH(outcome, outcomes)
        if (text_equal(outcome->rule, rule))
            return outcome;
    return NULL;
}
