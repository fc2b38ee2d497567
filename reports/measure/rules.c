#include "reports/measure/rules.h"

#include <inttypes.h>

enum bound { AT_LEAST, AT_MOST };

static json_object *add_rule(json_object *rules, const char *name, double observed,
                             enum bound bound, double limit)
{
    /* Rounded, so that exactly 95% is not failed by the last bit of a division. */
    const double margin =
        round(1e9 * (bound == AT_LEAST ? observed - limit : limit - observed)) / 1e9 + 0.0;
    json_object *rule = js_append(rules, js_new_object());
    js_set_text(rule, "rule", name);
    js_set_number(rule, "observed", observed);
    js_set_number(rule, "limit", limit);
    js_set_number(rule, "margin", margin);
    js_set_flag(rule, "met", margin >= 0);
    js_set_text(rule, "detail", NULL);
    return rule;
}

static double fraction_of(uint64_t credited, uint64_t due)
{
    return due ? (double)credited / (double)due : 1;
}

double rules_fraction(const struct component_tally *component)
{
    return fraction_of(component->credited, component->due);
}

static void judge_overall_rate(json_object *rules, const struct tally *tally, double limit)
{
    uint64_t due = 0;
    uint64_t credited = 0;
    for (uint32_t c = 0; c < tally->component_count; c++) {
        due += tally->components[c].due;
        credited += tally->components[c].credited;
    }
    json_object *rule =
        add_rule(rules, "overall-rate", 100 * fraction_of(credited, due), AT_LEAST, limit);
    js_set_textf(rule, "detail", "%" PRIu64 " of %" PRIu64 " ops, with those in flight", credited,
                 due);
}

static void judge_balance(json_object *rules, const struct tally *tally,
                          const struct workload *workload)
{
    uint32_t least = 0;
    uint32_t most = 0;
    for (uint32_t c = 1; c < tally->component_count; c++) {
        if (rules_fraction(&tally->components[c]) < rules_fraction(&tally->components[least]))
            least = c;
        if (rules_fraction(&tally->components[c]) > rules_fraction(&tally->components[most]))
            most = c;
    }
    const double low = 100 * rules_fraction(&tally->components[least]);
    const double high = 100 * rules_fraction(&tally->components[most]);
    json_object *rule = add_rule(rules, "balance", high - low, AT_MOST, workload->limits.balance);
    if (least != most)
        js_set_textf(rule, "detail", "%s at %.1f%%, %s at %.1f%%", workload->components[least].name,
                     low, workload->components[most].name, high);
}

static void judge_bounds(json_object *rules, const struct tally *tally,
                         const struct validity_limits *limits)
{
    AUTO_FREE struct op_tally *all = tally_sum(tally, TALLY_ALL, TALLY_ALL);
    if (limits->max_latency_ms > 0)
        add_rule(rules, "max-latency", histogram_mean_ms(&all->latency), AT_MOST,
                 limits->max_latency_ms);
    if (limits->max_p99_ms > 0)
        add_rule(rules, "max-p99", histogram_percentile_ms(&all->latency, 99), AT_MOST,
                 limits->max_p99_ms);
}

json_object *rules_judge(const struct tally *tally, const struct workload *workload)
{
    json_object *rules = js_new_array();
    judge_overall_rate(rules, tally, workload->limits.overall_rate);
    json_object *stream = add_rule(rules, "stream-rate", 100 * tally->slowest_fraction, AT_LEAST,
                                   workload->limits.stream_rate);
    if (tally->slowest_fraction < 1)
        js_set_text(stream, "detail", layout_stream_folder(workload, tally->slowest_stream).text);
    judge_balance(rules, tally, workload);
    json_object *errors = add_rule(rules, "errors", (double)tally->errors, AT_MOST, 0);
    if (tally->errors)
        js_set_textf(errors, "detail", "first: %s", tally->first_error);
    if (tally->damaged_files)
        js_set_textf(add_rule(rules, "data-set", (double)tally->damaged_files, AT_MOST, 0),
                     "detail", "first: %s", tally->first_damaged);
    judge_bounds(rules, tally, &workload->limits);
    return rules;
}

static char *describe_figures(json_object *rule)
{
    const double observed = js_number(rule, "observed");
    const double limit = js_number(rule, "limit");
    const double gap = fabs(observed - limit);
    const int decimals = gap < 0.1 ? 3 : 1;
    if (isnan(observed))
        return xstrdup("not met");
    if (js_text_is(rule, "rule", "errors"))
        return xasprintf("%.0f op%s failed or read wrong data, and none may", observed,
                         observed == 1 ? "" : "s");
    if (js_text_is(rule, "rule", "data-set"))
        return xasprintf("%.0f of the files to be read went missing or were damaged during the "
                         "point, so reads may never have reached the storage",
                         observed);
    if (js_text_is(rule, "rule", "balance"))
        return xasprintf("the components are %.*f points apart, %.*f more than the %g allowed",
                         decimals, observed, decimals, gap, limit);
    if (text_ends_with(js_text_or(rule, "rule", ""), "-rate"))
        return xasprintf("%s %.*f%% of the requested ops, %.*f points short of %g%%",
                         js_text_is(rule, "rule", "stream-rate") ? "the slowest stream achieved"
                                                                 : "achieved",
                         decimals, observed, decimals, gap, limit);
    return xasprintf("%.3f ms, %.3f ms above the bound of %g ms", observed, gap, limit);
}

char *rules_describe(json_object *rule)
{
    AUTO_FREE char *figures = describe_figures(rule);
    const char *name = js_text_or(rule, "rule", "unknown rule");
    const char *detail = js_text(rule, "detail");
    return detail ? xasprintf("%s: %s (%s)", name, figures, detail)
                  : xasprintf("%s: %s", name, figures);
}
