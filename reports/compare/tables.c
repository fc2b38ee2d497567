#include "reports/compare/tables.h"

#include "config/base/json.h"
#include "reports/formats/csv.h"
#include "reports/formats/document.h"

static void add_contrast_columns(xmlNode *table, const struct comparison *comparison)
{
    document_column(table, true, "Difference");
    document_column(table, true, "%.4g%% interval", 100 * comparison->headline_confidence);
}

static void add_contrast_cells(xmlNode *row, const struct contrast *contrast, int decimals)
{
    document_number_cell(row, contrast->mean, decimals);
    if (isfinite(contrast->percent))
        document_text_cell(row, signed_percent(contrast->percent).text);
    else if (isfinite(contrast->difference))
        document_cell(row, "%+.3g", contrast->difference);
    else
        document_text_cell(row, "");
    if (isfinite(contrast->percent_low))
        document_cell(row, "%s to %s", signed_percent(contrast->percent_low).text,
                      signed_percent(contrast->percent_high).text);
    else if (isfinite(contrast->low))
        document_cell(row, "%+.3g to %+.3g", contrast->low, contrast->high);
    else
        document_text_cell(row, "");
}

bool tables_loads_differ(const struct comparison *comparison)
{
    const struct counts *loads = &comparison_reference(comparison)->loads;
    EACH_CHALLENGER(variant, comparison)
        if (variant->loads.count && !fields_equal(&counts_fields, &variant->loads, loads))
            return true;
    return false;
}

/* The row shows the metric, so it names any other ground. */
static struct label verdict_cell(const struct judgement *judgement, enum figure_kind metric)
{
    const char *verdict = verdict_names[judgement->verdict];
    if (judgement->ground == GROUND_METHOD || judgement->ground == GROUND_PUBLISHED)
        return label_of("%s: not like for like", verdict);
    if (judgement->ground == GROUND_TRADE_OFF)
        return label_of("%s: a trade-off", verdict);
    if (judgement->deciding && judgement->deciding->is_drifting)
        return label_of("%s: drift", verdict);
    if (judgement->deciding && judgement->deciding->figure != metric)
        return label_of("%s, by %s", verdict, figure_specs[judgement->deciding->figure].noun);
    return label_of("%s", verdict);
}

static void add_ranking_row(xmlNode *table, const struct comparison *comparison,
                            const struct compared_variant *variant, bool shows_loads)
{
    const bool is_worse = variant->judgement.verdict == VERDICT_WORSE;
    xmlNode *row = document_row(table, is_worse ? TONE_WARNING : TONE_PLAIN);
    document_number_cell(row, variant->rank, 0);
    document_text_cell(row, variant->label);
    if (comparison_is_of_slices(comparison)) {
        document_number_cell(row, variant->slices, 0);
        document_percent_cell(row, variant->achieved.mean);
    } else {
        document_number_cell(row, variant->runs, 0);
        document_text_cell(row, score_range_cell(variant->scores).text);
    }
    if (shows_loads) {
        AUTO_FREE char *loads = counts_text(variant->loads, ", ");
        document_text_cell(row, loads);
    }
    add_contrast_cells(row, &variant->headline.contrast, 4);
    document_text_cell(row, verdict_cell(&variant->judgement, comparison->metric).text);
}

void tables_add_ranking(xmlNode *section, const struct comparison *comparison)
{
    const bool shows_loads = tables_loads_differ(comparison);
    xmlNode *table = document_table(section, comparison_is_of_slices(comparison)
                                                 ? ">Rank|Variant|>Slices|>Achieved"
                                                 : ">Rank|Variant|>Runs|>Score");
    if (shows_loads)
        document_column(table, false, "At loads");
    document_column(table, true, "%s", comparison->metric_description);
    add_contrast_columns(table, comparison);
    document_column(table, false, "Verdict");
    for (size_t rank = 1; rank <= comparison->variants.count; rank++)
        EACH(variant, comparison->variants)
            if (variant->rank == rank)
                add_ranking_row(table, comparison, variant, shows_loads);
}

