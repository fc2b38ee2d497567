#include "reports/compare/profile.h"

static bool every_run_has(struct groups groups, uint64_t load)
{
    EACH(group, groups)
        EACH(run, group->runs)
            if (!points_at_load((*run)->points, load))
                return false;
    return true;
}

struct counts profile_shared_loads(struct groups groups)
{
    struct counts loads = {0};
    EACH(point, groups.items[0].runs.items[0]->points)
        if (every_run_has(groups, point->load))
            *APPEND(loads) = point->load;
    return loads;
}

static struct curve curve_of(struct group group)
{
    AUTO(counts) loads = profile_shared_loads((struct groups){&group, 1});
    struct curve curve = {0};
    EACH(load, loads) {
        struct curve_point point = {.load = *load,
                                    .valid = true,

                                    .mean_ms = figure_mean_at(&group, FIGURE_RESPONSE_TIME, *load),
                                    .p99_ms = figure_mean_at(&group, FIGURE_P99, *load)};
        for (enum figure_kind kind = 0; kind < MAX_FIGURES; kind++)
            if (figure_specs[kind].caption)
                add_named_figure(&point.others, kind, figure_mean_at(&group, kind, *load));
        EACH(run, group.runs)
            point.valid &= points_at_load((*run)->points, *load)->valid;
        *APPEND(curve) = point;
    }
    return curve;
}

static void add_detail(struct details *details, const struct matchup *matchup, const char *name,
                       struct figure figure)
{
    if (isnan(figure_mean(matchup->variant, &figure)) ||
        (matchup_has_unlike_ops(matchup) && figure_needs_like_ops(figure.kind)))
        return;
    *APPEND(*details) = (struct detail){
        .contrast = contrast_of(matchup->reference, matchup->variant, &figure, matchup->confidence),
        .load = figure.load,
        .figure = xstrdup(name)};
}

static void add_details_at(struct details *details, const struct matchup *matchup, uint64_t load)
{
    struct figure mean = {.kind = FIGURE_RESPONSE_TIME, .load = load};
    struct figure p99 = {.kind = FIGURE_P99, .load = load};
    add_detail(details, matchup, "mean ms", mean);
    add_detail(details, matchup, "p99 ms", p99);
    EACH(op, points_at_load(matchup->variant->runs.items[0]->points, load)->ops) {
        mean.op = p99.op = op->name;
        add_detail(details, matchup, label_of("%s mean ms", op->name).text, mean);
        add_detail(details, matchup, label_of("%s p99 ms", op->name).text, p99);
    }
    for (enum figure_kind kind = 0; kind < MAX_FIGURES; kind++)
        if (figure_specs[kind].detail)
            add_detail(details, matchup, figure_specs[kind].detail,
                       (struct figure){.kind = kind, .load = load});
    add_detail(details, matchup, "cache share",
               (struct figure){.kind = FIGURE_CACHE_SHARE, .load = load});
    add_detail(details, matchup, "CPU us an op", (struct figure){.kind = FIGURE_CPU, .load = load});
}

/* From the same runs as the headline, so that one difference never has two intervals. */
static void add_headline_and_details(struct compared_variant *variant, struct matchup matchup,
                                     const struct overlap *overlap)
{
    struct group both[] = {overlap->reference, overlap->variant};
    const bool is_reference = matchup.variant == matchup.reference;
    matchup.reference = &both[0];
    matchup.variant = is_reference ? &both[0] : &both[1];

    const struct figure figure = overlap_figure(overlap);
    const struct finding *finding = judgement_finding(&variant->judgement, figure.kind);
    if (finding && figure.kind == FIGURE_SCORE)
        variant->headline.contrast = finding->contrast;
    else
        variant->headline.contrast =
            contrast_of(matchup.reference, matchup.variant, &figure, matchup.confidence);
    variant->values = figure_values(matchup.variant, &figure);
    EACH(load, overlap->loads)
        *APPEND(variant->loads) = *load;

    AUTO(counts) loads = profile_shared_loads((struct groups){both, COUNT_OF(both)});
    EACH(load, loads)
        add_details_at(&variant->details, &matchup, *load);
}

static void add_scores(struct compared_variant *variant, const struct matchup *matchup)
{
    const struct score_range own = score_range_of(matchup->variant);
    const struct score_range theirs = score_range_of(matchup->reference);
    variant->scores = own;
    variant->scores_capped = matchup->variant != matchup->reference &&
                             group_is_of_searches(matchup->variant) && scores_are_capped(matchup);

    const struct finding *finding = judgement_finding(&variant->judgement, FIGURE_SCORE);
    variant->score = finding ? finding->contrast : matchup_contrast(matchup, FIGURE_SCORE);
    variant->overall_response_time_ms = matchup_contrast(matchup, FIGURE_OVERALL_RESPONSE);
    /* Each run's is taken up to its own score, so a run that fails early would look fast. */
    if (MIN(own.lowest_score, theirs.lowest_score) != MAX(own.highest_score, theirs.highest_score))
        contrast_drop_interval(&variant->overall_response_time_ms);
}

static void add_slices(struct compared_variant *variant, const struct matchup *matchup)
{
    const struct group *group = matchup->variant;
    variant->slices = group_slices(group);
    variant->missed_slices = group_missed_slices(group);
    variant->keeps_missing = group_keeps_missing(group);
    variant->achieved = matchup_contrast(matchup, FIGURE_RATE);
    variant->flush.seconds = figure_mean_at(group, FIGURE_FLUSH_SECONDS, 0);
    variant->flush.bytes = figure_mean_at(group, FIGURE_FLUSH_BYTES, 0);
    if (group == matchup->reference)
        return;

    const struct judgement *judgement = &variant->judgement;
    const struct finding *write_back = judgement_finding(judgement, FIGURE_WRITE_BACK);
    const enum figure_kind deciding = judgement->deciding->figure;
    AUTO(deferred_cost) cost = slices_deferred_cost(matchup);
    variant->headline.is_paired = true;
    variant->headline.settled = slices_are_settled(matchup, &variant->headline.contrast);
    variant->flush.against_reference = cost.flush;
    strings_extend(&variant->write_back_settings, &cost.settings);
    variant->stalls = slices_count_stalls(matchup);
    variant->may_cost_more = write_back && write_back->max_loss > 0;
    variant->withheld = deciding == FIGURE_WRITE_BACK || deciding == FIGURE_STALLS;
}

void profile_variant(struct compared_variant *variant, const struct matchup *matchup,
                     const struct overlap *overlap)
{
    const struct group *group = matchup->variant;
    variant->label = xstrdup(group->label);
    variant->rounds = group->rounds.count;
    variant->runs = group->rounds.count ? 0 : group->runs.count;
    variant->published = group_is_published(group);
    variant->system_unknown = group->runs.items[0]->host.mounts.count == 0;
    variant->curve = curve_of(*group);
    add_headline_and_details(variant, *matchup, overlap);
    add_scores(variant, matchup);
    if (group->rounds.count)
        add_slices(variant, matchup);
}
