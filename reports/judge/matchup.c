#include "reports/judge/matchup.h"

static bool any_measured(struct groups groups, enum figure_kind kind)
{
    EACH(group, groups)
        if (figure_was_measured(group, kind))
            return true;
    return false;
}

static struct judged_figures figures_of(struct groups groups, enum figure_kind metric)
{
    static const enum figure_kind others[] = {FIGURE_UTILISATION, FIGURE_SAVE_TIME,
                                              FIGURE_RESTORE_TIME};
    struct judged_figures figures = {.items = {metric}, .count = 1};
    EACH_IN_ARRAY(kind, others) {
        /* A score is the highest load whose utilisation was enough, so it covers that. */
        const bool is_covered =
            *kind == metric || (*kind == FIGURE_UTILISATION && metric == FIGURE_SCORE);
        if (!is_covered && any_measured(groups, *kind))
            figures.items[figures.count++] = *kind;
    }
    return figures;
}

struct judged_figures matchup_figures(const struct matchup *matchup)
{
    struct group both[] = {*matchup->reference, *matchup->variant};
    return figures_of((struct groups){both, COUNT_OF(both)}, matchup->question.metric);
}

/* Bonferroni's correction. */
double confidence_for_each_of(size_t intervals)
{
    return 1 - (1 - CONFIDENCE) / (double)MAX(intervals, 1);
}

struct matchup matchup_of(struct groups groups, const struct group *reference,
                          const struct group *variant, struct question question)
{
    const size_t intervals = (groups.count - 1) * figures_of(groups, question.metric).count;
    return (struct matchup){.reference = reference,
                            .variant = variant,
                            .question = question,
                            .confidence = confidence_for_each_of(intervals)};
}
