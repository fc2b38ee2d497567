#include "reports/history/trend.h"

#include "reports/compare/gate.h"
#include "reports/compare/sentence.h"
#include "reports/judge/differences.h"
#include "reports/judge/overlap.h"

DEFINE_FIELDS(change, FIELDS(change, what, from, to));
static DEFINE_FIELDS(left_out, FIELDS(left_out, path, reason));
DEFINE_FIELDS(trend, FIELDS(trend, label, workload, path), CHOICE(trend, metric, figure_specs),
              {"verdict", offsetof(struct trend, newest.judgement.verdict), FIELD_CHOICE,
               .choices = {verdict_names, sizeof *verdict_names}},
              FIELDS(trend, decided_by, sentence),
              FIELDS(trend, percent, percent_low, percent_high, scatter_percent),
              FIELDS(trend, earlier, last_path), LIST(trend, left_out, left_out),
              LIST(trend, changes, change));

static struct label earlier_text(const struct trend *trend)
{
    return label_of("the %" PRIu64 " results before it", trend->earlier);
}

/* Puts the like-for-like runs in `earlier`. Returns how the newest of the others differs. */
static struct strings gather_alike(struct group *earlier, struct records series,
                                   const struct group *newest, struct question question,
                                   struct left_outs *left_out)
{
    struct strings last_unlike = {0};
    for (size_t i = 0; i + 1 < series.count; i++) {
        const struct group one = {.runs = {&series.items[i], 1}};
        struct strings unlike =
            differences_in_method(&(struct matchup){&one, newest, question, CONFIDENCE});
        if (!unlike.count) {
            *APPEND(earlier->runs) = series.items[i];
            continue;
        }
        AUTO_FREE char *list = strings_join(&unlike, ", ");
        *APPEND(*left_out) =
            (struct left_out){text_clone(series.items[i]->path),
                              xasprintf("it was measured in another way (%s)", list)};
        strings_free(&last_unlike);
        last_unlike = unlike;
    }
    while (earlier->runs.count > MAX_EARLIER_RESULTS)
        memmove(earlier->runs.items, earlier->runs.items + 1,
                --earlier->runs.count * sizeof(struct record *));
    return last_unlike;
}

static void judge_newest(struct trend *trend, const struct matchup *matchup)
{
    struct judgement *judgement = &trend->newest.judgement;
    *judgement = judge(matchup);
    trend->decided_by = text_clone(judgement_ground_name(judgement));
    trend->sentence = sentence_of(judgement, matchup);
    trend->newest.advice = sentence_of_advice(judgement);
    const struct finding *finding = judgement_finding(judgement, trend->metric);
    if (finding) {
        trend->percent = finding->contrast.percent;
        trend->percent_low = finding->contrast.percent_low;
        trend->percent_high = finding->contrast.percent_high;
    }
    AUTO(overlap) overlap = overlap_of(matchup, trend->metric);
    const struct figure figure = overlap_figure(&overlap);
    AUTO_FREE struct numbers values = figure_values(&overlap.reference, &figure);
    const struct sample sample = statistics_sample(values);
    trend->scatter_percent = 100 * sqrt(sample.variance) / sample.mean;
}

struct trend trend_of(struct records series, struct question question)
{
    struct record *run = series.items[series.count - 1];
    struct trend trend = {.label = text_clone(run->label),
                          .workload = text_clone(run->workload.name),
                          .path = text_clone(run->path),
                          .metric = question.metric,
                          .percent = NAN,
                          .percent_low = NAN,
                          .percent_high = NAN,
                          .scatter_percent = NAN};
    trend.newest.label = xasprintf("the newest %s%s%s", text_or(run->label, ""),
                                   run->label ? " " : "", record_kinds[run->kind].name);
    struct group sides[] = {{.is_history = true}, {.label = trend.newest.label, .runs = {&run, 1}}};
    struct group *earlier = &sides[0];
    AUTO(strings) unlike = gather_alike(earlier, series, &sides[1], question, &trend.left_out);
    if (!earlier->runs.count && unlike.count) {
        AUTO_FREE char *list = strings_join(&unlike, ", ");
        trend.newest.judgement.ground = GROUND_METHOD;
        trend.decided_by = xstrdup("method");
        trend.sentence = xasprintf("%s cannot be judged, because all the results before it were "
                                   "measured in another way (%s).",
                                   trend.newest.label, list);
        return trend;
    }
    usual_keep(earlier, question, &trend.left_out);
    trend.earlier = earlier->runs.count;
    struct label name = earlier_text(&trend);
    earlier->label = name.text;
    if (trend.earlier >= MIN_SERIES) {
        const struct matchup matchup =
            matchup_of((struct groups){sides, COUNT_OF(sides)}, 1, question);
        judge_newest(&trend, &matchup);
    } else {
        trend.sentence = xasprintf("%s cannot be judged yet: that needs %d sound results before it "
                                   "that were measured in the same way, and it has %" PRIu64 ".",
                                   trend.newest.label, MIN_SERIES, trend.earlier);
    }
    free(earlier->runs.items);
    return trend;
}

void trend_free(struct trend *trend)
{
    judgement_free(&trend->newest.judgement);
    free(trend->newest.label);
    free(trend->newest.advice);
    fields_free(&trend_fields, trend);
}

static bool passes(const struct trend *trend, double limit_percent, struct error *why)
{
    if (trend_is_judged(trend))
        return gate_passes_variant(&trend->newest, earlier_text(trend).text, limit_percent, why);
    if (trend->newest.judgement.ground == GROUND_METHOD)
        return refuse(
            why, NOT_ALIKE_CODE,
            "--fail-if-worse: %s If the change is meant, the gate works again after %d results.",
            trend->sentence, MIN_SERIES);
    error_set(why, STATUS_UNDECIDED, "--fail-if-worse: undecided (exit status 4): %s",
              trend->sentence);
    return false;
}

static void name_changes(const struct trend *trend, struct error *why)
{
    AUTO(strings) names = {0};
    EACH(change, trend->changes)
        strings_add(&names, change->what);
    AUTO_FREE char *list = strings_join(&names, ", ");
    if (why->status == STATUS_INVALID && names.count)
        error_set(why, STATUS_INVALID, "%s. Changed since %s: %s", why->message,
                  or_unknown(trend->last_path), list);
}

/* A regression in one series must not hide behind a doubt about another. */
bool trends_pass_gate(struct trends trends, double limit_percent, struct error *why)
{
    static const enum exit_status by_weight[] = {STATUS_INVALID, STATUS_REFUSED, STATUS_UNDECIDED};
    if (!trends.count)
        return refuse(why, "nothing-to-compare",
                      "--fail-if-worse found no run or search to judge; check the folder, and any "
                      "--tag. It does not judge datasheets or sweeps");
    EACH_IN_ARRAY(status, by_weight) {
        EACH(trend, trends) {
            if (!passes(trend, limit_percent, why) && why->status == *status) {
                name_changes(trend, why);
                if (trends.count > 1)
                    error_prefix(why, "%s", or_unknown(trend->path));
                return false;
            }
        }
    }
    return true;
}
