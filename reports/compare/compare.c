#include "reports/compare/compare.h"

#include "reports/compare/differences.h"
#include "reports/measure/score.h"
#include "reports/measure/statistics.h"
#include "reports/record/record.h"

#define CONFIDENCE 0.95
#define CPU_PATH "cpu"

enum direction { LOWER_IS_BETTER, HIGHER_IS_BETTER, NEITHER_IS_BETTER };

/* One number from a run: at `path` of the record, of its point at `load`, or over `loads`. */
struct figure {
    const char *path;
    enum direction direction;
    uint64_t load;
    json_object *loads;
};

static const struct {
    const char *path;
    const char *description;
} metrics[] = {
    [METRIC_RESPONSE_TIME] = {"latency_ms.mean", "Response time (ms)"},
    [METRIC_P99] = {"latency_ms.p99", "p99 (ms)"},
    [METRIC_P999] = {"latency_ms.p999", "p99.9 (ms)"},
    [METRIC_FROM_SCHEDULE] = {"from_schedule_ms.mean", "From schedule (ms)"},
    [METRIC_CPU] = {CPU_PATH, "CPU an op (us)"},
    [METRIC_SCORE] = {"score.load", "Mean score"},
};

static json_object *point_at(json_object *run, uint64_t load)
{
    JS_EACH(point, js_get(run, "points"))
        if (js_count(point, "load") == load)
            return point;
    return NULL;
}

static double of_point(json_object *point, const char *path)
{
    if (text_equal(path, CPU_PATH))
        return 1e6 * js_number(point, "cpu_seconds") / js_number(point, "ops_per_s") /
               js_number(point, "seconds");
    return js_number(point, path);
}

/* Every metric is averaged over the loads as the overall response time is. */
static double over_loads(json_object *run, const struct figure *figure)
{
    AUTO_JSON json_object *curve = js_new_array();
    JS_EACH(load, figure->loads) {
        json_object *point = point_at(run, js_count(load, ""));
        json_object *stand_in = js_append(curve, js_new_object());
        js_set_number(stand_in, "ops_per_s", js_number(point, "ops_per_s"));
        js_set_number(js_set(stand_in, "latency_ms", js_new_object()), "mean",
                      js_flag(point, "valid") ? of_point(point, figure->path) : NAN);
    }
    return score_overall_response_ms(curve, js_length(curve));
}

static double of_run(json_object *run, const struct figure *figure)
{
    if (text_equal(figure->path, "score.load"))
        return (double)js_count(run, figure->path);
    if (figure->loads)
        return over_loads(run, figure);
    return figure->load ? of_point(point_at(run, figure->load), figure->path)
                        : js_number(run, figure->path);
}

static struct sample sample_of(json_object *group, const struct figure *figure)
{
    json_object *runs = js_get(group, "runs");
    AUTO_FREE double *values = xcalloc(js_length(runs), sizeof *values);
    JS_EACH(run, runs)
        values[run_index] = of_run(run, figure);
    return statistics_sample(values, js_length(runs));
}

static const char *verdict_of(double difference, struct interval interval, enum direction direction)
{
    if (isnan(difference))
        return NULL;
    if (isnan(interval.low))
        return "noise unknown";
    if (interval.low <= 0 && interval.high >= 0)
        return "no detectable difference";
    if (direction == NEITHER_IS_BETTER)
        return difference > 0 ? "higher" : "lower";
    return (difference > 0) == (direction == HIGHER_IS_BETTER) ? "better" : "worse";
}

static json_object *contrast(json_object *reference, json_object *group,
                             const struct figure *figure, double confidence)
{
    const struct sample theirs = sample_of(reference, figure);
    const struct sample own = sample_of(group, figure);
    const double difference = group == reference ? NAN : own.mean - theirs.mean;
    const struct interval interval =
        isnan(difference) ? (struct interval){NAN, NAN} : statistics_welch(theirs, own, confidence);
    json_object *object = js_new_object();
    js_set_number(object, "mean", own.mean);
    js_set_number(object, "deviation", sqrt(own.variance));
    js_set_number(object, "difference", difference);
    js_set_number(object, "low", interval.low);
    js_set_number(object, "high", interval.high);
    js_set_number(object, "percent", 100 * difference / theirs.mean);
    js_set_number(object, "percent_low", 100 * interval.low / theirs.mean);
    js_set_number(object, "percent_high", 100 * interval.high / theirs.mean);
    js_set_text(object, "verdict", verdict_of(difference, interval, figure->direction));
    return object;
}

