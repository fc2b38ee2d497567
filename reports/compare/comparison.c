#include "reports/compare/comparison.h"

const char *const excess_names[] = {[VERDICT_UNKNOWN] = "",
                                    [VERDICT_SAME] = "",
                                    [VERDICT_BETTER] = "less",
                                    [VERDICT_WORSE] = "more",
                                    NULL};
const char *const cell_status_names[] = {
    [CELL_PENDING] = "pending", [CELL_DONE] = "done", [CELL_FAILED] = "failed", NULL};

/* Which keys are stored. */
enum trait {
    OF_RUNS = 1 << 0,
    OF_SLICES = 1 << 1,
    OF_PAIRED_SLICES = 1 << 2, /* not the reference's */
    OF_SWEEP = 1 << 3,
    WITH_DRIVES = 1 << 4,
    WITH_CHOICE = 1 << 5,
    WITH_CHOSEN_LOAD = 1 << 6
};

static uint32_t headline_traits(const void *value)
{
    const struct headline *headline = value;
    return headline->is_paired ? OF_PAIRED_SLICES : 0;
}

static uint32_t variant_traits(const void *value)
{
    const struct compared_variant *variant = value;
    uint32_t traits = variant->rounds ? OF_SLICES : OF_RUNS;
    if (!isnan(variant->drives.iops))
        traits |= WITH_DRIVES;
    return traits | headline_traits(&variant->headline);
}

static uint32_t comparison_traits(const void *value)
{
    const struct comparison *comparison = value;
    uint32_t traits = comparison_is_of_slices(comparison) ? OF_SLICES : OF_RUNS;
    if (comparison->method)
        traits |= OF_SWEEP;
    if (comparison->to_use.variant)
        traits |= WITH_CHOICE;
    if (comparison->load_choice.probed)
        traits |= WITH_CHOSEN_LOAD;
    return traits;
}

static DEFINE_FIELDS_BY_TRAITS(headline, headline_traits, INLINE(headline, contrast, contrast),
                               FIELD(headline, settled, .only = OF_PAIRED_SLICES));
static DEFINE_FIELDS(detail, INLINE(detail, contrast, contrast), FIELDS(detail, load, figure));
static DEFINE_FIELDS(curve_point, INLINE(curve_point, others, named_figures),
                     FIELDS(curve_point, load, valid, mean_ms, p99_ms));
static DEFINE_FIELDS(traffic, WHOLE(traffic, load),
                     FIELDS(traffic, iops, bytes_per_s, requests_per_op, bytes_per_op,
                            request_bytes),
                     FIELDS(traffic, read_iops, read_bytes_per_s, read_request_bytes),
                     FIELDS(traffic, write_iops, write_bytes_per_s, write_request_bytes));
static DEFINE_FIELDS(flush_summary, FIELDS(flush_summary, seconds, bytes),
                     CHOICE(flush_summary, against_reference, excess_names));
static DEFINE_FIELDS(stalls, FIELDS(stalls, own, reference),
                     {"against_reference", offsetof(struct stalls, beyond_chance), FIELD_CHOICE,
                      .choices = {excess_names, sizeof *excess_names}},
                     FIELDS(stalls, plain_mean_percent, matter));
static DEFINE_FIELDS(score_range, FIELDS(score_range, lowest_score, highest_score, at_least));

static DEFINE_FIELDS(judgement, CHOICE(judgement, verdict, verdict_names),
                     LIST(judgement, findings, finding));