/* The ranking shows the metric and the score already. */
static bool needs_own_row(const struct finding *finding, enum figure_kind metric)
{
    return finding->figure != metric && finding->figure != FIGURE_SCORE &&
           !isnan(finding->contrast.difference);
}

void tables_add_findings(xmlNode *section, const struct comparison *comparison)
{
    xmlNode *table = NULL;
    EACH(variant, comparison->variants) {
        EACH(finding, variant->judgement.findings) {
            if (!needs_own_row(finding, comparison->metric))
                continue;
            if (!table) {
                table = document_table(section, "Variant|Also judged|>Reference|>Variant");
                add_contrast_columns(table, comparison);
                document_column(table, false, "By itself");
            }
            xmlNode *row = document_named_row(table, variant->label);
            document_text_cell(row, figure_specs[finding->figure].heading);
            document_number_cell(row, contrast_reference_mean(&finding->contrast), 4);
            add_contrast_cells(row, &finding->contrast, 4);
            document_text_cell(row, verdict_names[finding->verdict]);
        }
    }
}

void tables_add_traffic(xmlNode *section, const struct comparison *comparison)
{
    bool any_counted = false;
    EACH(variant, comparison->variants)
        any_counted |= !isnan(variant->drives.iops);
    if (!any_counted)
        return;
    xmlNode *table =
        document_table(section, "Variant|>Load|>Drive IOPS|>MB/s|>Reads/s|>Writes/s|>Read "
                                "size|>Write size|>Bytes per op|>Requests per op");
    EACH(variant, comparison->variants) {
        const struct traffic *drives = &variant->drives;
        xmlNode *row = document_named_row(table, variant->label);
        document_number_cell(row, isnan(drives->iops) ? NAN : drives->load, 0);
        document_number_cell(row, drives->iops, 0);
        document_number_cell(row, drives->bytes_per_s / 1e6, 1);
        document_number_cell(row, drives->read_iops, 0);
        document_number_cell(row, drives->write_iops, 0);
        document_size_cell(row, round(drives->read_request_bytes));
        document_size_cell(row, round(drives->write_request_bytes));
        document_size_cell(row, round(drives->bytes_per_op));
        document_number_cell(row, drives->requests_per_op, 2);
    }
}

void tables_add_flushes(xmlNode *section, const struct comparison *comparison)
{
    xmlNode *table = document_table(section, "Variant|>Flush after a slice (ms)|>Bytes flushed");
    EACH(variant, comparison->variants) {
        xmlNode *row = document_named_row(table, variant->label);
        document_number_cell(row, 1000 * variant->flush.seconds, 1);
        document_size_cell(row, round(variant->flush.bytes));
    }
}

void tables_list_differences(xmlNode *section, const struct strings *labels,
                             struct differences differences)
{
    xmlNode *table = document_table(section, "Setting|Variant|Value");
    EACH(difference, differences) {
        for (size_t i = 0; i < labels->count; i++) {
            xmlNode *row = document_named_row(table, i ? "" : difference->what);
            document_text_cell(row, labels->items[i]);
            document_text_cell(row, difference->values.items[i]);
        }
    }
}

void tables_add_differences(xmlNode *section, const struct comparison *comparison)
{
    const struct compared_variants variants = comparison->variants;
    size_t known = 0;
    EACH(variant, variants) {
        if (variant->system_unknown)
            document_paragraph(section, TONE_PLAIN,
                               "Nothing can be told of %s, since no inventory came with it.",
                               variant->label);
        else
            known++;
    }
    if (comparison->differences.count == 0) {
        if (known > 1)
            document_paragraph(section, TONE_PLAIN,
                               "No difference was found in what the %s recorded of their systems.",
                               known < variants.count ? "others" : "runs");
        return;
    }
    AUTO(strings) labels = {0};
    EACH(variant, variants)
        strings_add(&labels, variant->label);
    tables_list_differences(section, &labels, comparison->differences);
}