static struct interval score_range(json_object *group)
{
    struct interval range = {INFINITY, 0};
    JS_EACH(run, js_get(group, "runs")) {
        range.low = fmin(range.low, (double)js_count(run, "score.load"));
        range.high = fmax(range.high, (double)js_count(run, "score.load"));
    }
    return range;
}

static bool every_run_has(json_object *groups, uint64_t load, bool valid)
{
    JS_EACH(group, groups) {
        /* A variant that never scored is last already, and need not silence the others. */
        if (valid && score_range(group).high == 0)
            continue;
        JS_EACH(run, js_get(group, "runs"))
            if (!point_at(run, load) || (valid && load > js_count(run, "score.load")))
                return false;
    }
    return true;
}

static json_object *common_loads(json_object *groups, bool valid)
{
    json_object *loads = js_new_array();
    json_object *candidates = NULL;
    JS_EACH(group, groups)
        if (!candidates && (!valid || score_range(group).high > 0))
            candidates = js_get(js_at(js_get(group, "runs"), 0), "points");
    JS_EACH(point, candidates)
        if (every_run_has(groups, js_count(point, "load"), valid))
            js_append(loads, js_copy(js_get(point, "load")));
    return loads;
}

static void add_detail(json_object *details, json_object *reference, json_object *group,
                       const char *name, struct figure figure)
{
    if (isnan(sample_of(group, &figure).mean))
        return;
    json_object *detail = js_append(details, contrast(reference, group, &figure, CONFIDENCE));
    js_set_count(detail, "load", figure.load);
    js_set_text(detail, "figure", name);
}

static json_object *details_of(json_object *reference, json_object *group, json_object *loads)
{
    json_object *details = js_new_array();
    JS_EACH(item, loads) {
        const uint64_t load = js_count(item, "");
        AUTO_STRINGS struct strings kinds = {0};
        js_keys(js_get(point_at(js_at(js_get(group, "runs"), 0), load), "ops"), &kinds);
        add_detail(details, reference, group, "mean ms",
                   (struct figure){.path = "latency_ms.mean", .load = load});
        add_detail(details, reference, group, "p99 ms",
                   (struct figure){.path = "latency_ms.p99", .load = load});
        for (size_t k = 0; k < kinds.count; k++) {
            add_detail(
                details, reference, group, label_of("%s mean ms", kinds.items[k]).text,
                (struct figure){.path = label_of("ops.%s.latency_ms.mean", kinds.items[k]).text,
                                .load = load});
            add_detail(
                details, reference, group, label_of("%s p99 ms", kinds.items[k]).text,
                (struct figure){.path = label_of("ops.%s.latency_ms.p99", kinds.items[k]).text,
                                .load = load});
        }
        add_detail(
            details, reference, group, "cache share",
            (struct figure){.path = "cache_share", .direction = NEITHER_IS_BETTER, .load = load});
        add_detail(details, reference, group, "CPU us an op",
                   (struct figure){.path = CPU_PATH, .load = load});
    }
    return details;
}

/* The mean over the repeats, at each load that they all have. */
static json_object *curve_of(json_object *group)
{
    AUTO_JSON json_object *alone = js_new_array();
    js_append(alone, json_object_get(group));
    AUTO_JSON json_object *loads = common_loads(alone, false);
    json_object *curve = js_new_array();
    JS_EACH(item, loads) {
        const uint64_t load = js_count(item, "");
        json_object *point = js_append(curve, js_new_object());
        bool valid = true;
        JS_EACH(run, js_get(group, "runs"))
            valid = valid && js_flag(point_at(run, load), "valid");
        js_set_count(point, "load", load);
        js_set_flag(point, "valid", valid);
        js_set_number(
            point, "mean_ms",
            sample_of(group, &(struct figure){.path = "latency_ms.mean", .load = load}).mean);
        js_set_number(
            point, "p99_ms",
            sample_of(group, &(struct figure){.path = "latency_ms.p99", .load = load}).mean);
    }
    return curve;
}