static DEFINE_FIELDS_BY_TRAITS(
    compared_variant, variant_traits, FIELD(compared_variant, label),
    FIELD(compared_variant, runs, .only = OF_RUNS),
    FIELD(compared_variant, rounds, .only = OF_SLICES), FIELD(compared_variant, rank),
    FIELDS(compared_variant, decided_by, sentence, advice),
    INLINE(compared_variant, judgement, judgement), FIELD(compared_variant, why),
    FIELD(compared_variant, published, .optional = true),
    FIELD(compared_variant, system_unknown, .optional = true),
    {"blind", offsetof(struct compared_variant, scores_capped), FIELD_FLAG, .optional = true},
    FIELD(compared_variant, builds, .optional = true), NESTED(compared_variant, headline, headline),
    LIST(compared_variant, loads, count), LIST(compared_variant, values, number),
    NESTED(compared_variant, score, contrast), INLINE(compared_variant, scores, score_range),
    NESTED(compared_variant, overall_response_time_ms, contrast),
    FIELD(compared_variant, slices, .only = OF_SLICES),
    FIELD(compared_variant, missed_slices, .only = OF_SLICES),
    FIELD(compared_variant, keeps_missing, .only = OF_SLICES),
    NESTED(compared_variant, achieved, contrast, .only = OF_SLICES),
    NESTED(compared_variant, flush, flush_summary, .only = OF_SLICES),
    FIELD(compared_variant, write_back_settings, .only = OF_PAIRED_SLICES),
    NESTED(compared_variant, stalls, stalls, .only = OF_PAIRED_SLICES),
    FIELD(compared_variant, withheld, .only = OF_PAIRED_SLICES),
    FIELD(compared_variant, may_cost_more, .only = OF_PAIRED_SLICES),
    NESTED(compared_variant, drives, traffic, .only = WITH_DRIVES, .or_null = true),
    LIST(compared_variant, curve, curve_point), LIST(compared_variant, details, detail));

static DEFINE_FIELDS(until, FIELDS(until, percent, settled, reached_percent, rounds),
                     FIELDS(until, slice_s, seconds, seconds_needed, long_slice_s));

static DEFINE_FIELDS(interaction,
                     FIELDS(interaction, axis, value, against, percent, percent_against));

static DEFINE_FIELDS(factor, FIELDS(factor, axis, value, against, pairs),
                     FIELDS(factor, percent, percent_low, percent_high),
                     CHOICE(factor, verdict, verdict_names), FIELD(factor, sentence),
                     LIST(factor, interactions, interaction));

DEFINE_FIELDS(settings_to_use, FIELD(settings_to_use, variant, .optional = true),
              FIELDS(settings_to_use, fstab, commands));

DEFINE_FIELDS(load_choice, FIELDS(load_choice, cap, cap_bytes),
              CHOICE(load_choice, capped_by, limit_specs), FIELDS(load_choice, probed, carried),
              CHOICE(load_choice, stopped_by, limit_specs),
              CHOICE(load_choice, lowered_by, limit_specs));

DEFINE_FIELDS(sweep_cell, FIELDS(sweep_cell, label, repeat),
              CHOICE(sweep_cell, status, cell_status_names), FIELDS(sweep_cell, result, error),
              FIELD(sweep_cell, build, .optional = true), FIELD(sweep_cell, options_in_effect));

DEFINE_FIELDS_BY_TRAITS(
    comparison, comparison_traits, FIELDS(comparison, kind, notice),
    CHOICE(comparison, metric, figure_specs),
    FIELDS(comparison, metric_description, business_metric, headline_confidence),
    LIST(comparison, valid_loads, count), LIST(comparison, shared_loads, count),
    INLINE(comparison, warnings, warning_list), LIST(comparison, differences, difference),
    LIST(comparison, variants, compared_variant),
    NESTED(comparison, until, until, .only = OF_SLICES),
    FIELD(comparison, method, .only = OF_SWEEP), FIELD(comparison, builds, .only = OF_SWEEP),
    FIELD(comparison, all_valid, .only = OF_SWEEP), FIELD(comparison, all_done, .only = OF_SWEEP),
    FIELD(comparison, missing, .only = OF_SWEEP),
    LIST(comparison, factors, factor, .only = OF_SWEEP),
    FIELD(comparison, factor_confidence, .only = OF_SWEEP),
    NESTED(comparison, to_use, settings_to_use, .only = WITH_CHOICE),
    NESTED(comparison, load_choice, load_choice, .only = WITH_CHOSEN_LOAD),
    LIST(comparison, cells, sweep_cell, .only = OF_SWEEP));

void comparison_free(struct comparison *comparison)
{
    EACH(variant, comparison->variants)
        judgement_free(&variant->judgement);
    fields_free(&comparison_fields, comparison);
}
