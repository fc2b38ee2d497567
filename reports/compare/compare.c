#include "reports/compare/compare.h"

#include "config/base/json.h"
#include "reports/compare/differences.h"

#define CONFIDENCE 0.95

enum direction { LOWER_IS_BETTER, HIGHER_IS_BETTER, NEITHER_IS_BETTER };

/* Figures beside those of enum compare_metric. */
enum { CACHE_SHARE = METRIC_UTILISATION + 1, CHECKPOINT, RESTORE, OVERALL_RESPONSE };

/* One number from a run: of its score, of its point at `load`, or over `loads`. */
struct figure {
    unsigned what;
    enum direction direction;
    uint64_t load;
    const char *op; /* a kind; NULL for all */
    const struct counts *loads;
};

static const char *const descriptions[] = {[METRIC_RESPONSE_TIME] = "Response time (ms)",
                                           [METRIC_P99] = "p99 (ms)",
                                           [METRIC_P999] = "p99.9 (ms)",
                                           [METRIC_FROM_SCHEDULE] = "From schedule (ms)",
                                           [METRIC_CPU] = "CPU an op (us)",
                                           [METRIC_SCORE] = "Mean score",
                                           [METRIC_UTILISATION] = "Utilisation (%)"};

/* Whether more of the metric is better. */
static bool is_gain(const char *metric)
{
    return text_is_one_of(metric, "score utilisation");
}

static double of_point(const struct point *point, const struct figure *figure)
{
    const struct op_figures *op = point && figure->op ? point_op(point, figure->op) : NULL;
    if (!point || (figure->op && !op))
        return NAN;
    const struct latencies *latency = op ? &op->latency_ms : &point->latency_ms;
    const double values[] = {[METRIC_RESPONSE_TIME] = latency->mean,
                             [METRIC_P99] = latency->p99,
                             [METRIC_P999] = latency->p999,
                             [METRIC_FROM_SCHEDULE] = point->from_schedule_ms.mean,
                             [METRIC_CPU] =
                                 1e6 * point->cpu_seconds / point->ops_per_s / point->seconds,
                             [METRIC_UTILISATION] = point->training.utilisation,
                             [CHECKPOINT] = point->checkpoint.seconds,
                             [RESTORE] = point->checkpoint.restore_seconds,
                             [CACHE_SHARE] = point->cache_share};
    return values[figure->what];
}

/* To the digits that a result stores. */
static double rounded(double value)
{
    AUTO_JSON json_object *number = js_new_number(value);
    return js_number(number, "");
}

/* Every metric is averaged over the loads as the overall response time is. */
static double over_loads(const struct record *run, const struct figure *figure)
{
    AUTO_FREE struct points curve = {0};
    EACH(load, *figure->loads) {
        const struct point *point = points_at_load(run->points, *load);
        if (!point || (!point->valid && figure->what != METRIC_UTILISATION))
            return NAN;
        *APPEND(curve) = (struct point){.ops_per_s = point->ops_per_s,
                                        .latency_ms.mean = rounded(of_point(point, figure))};
    }
    return score_overall_response_ms(curve);
}

static double of_run(const struct record *run, const struct figure *figure)
{
    if (figure->what == METRIC_SCORE)
        return (double)run->score.load;
    if (figure->what == OVERALL_RESPONSE)
        return run->score.overall_response_time_ms;
    return figure->loads ? over_loads(run, figure)
                         : of_point(points_at_load(run->points, figure->load), figure);
}