/* Whether some run's score is only where its ladder ended, with no load failed. */
static bool is_open_ended(json_object *group)
{
    JS_EACH(run, js_get(group, "runs"))
        if (js_flag(run, "score.at_least"))
            return true;
    return false;
}

/* Whether a pause of the process, and not the variant, ended some run's valid points. */
static bool was_cut_by_pause(json_object *group)
{
    JS_EACH(run, js_get(group, "runs"))
        if (js_text_is(js_at(js_get(run, "points"), score_valid_prefix(js_get(run, "points"))),
                       "limited_by", "paused"))
            return true;
    return false;
}

/* A lower score always loses. A higher one wins only over a real limit, and never hides a latency
 * that is worse. */
static void set_verdict(json_object *variant, json_object *reference, json_object *group)
{
    const struct interval own = score_range(group);
    const struct interval theirs = score_range(reference);
    const char *verdict = js_text_or(variant, "headline.verdict", "not comparable");
    const bool loses =
        !was_cut_by_pause(group) && (own.high < theirs.low || (own.high == 0 && theirs.high > 0));
    const bool wins = own.low > theirs.high && !is_open_ended(reference) &&
                      !was_cut_by_pause(reference) && !text_equal(verdict, "worse");
    if (loses || wins)
        verdict = wins ? "better" : "worse";
    js_set_text(variant, "verdict", group == reference ? "reference" : verdict);
    js_set_flag(variant, "decided_by_score", loses || wins);
    js_set_flag(variant, "at_least", is_open_ended(group));
}

static void warn_of_scores(json_object *comparison, json_object *variant)
{
    json_object *reference = js_at(js_get(comparison, "variants"), 0);
    const char *label = js_text(variant, "label");
    if (js_flag(variant, "decided_by_score") && js_text_is(variant, "verdict", "worse") &&
        js_flag(variant, "at_least"))
        js_append_textf(
            js_get(comparison, "warnings"),
            "%s loses by score only because it was not run as high; the storage may do more.",
            label);
    else if (!js_flag(variant, "decided_by_score") &&
             js_count(variant, "lowest_score") < js_count(reference, "lowest_score"))
        js_append_textf(js_get(comparison, "warnings"),
                        "%s scored below every run of the reference in some of its runs, which the "
                        "verdict does not weigh.",
                        label);
}

static json_object *variant_of(json_object *comparison, json_object *groups, json_object *group,
                               enum compare_metric metric)
{
    json_object *reference = js_at(groups, 0);
    const struct figure headline = {metrics[metric].path,
                                    metric == METRIC_SCORE ? HIGHER_IS_BETTER : LOWER_IS_BETTER, 0,
                                    js_get(comparison, "valid_loads")};
    json_object *variant = js_new_object();
    js_set_text(variant, "label", js_text(group, "label"));
    js_set_count(variant, "runs", js_length(js_get(group, "runs")));
    js_set(variant, "headline",
           contrast(reference, group, &headline, js_number(comparison, "headline_confidence")));
    set_verdict(variant, reference, group);
    js_set(variant, "score",
           contrast(reference, group,
                    &(struct figure){.path = "score.load", .direction = HIGHER_IS_BETTER},
                    CONFIDENCE));
    js_set_whole(variant, "lowest_score", score_range(group).low);
    js_set_whole(variant, "highest_score", score_range(group).high);
    js_set(variant, "overall_response_time_ms",
           contrast(reference, group, &(struct figure){.path = "score.overall_response_time_ms"},
                    CONFIDENCE));
    js_set(variant, "curve", curve_of(group));
    js_set(variant, "details", details_of(reference, group, js_get(comparison, "shared_loads")));
    return variant;
}

static size_t outscored_by(json_object *variants, json_object *variant)
{
    size_t count = 0;
    if (js_text_is(variant, "verdict", "reference") && js_flag(variant, "at_least"))
        return 0;
    JS_EACH(other, variants)
        count += js_count(other, "lowest_score") > js_count(variant, "highest_score");
    return count;
}

static void set_ranks(json_object *variants, enum compare_metric metric)
{
    const double sign = metric == METRIC_SCORE ? -1 : 1;
    JS_EACH(variant, variants) {
        const double own = fmin(INFINITY, sign * js_number(variant, "headline.mean"));
        const size_t own_defeats = outscored_by(variants, variant);
        size_t rank = 1;
        JS_EACH(other, variants) {
            const size_t defeats = outscored_by(variants, other);
            rank += defeats < own_defeats ||
                    (defeats == own_defeats && sign * js_number(other, "headline.mean") < own);
        }
        js_set_count(variant, "rank", rank);
    }
}

