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
    struct judged_figures figures = {.items = {metric}, .count = 1};
    for (enum figure_kind kind = FIRST_FIGURE_OF_KINDS; kind < MAX_FIGURES; kind++) {
        const struct figure_spec *spec = &figure_specs[kind];
        /* A score is the highest load at which enough was achieved, so it covers such a figure. */
        const bool is_covered =
            kind == metric || (spec->is_achieved_rate && metric == FIGURE_SCORE);
        if (spec->is_judged && !is_covered && any_measured(groups, kind))
            figures.items[figures.count++] = kind;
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

struct matchup matchup_of(struct groups groups, size_t index, struct question question)
{
    const size_t intervals = (groups.count - 1) * figures_of(groups, question.metric).count;
    return (struct matchup){.reference = groups.items,
                            .variant = &groups.items[index],
                            .question = question,
                            .confidence = confidence_for_each_of(intervals)};
}

struct contrast matchup_contrast(const struct matchup *matchup, enum figure_kind kind)
{
    return contrast_of(matchup->reference, matchup->variant, &(struct figure){.kind = kind},
                       matchup->confidence);
}
