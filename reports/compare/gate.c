#include "reports/compare/gate.h"

#include "config/base/json.h"
#include "reports/compare/answer.h"

/* In percent. */
struct loss {
    double mean, least, most;
};

static struct loss loss_of(json_object *comparison, json_object *variant)
{
    unsigned metric = 0;
    parse_choice(js_text(comparison, "metric"), CHOICES(compare_metric_names), &metric, IGNORED);
    const bool by_rate = js_flag(variant, "decided_by_rate");
    json_object *figure = js_get(variant, by_rate ? "achieved" : "headline");
    const struct loss rise = {js_number(figure, "percent"), js_number(figure, "percent_low"),
                              js_number(figure, "percent_high")};
    return by_rate || metric_specs[metric].direction == HIGHER_IS_BETTER
               ? (struct loss){-rise.mean, -rise.most, -rise.least}
               : rise;
}

PRINTF_LIKE(4)
static bool object(struct error *why, enum exit_status status, json_object *variant,
                   const char *format, ...)
{
    FORMATTED(reason, format);
    error_set(why, status, "--fail-if-worse: %s %s", js_text(variant, "label"), reason);
    return false;
}

static bool passes_by_mean(json_object *variant, struct loss loss, double percent,
                           struct error *why)
{
    const bool counts =
        js_text_is(variant, "verdict", "worse") ||
        js_text_is(variant, js_flag(variant, "decided_by_rate") ? "verdict" : "headline.verdict",
                   "noise unknown");
    if (js_text_is(variant, "verdict", "not comparable"))
        return object(why, STATUS_INVALID, variant, "has no figure to compare");
    return !(counts && loss.mean > percent) ||
           object(why, STATUS_INVALID, variant, "is %.1f%% worse, more than the %g%% allowed",
                  loss.mean, percent);
}

static bool passes_by_interval(json_object *variant, struct loss loss, double percent,
                               struct error *why)
{
    if (loss.least > percent)
        return object(why, STATUS_INVALID, variant,
                      "is at least %.1f%% worse, more than the %g%% allowed", loss.least, percent);
    if (isnan(loss.most)) /* a variant that wins by score may have no load in common */
        return (js_flag(variant, "decided_by_score") && js_text_is(variant, "verdict", "better")) ||
               object(why, STATUS_UNDECIDED, variant, "has no interval, so it is undecided; %s",
                      js_flag(variant, "blind")
                          ? "a new sweep needs more time, space or --max-load for its searches to "
                            "end on the storage"
                          : "measure more");
    if (loss.most > percent)
        return object(
            why, STATUS_UNDECIDED, variant,
            "may be up to %s worse or within the %g%% allowed, so it is undecided; measure more",
            answer_percent(loss.most).text, percent);
    if (js_flag(variant, "decided_by_rate") && js_flag(variant, "keeps_missing") &&
        !js_text_is(variant, "verdict", "better"))
        return object(
            why, STATUS_UNDECIDED, variant,
            "and the reference both fall short of the load, so it is undecided; lower --load");
    if (js_text_is(variant, "stalls.against_reference", "more"))
        return object(why, STATUS_UNDECIDED, variant,
                      "stalls more often than the reference, so it is undecided");
    return !js_flag(variant, "may_cost_more") ||
           object(why, STATUS_UNDECIDED, variant,
                  "may have a cost that slices so short miss, so it is undecided; a sweep with "
                  "--strict goes on to longer ones, given the time");
}

static bool variant_passes(json_object *comparison, json_object *variant, double percent,
                           bool strict, struct error *why)
{
    if (js_text_is(variant, "verdict", "worse") && js_flag(variant, "decided_by_score"))
        return object(why, STATUS_INVALID, variant,
                      js_flag(variant, "decided_by_rate")
                          ? "keeps falling short of a load that the reference holds"
                          : "has a lower score in every run");
    return (strict ? passes_by_interval : passes_by_mean)(variant, loss_of(comparison, variant),
                                                          percent, why);
}

/* Of several undecided ones, it names that which may be the worst. */
bool gate_passes(json_object *comparison, double percent, bool strict, struct error *why)
{
    bool passes = true;
    double worst = -INFINITY;
    JS_EACH(variant, js_get(comparison, "variants")) {
        struct error own;
        if (variant_index == 0 || variant_passes(comparison, variant, percent, strict, &own))
            continue;
        if (passes || own.status == STATUS_INVALID || loss_of(comparison, variant).most > worst)
            *why = own;
        passes = false;
        worst = fmax(worst, loss_of(comparison, variant).most);
        if (own.status == STATUS_INVALID)
            break;
    }
    return passes;
}

bool gate_has_every_variant(json_object *comparison, bool strict, struct error *why)
{
    JS_EACH(cell, js_get(comparison, "cells"))
        if (!ANY(JS_EACH(variant, js_get(comparison, "variants")),
                 js_text_is(variant, "label", js_text_or(cell, "label", ""))))
            return object(why, strict ? STATUS_UNDECIDED : STATUS_INVALID, cell, "has no result");
    return true;
}
