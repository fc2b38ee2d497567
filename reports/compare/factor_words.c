#include "reports/compare/factor_words.h"

#include "reports/compare/sentence.h"
#include "reports/formats/bars.h"

static const char *axis_noun(const char *axis)
{
    static const char *const nouns[][2] = {{"dir", "the mount"},
                                           {"fs", "the file system"},
                                           {"chunk", "the chunk size"},
                                           {"mkfs-options", "the mkfs options"},
                                           {"mount-options", "the mount options"},
                                           {"io", "the I/O mode"}};
    EACH_IN_ARRAY(noun, nouns)
        if (text_equal(axis, (*noun)[0]))
            return (*noun)[1];
    return axis;
}

/* Takes over the sentence. */
static char *with_interactions(char *sentence, const struct factor *factor)
{
    AUTO(strings) sentences = {0};
    strings_take(&sentences, sentence);
    EACH(interaction, factor->interactions)
        strings_addf(
            &sentences,
            "The two interact: its effect depends on %s, and is %s with %s but %s with %s.",
            axis_noun(interaction->axis), signed_percent(interaction->percent_against).text,
            interaction->against, signed_percent(interaction->percent).text, interaction->value);
    return strings_join(&sentences, " ");
}

char *factor_sentence_of_mean(const struct factor *factor, const struct finding *pooled)
{
    const char *noun = axis_noun(factor->axis);
    const char *average = factor->interactions.count ? "on average, " : "";
    if (verdict_differs(factor->verdict))
        return with_interactions(xasprintf("For %s, %s is %s than %s: %s%s.", noun, factor->value,
                                           verdict_names[factor->verdict], factor->against, average,
                                           pooled->statement),
                                 factor);
    if (factor->verdict == VERDICT_SAME)
        return xasprintf("For %s, %s is as good as %s: %s.", noun, factor->value, factor->against,
                         pooled->statement);
    return with_interactions(xasprintf("For %s, there is no verdict on %s against %s: %s%s.", noun,
                                       factor->value, factor->against, average, pooled->statement),
                             factor);
}

char *factor_sentence_of_objection(const struct factor *factor, const struct finding *pooled,
                                   const struct finding *objection, const struct matchup *objector)
{
    const bool is_known = !isnan(pooled->contrast.percent_low);
    return with_interactions(
        xasprintf(
            "For %s, there is no one verdict on %s against %s. %s%s%s \"%s\" against \"%s\", %s.",
            axis_noun(factor->axis), factor->value, factor->against, is_known ? "On average, " : "",
            is_known ? pooled->statement : "", is_known ? ". But for" : "For",
            objector->variant->label, objector->reference->label, objection->statement),
        factor);
}

char *factor_sentence_by_pair(const struct factor *factor, const struct judgement *judgement,
                              const struct matchup *matchup, size_t pairs)
{
    AUTO_FREE char *example = sentence_of(judgement, matchup);
    if (pairs == 1)
        return xstrdup(example);
    return with_interactions(
        xasprintf("For %s, %s is %s than %s in each of %zu pairs of variants. For example, %s",
                  axis_noun(factor->axis), factor->value, verdict_names[factor->verdict],
                  factor->against, pairs, example),
        factor);
}

/* A factor that decides whether the load is held has no interval, and outweighs any that has. */
static double size_of(const struct factor *factor)
{
    return isnan(factor->percent_low) ? INFINITY : fabs(log1p(factor->percent / 100));
}

static void add_lead(xmlNode *section, struct factors factors)
{
    const struct factor *largest = NULL;
    const struct factor *interacting = NULL;
    bool all_same = true;
    EACH(factor, factors) {
        if (verdict_differs(factor->verdict) && (!largest || size_of(factor) > size_of(largest)))
            largest = factor;
        if (factor->interactions.count && !interacting)
            interacting = factor;
        all_same &= factor->verdict == VERDICT_SAME;
    }
    if (largest)
        document_paragraph(section, TONE_LEAD, "The largest effect that is shown is that of %s.",
                           axis_noun(largest->axis));
    else if (interacting)
        document_paragraph(section, TONE_LEAD, "What matters is the combination of %s and %s.",
                           axis_noun(interacting->axis),
                           axis_noun(interacting->interactions.items[0].axis));
    else if (all_same)
        document_paragraph(section, TONE_LEAD,
                           "None of the factors that were varied makes a difference.");
    else
        document_paragraph(section, TONE_LEAD,
                           "These measurements do not yet show which factor matters, if any.");
}

void factors_add_answer(xmlNode *section, const struct comparison *comparison)
{
    add_lead(section, comparison->factors);
    EACH(factor, comparison->factors)
        document_item(section, "%s", factor->sentence);
}

void factors_add_table(xmlNode *section, const struct comparison *comparison)
{
    xmlNode *table = document_table(section, "Factor|Value|Against|>Difference");
    document_column(table, true, "%.4g%% interval", 100 * comparison->factor_confidence);
    document_column(table, false, "Verdict");
    AUTO(strings) names = {0};
    struct bars bars = {0};
    EACH(factor, comparison->factors) {
        xmlNode *row =
            document_row(table, factor->verdict == VERDICT_WORSE ? TONE_WARNING : TONE_PLAIN);
        document_text_cell(row, factor->axis);
        document_text_cell(row, factor->value);
        document_text_cell(row, factor->against);
        document_text_cell(row,
                           isfinite(factor->percent) ? signed_percent(factor->percent).text : "");
        if (isfinite(factor->percent_low))
            document_cell(row, "%s to %s", signed_percent(factor->percent_low).text,
                          signed_percent(factor->percent_high).text);
        else
            document_text_cell(row, "");
        document_cell(row, "%s%s", verdict_names[factor->verdict],
                      factor->interactions.count ? "; interacts" : "");
        strings_addf(&names, "%s: %s", factor->axis, factor->value);
        *APPEND(bars) = (struct bar){.name = names.items[names.count - 1],
                                     .value = factor->percent,
                                     .low = factor->percent_low,
                                     .high = factor->percent_high};
    }
    document_paragraph(section, TONE_NOTE,
                       "Each difference is in the %s. It is the mean over all pairs of variants "
                       "that differ in that factor alone.",
                       figure_specs[comparison->metric].noun);
    bars_draw(&bars, label_of("Difference in: %s", comparison->metric_description).text,
              document_figure(section, "Each factor's effect, with its interval"));
}

void factors_add_settings_to_use(xmlNode *root, const struct comparison *comparison)
{
    const struct settings_to_use *use = &comparison->to_use;
    if (!use->fstab && !use->commands.count)
        return;
    size_t leaders = 0;
    EACH(variant, comparison->variants)
        leaders += variant->rank == 1;
    xmlNode *section = document_section(root, "to-use", "Settings to Use");
    document_paragraph(
        section, TONE_PLAIN, "These are the settings of %s.%s", use->variant,
        leaders > 1 ? " It shares first place, and changes no more than is shown to pay." : "");
    EACH(line, use->commands)
        document_code(section, *line);
    if (use->fstab) {
        document_paragraph(section, TONE_PLAIN, "The line for /etc/fstab:");
        document_code(section, use->fstab);
    }
}