static json_object *group_named(json_object *groups, const char *label)
{
    JS_EACH(group, groups)
        if (js_text_is(group, "label", label))
            return group;
    return NULL;
}

static bool add_to_group(json_object *groups, json_object *record, size_t number,
                         struct error *error)
{
    const char *label = js_text(record, "label");
    const char *name = js_text_or(record, "suffix", js_text_or(record, "imported_from", "result"));
    if (!js_get(record, "points"))
        return refuse(error, "result %zu (%s) is a baseline, which has no ladder to compare",
                      number, name);
    json_object *group = label && js_flag(group_named(groups, label), "labelled")
                             ? group_named(groups, label)
                             : NULL;
    JS_EACH(run, js_get(group, "runs"))
        if (js_text(run, "suffix") && json_object_equal(run, record))
            return refuse(
                error,
                "result %zu (%s) is given twice, which would pass for a repeat without noise",
                number, name);
    if (!group) {
        const char *wanted = label ? label : name;
        AUTO_FREE char *unique = group_named(groups, wanted) && !label
                                     ? xasprintf("%s (%zu)", wanted, number)
                                     : xstrdup(wanted);
        json_object *namesake = label ? group_named(groups, label) : NULL;
        if (namesake)
            js_set_textf(namesake, "label", "%s (unlabelled)", label);
        group = js_append(groups, js_new_object());
        js_set_text(group, "label", unique);
        js_set_flag(group, "labelled", label != NULL);
        js_set(group, "runs", js_new_array());
    }
    js_append(js_get(group, "runs"), json_object_get(record));
    return true;
}

json_object *compare_records(json_object *records, enum compare_metric metric, struct error *error)
{
    AUTO_JSON json_object *groups = js_new_array();
    JS_EACH(record, records)
        if (!add_to_group(groups, record, record_index + 1, error))
            return NULL;
    json_object *comparison = js_new_object();
    js_set_text(comparison, "kind", "comparison");
    js_set_text(comparison, "notice", EMULATION_NOTICE);
    js_set_text(comparison, "metric", compare_metric_names[metric]);
    js_set_text(comparison, "metric_description", metrics[metric].description);
    js_set_text(comparison, "business_metric", record_metric(js_at(records, 0)));
    /* Bonferroni: all the verdicts together are wrong no more than one time in twenty. */
    js_set_number(comparison, "headline_confidence",
                  1 - (1 - CONFIDENCE) / fmax(1, (double)js_length(groups) - 1));
    js_set(comparison, "valid_loads", common_loads(groups, true));
    js_set(comparison, "shared_loads", common_loads(groups, false));
    js_set(comparison, "warnings", differences_warnings(groups));
    js_set(comparison, "differences", differences_of_systems(groups));
    json_object *variants = js_set(comparison, "variants", js_new_array());
    JS_EACH(group, groups)
        warn_of_scores(comparison,
                       js_append(variants, variant_of(comparison, groups, group, metric)));
    set_ranks(variants, metric);
    return comparison;
}

bool compare_finds_worse(json_object *comparison, double percent, struct error *why)
{
    const double sign = js_text_is(comparison, "metric", "score") ? -1 : 1;
    JS_EACH(variant, js_get(comparison, "variants")) {
        const char *label = js_text(variant, "label");
        const double worse_by = sign * js_number(variant, "headline.percent");
        const bool worse = js_text_is(variant, "verdict", "worse");
        if (worse && js_flag(variant, "decided_by_score"))
            error_set(why, STATUS_INVALID, "--fail-if-worse: %s has a lower score in every run",
                      label);
        else if (js_text_is(variant, "verdict", "not comparable"))
            error_set(why, STATUS_INVALID, "--fail-if-worse: %s has no figure to compare", label);
        else if ((worse || js_text_is(variant, "headline.verdict", "noise unknown")) &&
                 worse_by > percent)
            error_set(why, STATUS_INVALID,
                      "--fail-if-worse: %s is %.1f%% worse, more than the %g%% allowed", label,
                      worse_by, percent);
        else
            continue;
        return true;
    }
    return false;
}
