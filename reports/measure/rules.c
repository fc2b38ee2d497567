#include "reports/measure/rules.h"

static double fraction_of(uint64_t credited, uint64_t due)
{
    return due ? (double)credited / (double)due : 1;
}

double rules_fraction(const struct component_tally *component)
{
    return fraction_of(component->credited, component->due);
}

static bool overall_rate(struct rule_outcome *outcome, const struct tally *tally,
                         const struct workload *workload)
{
    uint64_t due = 0;
    uint64_t credited = 0;
    for (uint32_t c = 0; c < tally->component_count; c++) {
        due += tally->components[c].due;
        credited += tally->components[c].credited;
    }
    outcome->observed = 100 * fraction_of(credited, due);
    outcome->limit = workload->limits.overall_rate;
    outcome->detail =
        xasprintf("%" PRIu64 " of %" PRIu64 " ops, with those in flight", credited, due);
    return true;
}

static bool stream_rate(struct rule_outcome *outcome, const struct tally *tally,
                        const struct workload *workload)
{
    outcome->observed = 100 * tally->slowest_fraction;
    outcome->limit = workload->limits.stream_rate;
    if (tally->slowest_fraction < 1)
        outcome->detail = xstrdup(layout_stream_folder(workload, tally->slowest_stream).text);
    return true;
}

static bool balance(struct rule_outcome *outcome, const struct tally *tally,
                    const struct workload *workload)
{
    uint32_t least = (workload->components[0].kind == LOAD_TRAINING);
    uint32_t most = least;
    for (uint32_t c = 1; c < tally->component_count; c++) {
        if ((workload->components[c].kind == LOAD_TRAINING))
            continue;
        if (rules_fraction(&tally->components[c]) < rules_fraction(&tally->components[least]))
            least = c;
        if (rules_fraction(&tally->components[c]) > rules_fraction(&tally->components[most]))
            most = c;
    }
    const double low = 100 * rules_fraction(&tally->components[least]);
    const double high = 100 * rules_fraction(&tally->components[most]);
    outcome->observed = high - low;
    outcome->limit = workload->limits.balance;
    if (least != most)
        outcome->detail = xasprintf("%s at %.1f%%, %s at %.1f%%", workload->components[least].name,
                                    low, workload->components[most].name, high);
    return true;
}

static bool utilisation(struct rule_outcome *outcome, const struct tally *tally,
                        const struct workload *workload)
{
    outcome->observed = 100 * tally->training.stepping_share;
    outcome->limit = workload->limits.utilisation;
    return workload->training.batch > 0;
}

/* A window can be busy on batches that were fetched before it, which a longer one could not. */
static bool supply(struct rule_outcome *outcome, const struct tally *tally,
                   const struct workload *workload)
{
    outcome->observed = 100 * tally->training.supply_share;
    outcome->limit = workload->limits.utilisation;
    return workload->training.batch > 0 && outcome->observed < outcome->limit &&
           100 * tally->training.stepping_share >= outcome->limit;
}

static bool errors(struct rule_outcome *outcome, const struct tally *tally,
                   const struct workload *workload)
{
    (void)workload;
    outcome->observed = (double)tally->errors;
    outcome->detail = tally->errors ? xasprintf("first: %s", tally->first_error) : NULL;
    return true;
}

static bool data_set(struct rule_outcome *outcome, const struct tally *tally,
                     const struct workload *workload)
{
    (void)workload;
    outcome->observed = (double)tally->damaged_files;
    outcome->detail = tally->damaged_files ? xasprintf("first: %s", tally->first_damaged) : NULL;
    return tally->damaged_files > 0;
}

static bool max_latency(struct rule_outcome *outcome, const struct tally *tally,
                        const struct workload *workload)
{
    outcome->observed = tally_latencies(tally).mean;
    outcome->limit = workload->limits.max_latency_ms;
    return outcome->limit > 0;
}

static bool max_p99(struct rule_outcome *outcome, const struct tally *tally,
                    const struct workload *workload)
{
    outcome->observed = tally_latencies(tally).p99;
    outcome->limit = workload->limits.max_p99_ms;
    return outcome->limit > 0;
}

const struct rule_spec rule_specs[] = {
    [RULE_UNKNOWN] = {.name = ""},
    [RULE_OVERALL_RATE] = {"overall-rate", OF_RATE, .observe = overall_rate, "achieved",
                           "the requested ops", .needs_schedule = true},
    [RULE_STREAM_RATE] = {"stream-rate", OF_RATE, .observe = stream_rate,
                          "the slowest stream achieved", "the requested ops",
                          .needs_schedule = true},
    [RULE_BALANCE] = {"balance", OF_SPREAD, .observe = balance, .needs_schedule = true},
    [RULE_UTILISATION] = {"utilisation", OF_RATE, .observe = utilisation,
                          "the accelerators were busy for", "the time"},
    [RULE_SUPPLY] = {"supply", OF_RATE, .observe = supply,
                     "the accelerators drew on their queues, while the readers fetched at most",
                     "the samples that keep them busy"},
    [RULE_ERRORS] = {"errors", OF_FAILURES, LIMIT_ERRORS, .observe = errors,
                     "%.0f op%s failed or read wrong data, and none may",
                     "ops failed or read wrong data"},
    [RULE_DATA_SET] = {"data-set", OF_FAILURES, LIMIT_ERRORS, .observe = data_set,
                       "%.0f of the files to be read went missing or were damaged during the "
                       "point, so reads may never have reached the storage",
                       "files went missing or were damaged"},
    [RULE_MAX_LATENCY] = {"max-latency", OF_LATENCY, LIMIT_MAX_LATENCY, .observe = max_latency},
    [RULE_MAX_P99] = {"max-p99", OF_LATENCY, LIMIT_MAX_P99, .observe = max_p99},
    {0},
};

DEFINE_FIELDS(rule_outcome, CHOICE(rule_outcome, rule, rule_specs),
              {"rule", offsetof(struct rule_outcome, name), FIELD_TEXT, .optional = true},
              FIELDS(rule_outcome, observed, limit, margin, met, detail));

void rules_judge(const struct tally *tally, const struct workload *workload,
                 struct rule_outcomes *outcomes)
{
    for (enum rule rule = RULE_UNKNOWN + 1; rule_specs[rule].name; rule++) {
        struct rule_outcome outcome = {.rule = rule};
        if ((rule_specs[rule].needs_schedule && !workload->has[LOAD_PACED]) ||
            !rule_specs[rule].observe(&outcome, tally, workload))
            continue;
        const double excess = outcome.observed - outcome.limit;
        /* Rounded, so that exactly 95% is not failed by the last bit of a division. */
        outcome.margin =
            round(1e9 * (rule_specs[rule].subject == OF_RATE ? excess : -excess)) / 1e9 + 0.0;
        outcome.met = outcome.margin >= 0;
        *APPEND(*outcomes) = outcome;
    }
}

bool rules_include(struct rule_outcomes outcomes, enum rule rule)
{
    return ANY(EACH(outcome, outcomes), outcome->rule == rule);
}

bool rules_starved(struct rule_outcomes failed)
{
    return rules_include(failed, RULE_UTILISATION) || rules_include(failed, RULE_SUPPLY);
}
