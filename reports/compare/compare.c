#include "reports/compare/compare.h"

#include "config/base/json.h"
#include "reports/compare/answer.h"
#include "reports/compare/differences.h"
#include "reports/compare/paired.h"
#include "reports/compare/why.h"
#include "reports/record/derive.h"

static json_object *contrast(const struct group *reference, const struct group *group,
                             const struct figure *figure, double confidence)
{
    const struct contrast found = contrast_of(reference, group, figure, confidence);
    return fields_store(&contrast_fields, &found);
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
    if (isnan(figure_mean(group, &figure)))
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
        add_detail(details, reference, group, "goodput %",
                   (struct figure){GOODPUT, HIGHER_IS_BETTER, .load = *load});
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
            js_set_number(point, "utilisation",
                          figure_mean(group, &(struct figure){METRIC_UTILISATION, .load = *load}));
        const bool valid =
            ALL(EACH(run, group->runs), points_at_load((*run)->points, *load)->valid);
        js_set_count(point, "load", *load);
        js_set_flag(point, "valid", valid);
        js_set_number(point, "mean_ms",
                      figure_mean(group, &(struct figure){METRIC_RESPONSE_TIME, .load = *load}));
        js_set_number(point, "p99_ms",
                      figure_mean(group, &(struct figure){METRIC_P99, .load = *load}));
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

/* Whether one that scored no higher met no limit of the storage's, so that the scores tell nothing.
 * A ladder is the user's own choice, and there a lower score always loses. */
static bool scores_are_blind(const struct group *reference, const struct group *group,
                             const struct question *question)
{
    const struct figure score = {.what = METRIC_SCORE};
    const double gain = figure_mean(group, &score) - figure_mean(reference, &score);
    return question->of_searches && group != reference &&
           ((gain <= 0 && is_open_ended(group)) || (gain >= 0 && is_open_ended(reference)));
}

/* A lower score loses. A higher one wins only over a real limit, and never hides a latency that is
 * worse. */
static void set_verdict(json_object *variant, const struct group *reference,
                        const struct group *group, bool weighs_scores)
{
    const struct interval own = score_range(group);
    const struct interval theirs = score_range(reference);
    const char *verdict = js_text_or(variant, "headline.verdict", "not comparable");
    const bool loses = weighs_scores && !was_cut_by_pause(group) &&
                       (own.high < theirs.low || (own.high == 0 && theirs.high > 0));
    const bool wins = weighs_scores && own.low > theirs.high && !is_open_ended(reference) &&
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

static json_object *score_contrast(struct contrast found, bool blind)
{
    if (blind) {
        found.low = found.high = found.percent_low = found.percent_high = NAN;
        found.verdict = READS_NOISE_UNKNOWN;
    }
    return fields_store(&contrast_fields, &found);
}

static void set_headline(json_object *variant, struct groups groups, const struct group *group,
                         const struct question *question)
{
    const struct group *reference = &groups.items[0];
    AUTO(counts) loads = common_loads(groups, question->metric != METRIC_UTILISATION);
    const struct figure figure = {question->metric, metric_specs[question->metric].direction,
                                  .loads = &loads};
    const bool blind = scores_are_blind(reference, group, question);
    js_set(variant, "headline",
           score_contrast(
               contrast_of(reference, group, &figure, contrast_headline_confidence(groups.count)),
               blind && question->metric == METRIC_SCORE));
    if (blind)
        js_set_flag(variant, "blind", true);
    set_verdict(variant, reference, group, !blind && !group->rounds.count);
    AUTO_FREE struct numbers values = figure_values(group, &figure);
    json_object *list = js_list(variant, "values");
    EACH(value, values)
        js_append(list, js_new_number(*value));
}

/* The highest that all have in common, or 0 for each run's own score. */
static uint64_t load_to_explain(struct groups groups, const struct question *question)
{
    AUTO(counts) valid = common_loads(groups, true);
    AUTO(counts) shared = common_loads(groups, false);
    const struct counts loads =
        valid.count && question->metric != METRIC_UTILISATION ? valid : shared;
    return loads.count && !question->of_searches ? loads.items[loads.count - 1] : 0;
}

static json_object *variant_of(struct groups groups, struct group *group,
                               const struct question *question)
{
    const struct group *reference = &groups.items[0];
    AUTO(counts) shared_loads = common_loads(groups, false);
    json_object *variant = js_new_object();
    js_set_text(variant, "label", group->label);
    js_set_count(variant, "runs", group->rounds.count ? group->rounds.count : group->runs.count);
    if (group->runs.items[0]->published.score)
        js_set_flag(variant, "published", true);
    if (!group->runs.items[0]->host.mounts.count)
        js_set_flag(variant, "system_unknown", true);
    set_headline(variant, groups, group, question);
    js_set(variant, "score",
           score_contrast(contrast_of(reference, group,
                                      &(struct figure){METRIC_SCORE, .direction = HIGHER_IS_BETTER},
                                      CONFIDENCE),
                          js_flag(variant, "blind")));
    js_set_whole(variant, "lowest_score", score_range(group).low);
    js_set_whole(variant, "highest_score", score_range(group).high);
    js_set(variant, "overall_response_time_ms",
           contrast(reference, group, &(struct figure){.what = OVERALL_RESPONSE}, CONFIDENCE));
    if (group->rounds.count)
        paired_judge(variant, groups, group, question);
    why_explain(variant, reference, group, load_to_explain(groups, question), question);
    js_set(variant, "curve", curve_of(group));
    js_set(variant, "details", details_of(reference, group, shared_loads));
    return variant;
}

static size_t outscored_by(json_object *variants, json_object *variant)
{
    size_t count = js_flag(variant, "decided_by_rate") && js_text_is(variant, "verdict", "worse");
    if (js_text_is(variant, "verdict", "reference") && js_flag(variant, "at_least"))
        return 0;
    JS_EACH(other, variants)
        count += js_count(other, "lowest_score") > js_count(variant, "highest_score");
    return count;
}

/* Lower is better. */
static double merit(json_object *variant, enum compare_metric metric)
{
    if (js_flag(variant, "keeps_missing") && metric != METRIC_UTILISATION)
        return -js_number(variant, "achieved.mean");
    return (metric_specs[metric].direction == HIGHER_IS_BETTER ? -1 : 1) *
           js_number(variant, "headline.mean");
}

static void set_ranks(json_object *variants, enum compare_metric metric)
{
    JS_EACH(variant, variants) {
        const double own = fmin(INFINITY, merit(variant, metric));
        const size_t own_defeats = outscored_by(variants, variant);
        size_t rank = 1;
        JS_EACH(other, variants) {
            const size_t defeats = outscored_by(variants, other);
            rank += defeats < own_defeats || (defeats == own_defeats && merit(other, metric) < own);
        }
        js_set_count(variant, "rank", rank);
    }
}

static json_object *compare_groups(struct groups groups, const struct question *question)
{
    AUTO(counts) valid_loads = common_loads(groups, true);
    AUTO(counts) shared_loads = common_loads(groups, false);
    json_object *comparison = js_new_object();
    js_set_text(comparison, "kind", "comparison");
    js_set_text(comparison, "notice", EMULATION_NOTICE);
    js_set_text(comparison, "metric", compare_metric_names[question->metric]);
    js_set_text(comparison, "metric_description", metric_specs[question->metric].heading);
    js_set_text(comparison, "business_metric", record_metric(groups.items[0].runs.items[0]));
    js_set_number(comparison, "headline_confidence", contrast_headline_confidence(groups.count));
    js_set(comparison, "valid_loads", fields_store(&counts_fields, &valid_loads));
    js_set(comparison, "shared_loads", fields_store(&counts_fields, &shared_loads));
    js_set(comparison, "warnings", differences_warnings(groups, question->io_varies));
    js_set(comparison, "differences", differences_of_systems(groups, question->io_varies));
    json_object *variants = js_set(comparison, "variants", js_new_array());
    EACH(group, groups) {
        json_object *variant = js_append(variants, variant_of(groups, group, question));
        if (!group->rounds.count)
            warn_of_scores(comparison, variant);
    }
    set_ranks(variants, question->metric);
    if (groups.items[0].rounds.count)
        paired_sum_up(comparison, groups, question);
    answer_each_variant(comparison, question->metric);
    return comparison;
}

static bool make_groups(struct groups *groups, struct records records,
                        const struct question *question, struct error *error)
{
    return groups_make(groups, records, error) &&
           (question->metric != METRIC_UTILISATION ||
            ALL(EACH(record, records), (*record)->workload.training.batch) ||
            refuse(error, "--metric utilisation is for training, and not every result is of a "
                          "training workload"));
}

json_object *compare_records(struct records records, const struct question *question,
                             struct error *error)
{
    AUTO(groups) groups = {0};
    return make_groups(&groups, records, question, error) ? compare_groups(groups, question) : NULL;
}

json_object *compare_rounds(struct records variants, struct rounds rounds,
                            const struct question *question, struct error *error)
{
    AUTO(groups) groups = {0};
    if (!make_groups(&groups, variants, question, error))
        return NULL;
    if (question->metric == METRIC_SCORE || groups.count != variants.count) {
        refuse(error, question->metric == METRIC_SCORE
                          ? SLICES_HAVE_NO_SCORE
                          : "the sweep is damaged: two variants have one label");
        return NULL;
    }
    groups_pair(groups, rounds);
    EACH(group, groups) { /* for the warnings that any run would get */
        record_append(group->runs.items[0], "points", &point_fields,
                      &group_typical_slice(group)->point);
        record_update(group->runs.items[0], RECORD_COMPLETE);
    }
    return compare_groups(groups, question);
}
