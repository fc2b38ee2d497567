#include "reports/judge/overlap.h"

#include "reports/measure/blame.h"

/* Which points of a side count. Each admits those of the one before it too. */
enum admission {
    ADMIT_VALID,
    ADMIT_SLOW,    /* points that fell short, unless the generator was the cause */
    ADMIT_UNPAUSED /* every point that no pause spoiled */
};

/* One side, while loads are being chosen. */
struct side {
    const struct group *group;
    enum admission admission;
};

static bool is_admitted(const struct point *point, enum admission admission)
{
    if (point->valid)
        return true;
    const enum limit cause = blame_why_invalid(point);
    if (admission == ADMIT_VALID || cause == LIMIT_PAUSED)
        return false;
    return admission == ADMIT_UNPAUSED || cause != LIMIT_GENERATOR;
}

static bool has_all(const struct record *run, struct counts loads, enum figure_kind kind,
                    enum admission admission)
{
    EACH(load, loads) {
        const struct point *point = points_at_load(run->points, *load);
        if (!point || !is_admitted(point, admission) ||
            isnan(figure_of_point(point, &(struct figure){.kind = kind})))
            return false;
    }
    return true;
}

/* A copy of the side's group that has only such runs. The caller frees its list of runs. */
static struct group runs_with_all(struct side side, struct counts loads, enum figure_kind kind)
{
    struct group chosen = *side.group;
    chosen.runs = (struct records){0};
    EACH(run, side.group->runs)
        if (has_all(*run, loads, kind, side.admission))
            *APPEND(chosen.runs) = *run;
    return chosen;
}

static bool enough_have_all(struct side side, struct counts loads, enum figure_kind kind,
                            bool needs_most)
{
    const struct group chosen = runs_with_all(side, loads, kind);
    free(chosen.runs.items);
    return chosen.runs.count > (needs_most ? side.group->runs.count / 2 : 0);
}

/* 0 if there is none. */
static uint64_t next_load_above(const struct group *group, uint64_t load)
{
    uint64_t next = 0;
    EACH(run, group->runs)
        EACH(point, (*run)->points)
            if (point->load > load && (next == 0 || point->load < next))
                next = point->load;
    return next;
}

/* From the lowest up, each load that leaves enough runs on both sides. */
static struct counts choose_loads(struct side a, struct side b, enum figure_kind kind,
                                  bool needs_most)
{
    struct counts loads = {0};
    for (uint64_t load = next_load_above(a.group, 0); load; load = next_load_above(a.group, load)) {
        *APPEND(loads) = load;
        if (!enough_have_all(a, loads, kind, needs_most) ||
            !enough_have_all(b, loads, kind, needs_most))
            loads.count--;
    }
    return loads;
}

static struct overlap overlap_at(struct side reference, struct side variant, enum figure_kind kind,
                                 struct counts loads)
{
    return (struct overlap){.kind = kind,
                            .reference = runs_with_all(reference, loads, kind),
                            .variant = runs_with_all(variant, loads, kind),
                            .loads = loads};
}

/* One run that noise spoiled must not take a load away from all the others, so it is the run that
 * is left out. */
static struct overlap choose(const struct matchup *matchup, enum figure_kind kind,
                             enum admission of_reference, enum admission of_variant)
{
    const struct side reference = {matchup->reference, of_reference};
    const struct side variant = {matchup->variant, of_variant};
    struct counts loads = choose_loads(reference, variant, kind, true);
    if (loads.count == 0) {
        free(loads.items);
        loads = choose_loads(reference, variant, kind, false);
    }
    struct overlap overlap = overlap_at(reference, variant, kind, loads);
    overlap.needs_loads = true;
    return overlap;
}

/* The factor by which the variant's figure is shown to be the higher, or else at most 1. With
 * `is_mirrored`, that of the reference. */
static double shown_excess(const struct overlap *overlap, double confidence, bool is_mirrored)
{
    const struct contrast contrast = overlap_contrast(overlap, confidence);
    if (!contrast_differs(&contrast))
        return 1;
    if (is_mirrored)
        return 100 / (100 + contrast.percent_high);
    return (100 + contrast.percent_low) / 100;
}

static void swap(struct overlap *a, struct overlap *b)
{
    const struct overlap kept = *a;
    *a = *b;
    *b = kept;
}

/* Storage that falls behind can look fast, so only valid points speak for a side. Its invalid ones
 * still speak against it, or a slow side could escape its verdict by failing as well. */
static struct overlap overlap_of_costs(const struct matchup *matchup, enum figure_kind kind)
{
    const double confidence = matchup->confidence;
    struct overlap valid = choose(matchup, kind, ADMIT_VALID, ADMIT_VALID);
    AUTO(overlap) slow_variant = choose(matchup, kind, ADMIT_VALID, ADMIT_SLOW);
    AUTO(overlap) slow_reference = choose(matchup, kind, ADMIT_SLOW, ADMIT_VALID);
    const bool is_against_variant = shown_excess(&slow_variant, confidence, false) >
                                    fmax(1, shown_excess(&valid, confidence, false));
    const bool is_against_reference = shown_excess(&slow_reference, confidence, true) >
                                      fmax(1, shown_excess(&valid, confidence, true));
    if (is_against_variant != is_against_reference)
        swap(&valid, is_against_variant ? &slow_variant : &slow_reference);
    return valid;
}

struct overlap overlap_of(const struct matchup *matchup, enum figure_kind kind)
{
    const bool is_at_own_score =
        matchup->question.metric == FIGURE_SCORE && group_is_of_searches(matchup->reference);
    if (matchup->variant->rounds.count || kind == FIGURE_SCORE || is_at_own_score)
        return overlap_at((struct side){.group = matchup->reference},
                          (struct side){.group = matchup->variant}, kind, (struct counts){0});
    if (figure_specs[kind].is_per_op)
        return overlap_of_costs(matchup, kind);
    /* A starved point is invalid, but its utilisation is the very thing to compare. */
    return choose(matchup, kind, ADMIT_UNPAUSED, ADMIT_UNPAUSED);
}

void overlap_free(struct overlap *overlap)
{
    free(overlap->reference.runs.items);
    free(overlap->variant.runs.items);
    free(overlap->loads.items);
}

struct figure overlap_figure(const struct overlap *overlap)
{
    return (struct figure){.kind = overlap->kind,
                           .loads = overlap->needs_loads ? &overlap->loads : NULL};
}

struct contrast overlap_contrast(const struct overlap *overlap, double confidence)
{
    const struct figure figure = overlap_figure(overlap);
    return contrast_of(&overlap->reference, &overlap->variant, &figure, confidence);
}
