#include "reports/compare/published.h"

#include "reports/formats/document.h"

#define MAX_LISTED_LOADS 4

bool published_is_among(const struct comparison *comparison)
{
    EACH(variant, comparison->variants)
        if (variant->published)
            return true;
    return false;
}

bool published_leaves_a_ranking(const struct comparison *comparison)
{
    return !published_is_among(comparison) || comparison->variants.count > 2;
}

/* "5, 10", or "15, from 5 to 75". */
static struct label loads_of(struct curve curve)
{
    if (curve.count == 0)
        return label_of("none");
    if (curve.count > MAX_LISTED_LOADS)
        return label_of("%zu, from %" PRIu64 " to %" PRIu64, curve.count, curve.items[0].load,
                        curve.items[curve.count - 1].load);
    AUTO(counts) loads = {0};
    EACH(point, curve)
        *APPEND(loads) = point->load;
    AUTO_FREE char *list = counts_text(loads, ", ");
    return label_of("%s", list);
}

static void add_scores(xmlNode *section, const struct comparison *comparison)
{
    xmlNode *table = document_table(section, "Result|Figures");
    document_column(table, true, "Score (%s)", comparison->business_metric);
    document_column(table, true, "Overall Response Time (msec)");
    document_column(table, false, "Loads");
    EACH(variant, comparison->variants) {
        const double response_ms = variant->overall_response_time_ms.mean;
        xmlNode *row = document_named_row(table, variant->label);
        if (variant->published)
            document_text_cell(row, "published");
        else
            document_cell(row, "%" PRIu64 " run%s", variant->runs, plural(variant->runs));
        document_text_cell(row, score_range_cell(variant->scores).text);
        document_number_cell(row, response_ms, response_ms < 0.1 && !variant->published ? 3 : 2);
        document_text_cell(row, loads_of(variant->curve).text);
    }
}

static const struct curve_point *point_at(struct curve curve, uint64_t load)
{
    EACH(point, curve)
        if (point->load == load)
            return point;
    return NULL;
}

static void add_shared_load(xmlNode *table, const struct comparison *comparison,
                            const struct curve_point *reference)
{
    xmlNode *row = document_row(table, TONE_PLAIN);
    document_number_cell(row, reference->load, 0);
    EACH(variant, comparison->variants) {
        const struct curve_point *point = point_at(variant->curve, reference->load);
        const double mean_ms = point ? point->mean_ms : NAN;
        const bool is_invalid = point && !point->valid;
        document_cell(row, "%s%s", format_number(mean_ms, 3).text, is_invalid ? " INVALID" : "");
        if (variant == comparison_reference(comparison))
            continue;
        const double percent = 100 * (mean_ms / reference->mean_ms - 1);
        if (isfinite(percent) && reference->valid && !is_invalid)
            document_cell(row, "%+.1f%%", percent);
        else
            document_text_cell(row, "-");
    }
}

static bool any_other_has(const struct comparison *comparison, uint64_t load)
{
    EACH_CHALLENGER(variant, comparison)
        if (point_at(variant->curve, load))
            return true;
    return false;
}

/* Those that the first result shares with any other. */
static void add_shared_loads(xmlNode *section, const struct comparison *comparison)
{
    const struct compared_variant *reference = comparison_reference(comparison);
    AUTO(counts) shared = {0};
    EACH(point, reference->curve)
        if (any_other_has(comparison, point->load))
            *APPEND(shared) = point->load;
    if (shared.count == 0) {
        document_paragraph(section, TONE_WARNING,
                           "They share no load, so their latencies cannot be compared. Rehearse "
                           "with the published loads.");
        return;
    }
    AUTO_FREE char *loads = counts_text(shared, ", ");
    document_paragraph(section, TONE_PLAIN,
                       "They share the load%s %s (%s), with these mean latencies in msec:",
                       plural(shared.count), loads, comparison->business_metric);
    xmlNode *table = document_table(section, ">Load");
    EACH(variant, comparison->variants) {
        document_column(table, true, "%s", variant->label);
        if (variant != reference)
            document_column(table, true, "Difference");
    }
    EACH(load, shared)
        add_shared_load(table, comparison, point_at(reference->curve, *load));
}

void published_add_tables(xmlNode *section, const struct comparison *comparison)
{
    add_scores(section, comparison);
    document_paragraph(section, TONE_NOTE,
                       "Each response time is over that result's own loads. A score with + means "
                       "at least that.");
    add_shared_loads(section, comparison);
}