static struct sample sample_of(const struct group *group, const struct figure *figure)
{
    AUTO_FREE struct numbers values = {0};
    EACH(run, group->runs)
        *APPEND(values) = of_run(*run, figure);
    return statistics_sample(values.items, values.count);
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

static json_object *contrast(const struct group *reference, const struct group *group,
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

static struct interval score_range(const struct group *group)
{
    struct interval range = {INFINITY, 0};
    EACH(run, group->runs) {
        range.low = fmin(range.low, (double)(*run)->score.load);
        range.high = fmax(range.high, (double)(*run)->score.load);
    }
    return range;
}

static bool every_run_has(struct groups groups, uint64_t load, bool valid)
{
    EACH(group, groups) {
        /* A variant that never scored is last already, and need not silence the others. */
        if (valid && score_range(group).high == 0)
            continue;
        EACH(run, group->runs)
            if (!points_at_load((*run)->points, load) || (valid && load > (*run)->score.load))
                return false;
    }
    return true;
}

static struct counts common_loads(struct groups groups, bool valid)
{
    struct counts loads = {0};
    EACH(group, groups) {
        if (valid && score_range(group).high == 0)
            continue;
        EACH(point, group->runs.items[0]->points)
            if (every_run_has(groups, point->load, valid))
                *APPEND(loads) = point->load;
        break;
    }
    return loads;
}

static void add_detail(json_object *details, const struct group *reference,
                       const struct group *group, const char *name, struct figure figure)
{
    if (isnan(sample_of(group, &figure).mean))
        return;
    json_object *detail = js_append(details, contrast(reference, group, &figure, CONFIDENCE));
    js_set_count(detail, "load", figure.load);
    js_set_text(detail, "figure", name);
}

static json_object *details_of(const struct group *reference, const struct group *group,
                               struct counts loads)
{
    json_object *details = js_new_array();
    EACH(load, loads) {
        struct figure mean = {METRIC_RESPONSE_TIME, .load = *load};
        struct figure p99 = {METRIC_P99, .load = *load};
        add_detail(details, reference, group, "mean ms", mean);
        add_detail(details, reference, group, "p99 ms", p99);
        EACH(op, points_at_load(group->runs.items[0]->points, *load)->ops) {
            mean.op = p99.op = op->name;
            add_detail(details, reference, group, label_of("%s mean ms", op->name).text, mean);
            add_detail(details, reference, group, label_of("%s p99 ms", op->name).text, p99);
        }
        add_detail(details, reference, group, "utilisation %",
                   (struct figure){METRIC_UTILISATION, HIGHER_IS_BETTER, .load = *load});
        add_detail(details, reference, group, "checkpoint s",
                   (struct figure){CHECKPOINT, .load = *load});
        add_detail(details, reference, group, "restore s", (struct figure){RESTORE, .load = *load});
        add_detail(details, reference, group, "cache share",
                   (struct figure){CACHE_SHARE, NEITHER_IS_BETTER, .load = *load});
        add_detail(details, reference, group, "CPU us an op",
                   (struct figure){METRIC_CPU, .load = *load});
    }
    return details;
}

/* The mean over the repeats, at each load that they all have. */
static json_object *curve_of(struct group *group)
{
    AUTO(counts) loads = common_loads((struct groups){group, 1}, false);
    json_object *curve = js_new_array();
    EACH(load, loads) {
        json_object *point = js_append(curve, js_new_object());
        if (group->runs.items[0]->workload.training.batch)
            js_set_number(
                point, "utilisation",
                sample_of(group, &(struct figure){METRIC_UTILISATION, .load = *load}).mean);
        const bool valid =
            ALL(EACH(run, group->runs), points_at_load((*run)->points, *load)->valid);
        js_set_count(point, "load", *load);
        js_set_flag(point, "valid", valid);
        js_set_number(point, "mean_ms",
                      sample_of(group, &(struct figure){METRIC_RESPONSE_TIME, .load = *load}).mean);
        js_set_number(point, "p99_ms",
                      sample_of(group, &(struct figure){METRIC_P99, .load = *load}).mean);
    }
    return curve;
}

/* Whether some run's score is only where its ladder ended, with no load failed. */
static bool is_open_ended(const struct group *group)
{
    return ANY(EACH(run, group->runs), (*run)->score.at_least);
}

/* Whether a pause of the process, and not the variant, ended some run's valid points. */
static bool was_cut_by_pause(const struct group *group)
{
    return ANY(EACH(run, group->runs),
               !record_all_valid(*run) &&
                   (*run)->points.items[score_valid_prefix((*run)->points)].limited_by ==
                       LIMIT_PAUSED);
}

/* A lower score always loses. A higher one wins only over a real limit, and never hides a latency
 * that is worse. */
static void set_verdict(json_object *variant, const struct group *reference,
                        const struct group *group)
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

static json_object *variant_of(json_object *comparison, struct groups groups, struct group *group,
                               enum compare_metric metric)
{
    const struct group *reference = &groups.items[0];
    AUTO(counts) valid_loads = common_loads(groups, true);
    AUTO(counts) shared_loads = common_loads(groups, false);
    const struct figure headline = {
        metric, is_gain(compare_metric_names[metric]) ? HIGHER_IS_BETTER : LOWER_IS_BETTER,
        .loads = metric == METRIC_UTILISATION ? &shared_loads : &valid_loads};
    json_object *variant = js_new_object();
    js_set_text(variant, "label", group->label);
    js_set_count(variant, "runs", group->runs.count);
    js_set(variant, "headline",
           contrast(reference, group, &headline, js_number(comparison, "headline_confidence")));
    set_verdict(variant, reference, group);
    js_set(variant, "score",
           contrast(reference, group, &(struct figure){METRIC_SCORE, .direction = HIGHER_IS_BETTER},
                    CONFIDENCE));
    js_set_whole(variant, "lowest_score", score_range(group).low);
    js_set_whole(variant, "highest_score", score_range(group).high);
    js_set(variant, "overall_response_time_ms",
           contrast(reference, group, &(struct figure){.what = OVERALL_RESPONSE}, CONFIDENCE));
    js_set(variant, "curve", curve_of(group));
    js_set(variant, "details", details_of(reference, group, shared_loads));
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
    const double sign = is_gain(compare_metric_names[metric]) ? -1 : 1;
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

json_object *compare_records(struct records records, enum compare_metric metric,
                             struct error *error)
{
    AUTO(groups) groups = {0};
    if (!groups_make(&groups, records, error))
        return NULL;
    if (metric == METRIC_UTILISATION &&
        !ALL(EACH(record, records), (*record)->workload.training.batch)) {
        refuse(
            error,
            "--metric utilisation is for training, and not every result is of a training workload");
        return NULL;
    }
    AUTO(counts) valid_loads = common_loads(groups, true);
    AUTO(counts) shared_loads = common_loads(groups, false);
    json_object *comparison = js_new_object();
    js_set_text(comparison, "kind", "comparison");
    js_set_text(comparison, "notice", EMULATION_NOTICE);
    js_set_text(comparison, "metric", compare_metric_names[metric]);
    js_set_text(comparison, "metric_description", descriptions[metric]);
    js_set_text(comparison, "business_metric", record_metric(records.items[0]));
    /* Bonferroni: all the verdicts together are wrong no more than one time in twenty. */
    js_set_number(comparison, "headline_confidence",
                  1 - (1 - CONFIDENCE) / fmax(1, (double)groups.count - 1));
    js_set(comparison, "valid_loads", fields_store(&counts_fields, &valid_loads));
    js_set(comparison, "shared_loads", fields_store(&counts_fields, &shared_loads));
    js_set(comparison, "warnings", differences_warnings(groups));
    js_set(comparison, "differences", differences_of_systems(groups));
    json_object *variants = js_set(comparison, "variants", js_new_array());
    EACH(group, groups)
        warn_of_scores(comparison,
                       js_append(variants, variant_of(comparison, groups, group, metric)));
    set_ranks(variants, metric);
    return comparison;
}

bool compare_finds_worse(json_object *comparison, double percent, struct error *why)
{
    const double sign = is_gain(js_text(comparison, "metric")) ? -1 : 1;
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
