#include "reports/compare/gate.h"

#define fail_gate(why, status, ...) (error_set(why, status, "--fail-if-worse: " __VA_ARGS__), false)

static bool check_like_for_like(const struct compared_variant *variant, const char *reference,
                                struct error *why)
{
    const struct judgement *judgement = &variant->judgement;
    if (judgement->ground == GROUND_PUBLISHED)
        return refuse(why, "not-like-for-like",
                      "--fail-if-worse cannot judge %s against %s: a published result is one run "
                      "of another benchmark; leave --fail-if-worse out to see them side by side",
                      variant->label, reference);
    if (judgement->ground != GROUND_METHOD)
        return true;
    AUTO_FREE char *methods = strings_join(&judgement->unlike_methods, ", ");
    return refuse(
        why, "not-like-for-like",
        "--fail-if-worse cannot judge %s against %s: they were measured in different ways (%s). %s",
        variant->label, reference, methods, variant->advice);
}

static bool check_not_past_limit(const struct compared_variant *variant, const char *reference,
                                 double limit_percent, struct error *why)
{
    if (variant->judgement.verdict != VERDICT_WORSE)
        return true;
    EACH(finding, variant->judgement.findings)
        if (finding->min_loss > limit_percent)
            return fail_gate(why, STATUS_INVALID,
                             "%s is worse than %s by more than the %g%% allowed: %s",
                             variant->label, reference, limit_percent, finding->statement);
    return true;
}

static bool check_within_limit(const struct compared_variant *variant, const char *reference,
                               double limit_percent, struct error *why)
{
    const struct finding *doubt = judgement_largest_doubt(&variant->judgement);
    if (doubt->max_loss <= limit_percent)
        return true;
    const bool is_outweighed = doubt->min_loss > limit_percent;
    return fail_gate(
        why, STATUS_UNDECIDED,
        "undecided (exit status 4): it is not known whether %s is within %g%% of %s: %s. %s",
        variant->label, limit_percent, reference, doubt->statement,
        is_outweighed ? "It gains in another figure, and measuring more cannot settle that."
                      : text_or(doubt->advice, ""));
}

static bool check_sweep_is_sound(const struct comparison *comparison, struct error *why)
{
    if (comparison->missing.count)
        return fail_gate(why, STATUS_UNDECIDED,
                         "%s has no result, so it cannot be judged. The comparison's "
                         "warnings say why.",
                         comparison->missing.items[0]);
    if (comparison->has_failed)
        return fail_gate(why, STATUS_UNDECIDED,
                         "a part of the sweep failed, so the rest may flatter a variant. "
                         "Fix what the comparison's warnings name, and resume the sweep.");
    return true;
}

/* Of several undecided variants, the message names the one that may be the worst. */
static const struct compared_variant *most_doubtful(const struct comparison *comparison)
{
    const struct compared_variant *found = NULL;
    double max_loss = -INFINITY;
    EACH_CHALLENGER(variant, comparison) {
        const double loss = judgement_largest_doubt(&variant->judgement)->max_loss;
        if (!found || loss > max_loss) {
            found = variant;
            max_loss = loss;
        }
    }
    return found;
}

bool gate_passes(const struct comparison *comparison, double limit_percent, struct error *why)
{
    const char *reference = comparison_reference(comparison)->label;
    if (comparison->reference_is_missing)
        return check_sweep_is_sound(comparison, why);
    EACH_CHALLENGER(variant, comparison)
        if (!check_like_for_like(variant, reference, why))
            return false;
    EACH_CHALLENGER(variant, comparison)
        if (!check_not_past_limit(variant, reference, limit_percent, why))
            return false;
    if (!check_sweep_is_sound(comparison, why))
        return false;
    const struct compared_variant *doubtful = most_doubtful(comparison);
    if (!doubtful)
        return refuse(why, "needs-two-variants",
                      "--fail-if-worse needs two variants, but all the results have the same "
                      "label; give the runs of each variant a --label of their own");
    return check_within_limit(doubtful, reference, limit_percent, why);
}

bool gate_passes_variant(const struct compared_variant *variant, const char *reference,
                         double limit_percent, struct error *why)
{
    return check_like_for_like(variant, reference, why) &&
           check_not_past_limit(variant, reference, limit_percent, why) &&
           check_within_limit(variant, reference, limit_percent, why);
}