/* One figure of one variant. It borrows from the comparison. */
struct figure_row {
    const struct compared_variant *variant;
    const char *figure;
    uint64_t load; /* 0 for a figure of the whole variant */
    const struct contrast *contrast;
};
DECLARE_LIST(figure_rows, struct figure_row);

/* After the last row of the same figure, if there is one. */
static void insert_row(struct figure_rows *rows, struct figure_row row)
{
    size_t place = rows->count;
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].load == row.load && text_equal(rows->items[i].figure, row.figure))
            place = i + 1;
    *APPEND(*rows) = row;
    memmove(&rows->items[place + 1], &rows->items[place], (rows->count - 1 - place) * sizeof row);
    rows->items[place] = row;
}

static struct figure_rows figure_rows_of(const struct comparison *comparison)
{
    struct figure_rows rows = {0};
    EACH(variant, comparison->variants) {
        insert_row(&rows, (struct figure_row){variant, "headline", 0, &variant->headline.contrast});
        if (!comparison_is_of_slices(comparison)) {
            insert_row(&rows, (struct figure_row){variant, "score", 0, &variant->score});
            insert_row(&rows, (struct figure_row){variant, "response time ms to own score", 0,
                                                  &variant->overall_response_time_ms});
        }
        EACH(detail, variant->details)
            insert_row(&rows, (struct figure_row){variant, detail->figure, detail->load,
                                                  &detail->contrast});
    }
    return rows;
}

static bool is_headline(const struct figure_row *row)
{
    return row->contrast == &row->variant->headline.contrast;
}

void tables_add_details(xmlNode *section, const struct comparison *comparison)
{
    AUTO_FREE struct figure_rows rows = figure_rows_of(comparison);
    xmlNode *table = document_table(section, ">Load|Figure|Variant|>Mean");
    add_contrast_columns(table, comparison);
    document_column(table, false, "By itself");
    EACH(figure, rows) {
        if (is_headline(figure))
            continue;
        const bool is_score = figure->contrast == &figure->variant->score;
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_number_cell(row, figure->load ? (double)figure->load : NAN, 0);
        document_text_cell(row, figure->figure);
        document_text_cell(row, figure->variant->label);
        add_contrast_cells(row, figure->contrast, is_score ? 1 : 4);
        document_text_cell(row, reading_names[figure->contrast->verdict]);
    }
    document_paragraph(section, TONE_NOTE,
                       "Among so many figures, a few will read as different by chance. Only the "
                       "verdict above corrects for that.");
}

char *tables_details_as_csv(const struct comparison *comparison)
{
    const char *samples = comparison_is_of_slices(comparison) ? "rounds" : "runs";
    AUTO_FREE struct figure_rows rows = figure_rows_of(comparison);
    AUTO_JSON json_object *objects = js_new_array();
    EACH(row, rows) {
        const struct compared_variant *variant = row->variant;
        json_object *object = js_append(objects, fields_store(&contrast_fields, row->contrast));
        js_set_text(object, "variant", variant->label);
        js_set_count(object, samples, variant->runs + variant->rounds);
        js_set_whole(object, "load", row->load ? (double)row->load : NAN);
        js_set_text(object, "figure", row->figure);
        js_set_text(object, "notice", CSV_NOTICE);
        if (is_headline(row)) {
            js_set_text(object, "verdict", verdict_names[variant->judgement.verdict]);
            js_set_text(object, "decided_by", variant->decided_by);
        }
    }
    AUTO_FREE char *columns =
        xasprintf("variant %s load figure mean deviation difference low high percent verdict "
                  "notice percent_low percent_high decided_by",
                  samples);
    return csv_of_rows(objects, columns);
}
