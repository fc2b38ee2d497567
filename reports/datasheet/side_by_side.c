#include "reports/datasheet/side_by_side.h"

#include "config/base/json.h"
#include "reports/formats/csv.h"
#include "reports/formats/document.h"

/* Sheets whose data differ in size by more than this were not measured alike. */
#define ALIKE_RATIO 2

/* One figure of one sheet. */
struct compared_figure {
    char *section, *figure, *label, *datasheet, *text;
    double value;
    double percent; /* by which it is above the first sheet's; NAN where that would mislead */
    bool at_least, estimated, lower_is_better;
    bool overlaps; /* Its repeats reach into those of the first sheet. */
};

struct sheet_comparison {
    char *kind, *notice;
    struct strings datasheets;
    DECLARE_LIST(compared_figures, struct compared_figure) figures; /* for each, a row a sheet */
    struct warning_list warnings;
};

static DEFINE_FIELDS(compared_figure,
                     FIELDS(compared_figure, section, figure, label, datasheet, text, value),
                     FIELDS(compared_figure, percent, at_least, estimated, lower_is_better,
                            overlaps));
static DEFINE_FIELDS(sheet_comparison, FIELDS(sheet_comparison, kind, notice, datasheets),
                     LIST(sheet_comparison, figures, compared_figure),
                     INLINE(sheet_comparison, warnings, warning_list));

static void sheet_comparison_free(struct sheet_comparison *comparison)
{
    fields_free(&sheet_comparison_fields, comparison);
}

/* By their folders, where two have one name. */
static void add_names(struct strings *names, const struct datasheet *sheets, size_t count)
{
    AUTO(strings) distinct = {0};
    for (size_t i = 0; i < count; i++)
        strings_add_once(&distinct, datasheet_name(&sheets[i]));
    for (size_t i = 0; i < count; i++)
        strings_add(names, distinct.count == count ? datasheet_name(&sheets[i]) : sheets[i].folder);
}

static bool has_row(const struct sheet_comparison *comparison, const char *section,
                    const struct brief_figure *figure)
{
    EACH(row, comparison->figures)
        if (text_equal(row->section, section) && text_equal(row->label, figure->label))
            return true;
    return false;
}

/* A bucket's small requests are not a mount's, and have another label. */
static const struct brief_figure *figure_like(const struct datasheet *sheet, const char *section,
                                              const struct brief_figure *model)
{
    const struct brief_figure *figure = datasheet_figure(sheet, section, model->name);
    return figure && text_equal(figure->label, model->label) ? figure : NULL;
}

/* A response time belongs to its load, so it is compared only where the loads are equal. */
static bool have_equal_loads(const struct datasheet *one, const struct datasheet *other,
                             const char *section)
{
    const struct brief_figure *load = datasheet_figure(one, section, "load");
    const struct brief_figure *other_load = datasheet_figure(other, section, "load");
    return !load || !other_load || load->value == other_load->value;
}

static double percent_above(const struct datasheet *sheet, const struct datasheet *reference,
                            const char *section, const struct brief_figure *model)
{
    const struct brief_figure *own = figure_like(sheet, section, model);
    const struct brief_figure *first = figure_like(reference, section, model);
    if (sheet == reference || !own || !first || own->at_least || first->at_least ||
        !(first->value > 0) ||
        (model->is_at_load && !have_equal_loads(sheet, reference, section)) ||
        datasheet_section(sheet, section)->brief.is_doubtful ||
        datasheet_section(reference, section)->brief.is_doubtful)
        return NAN;
    return 100 * (own->value / first->value - 1);
}

static void add_rows(struct sheet_comparison *comparison, const struct datasheet *sheets,
                     const char *section, const struct brief_figure *model)
{
    for (size_t i = 0; i < comparison->datasheets.count; i++) {
        const struct brief_figure *figure = figure_like(&sheets[i], section, model);
        const struct brief_figure *first = figure_like(sheets, section, model);
        *APPEND(comparison->figures) = (struct compared_figure){
            .section = xstrdup(section),
            .figure = xstrdup(model->name),
            .label = xstrdup(model->label),
            .datasheet = xstrdup(comparison->datasheets.items[i]),
            .text = xstrdup(datasheet_figure_text(figure).text),
            .value = figure ? figure->value : NAN,
            .percent = percent_above(&sheets[i], sheets, section, model),
            .at_least = figure && figure->at_least,
            .estimated = figure && figure->estimated,
            .overlaps = i && figure && first && figure->lowest <= first->highest &&
                        first->lowest <= figure->highest,
            .lower_is_better = model->lower_is_better};
    }
}

static void add_section(struct sheet_comparison *comparison, const struct datasheet *sheets,
                        const char *name)
{
    for (size_t i = 0; i < comparison->datasheets.count; i++) {
        const struct datasheet_section *section = datasheet_section(&sheets[i], name);
        for (size_t f = 0; section && f < section->brief.figures.count; f++)
            if (!has_row(comparison, name, &section->brief.figures.items[f]))
                add_rows(comparison, sheets, name, &section->brief.figures.items[f]);
    }
}

static void warn_of_section(struct warning_list *warnings, const char *name,
                            const struct datasheet_section *section,
                            const struct datasheet_section *first)
{
    if (section->skipped)
        add_warning(warnings, "part-missing", "%s lacks \"%s\". %s", name, section->title,
                    section->skipped);
    else if (section->brief.is_doubtful)
        add_warning(warnings, "part-doubtful", "%s, \"%s\": %s", name, section->title,
                    text_or(section->brief.trust, ""));
    if (section->result && first && first->result && section->workload && first->workload &&
        !text_equal(section->workload, first->workload))
        add_warning(warnings, "not-like-for-like",
                    "%s measured \"%s\" with %s, and the first datasheet with %s.", name,
                    section->title, section->workload, first->workload);
}

static void warn_of_sheet(struct warning_list *warnings, const char *name,
                          const struct datasheet *sheet, const struct datasheet *first)
{
    const double ratio = datasheet_largest_data_bytes(sheet) / datasheet_largest_data_bytes(first);
    EACH(section, sheet->sections)
        warn_of_section(warnings, name, section, datasheet_section(first, section->name));
    EACH(caution, sheet->cautions)
        if (!text_equal(caution->label, SHORT_TESTS_LABEL))
            add_warning(warnings, "datasheet-caution", "%s, %s: %s", name,
                        or_unknown(caution->label), text_or(caution->text, ""));
    if (ratio > ALIKE_RATIO || ratio < 1.0 / ALIKE_RATIO)
        add_warning(warnings, "not-like-for-like",
                    "%s used up to %s of data, and the first datasheet %s. A cache helps the "
                    "smaller set more.",
                    name, format_size(datasheet_largest_data_bytes(sheet)).text,
                    format_size(datasheet_largest_data_bytes(first)).text);
}

static struct sheet_comparison compare_sheets(const struct datasheet *sheets, size_t count)
{
    struct sheet_comparison comparison = {.kind = xstrdup("datasheet-comparison"),
                                          .notice = xstrdup(EMULATION_NOTICE)};
    add_names(&comparison.datasheets, sheets, count);
    for (size_t i = 0; i < count; i++) {
        EACH(section, sheets[i].sections)
            add_section(&comparison, sheets, section->name);
        warn_of_sheet(&comparison.warnings, comparison.datasheets.items[i], &sheets[i], sheets);
    }
    return comparison;
}

static void add_figures(xmlNode *section, const struct sheet_comparison *comparison)
{
    const size_t count = comparison->datasheets.count;
    xmlNode *table = document_table(section, "Figure");
    for (size_t i = 0; i < count; i++) {
        document_column(table, true, "%s", comparison->datasheets.items[i]);
        if (i)
            document_column(table, true, "Change");
    }
    xmlNode *row = NULL;
    size_t column = 0;
    EACH(figure, comparison->figures) {
        const bool is_first = column == 0;
        column = column + 1 < count ? column + 1 : 0;
        if (is_first) {
            row = document_row(table, TONE_PLAIN);
            document_cell(row, "%s%s", figure->label,
                          figure->lower_is_better ? "; lower is better" : "");
        }
        document_text_cell(row, figure->text);
        if (!is_first)
            document_cell(row, isnan(figure->percent) ? "-" : "%+.0f%%%s", figure->percent,
                          figure->overlaps ? " *" : "");
    }
}

static void add_systems(xmlNode *section, struct datasheets sheets, const struct strings *names)
{
    AUTO(strings) keys = {0};
    EACH(sheet, sheets)
        EACH(fact, sheet->system)
            strings_add_once(&keys, fact->key);
    xmlNode *table = document_table(section, "What|Datasheet|Value");
    EACH(key, keys) {
        bool is_shared = true;
        EACH(sheet, sheets)
            is_shared &= text_equal(tags_value(sheet->system, *key),
                                    tags_value(sheets.items[0].system, *key));
        for (size_t i = 0; i < (is_shared ? 1 : sheets.count); i++) {
            xmlNode *row = document_named_row(table, i ? "" : *key);
            document_text_cell(row, is_shared ? "all" : names->items[i]);
            document_text_cell(row, text_or(tags_value(sheets.items[i].system, *key), "-"));
        }
    }
}

char *side_by_side_csv(const struct datasheet *sheets, size_t count)
{
    AUTO(sheet_comparison) comparison = compare_sheets(sheets, count);
    AUTO_JSON json_object *stored = fields_store(&sheet_comparison_fields, &comparison);
    JS_EACH(row, js_get(stored, "figures"))
        js_set_text(row, "notice", CSV_NOTICE);
    return csv_of_rows(js_get(stored, "figures"),
                       "section figure label datasheet value at_least estimated percent notice");
}

char *side_by_side_render(struct datasheets sheets, enum report_format format)
{
    if (format == FORMAT_CSV)
        return side_by_side_csv(sheets.items, sheets.count);
    AUTO(sheet_comparison) comparison = compare_sheets(sheets.items, sheets.count);
    if (format == FORMAT_JSON || !comparison.datasheets.count)
        return fields_format(&sheet_comparison_fields, &comparison);
    AUTO_TREE xmlNode *root = document_new("comparison", "aiload comparison of datasheets");
    xmlNode *section = document_section(root, "answer", NULL);
    document_paragraph(
        section, TONE_LEAD,
        "The answers of each datasheet, and their change from %s:", comparison.datasheets.items[0]);
    add_figures(section, &comparison);
    document_caveat(section, "How sure",
                    "Not very. Each datasheet was measured once, in short tests, so even a change "
                    "of tens of percent may be noise. A * marks one within the scatter of its own "
                    "repeats. aiload sweep can tell a real change.");
    if (comparison.warnings.sentences.count)
        document_caveat(section, "Warnings", "%zu, listed below.",
                        comparison.warnings.sentences.count);
    document_paragraph(section, TONE_NOTE,
                       "No change is given for a figure that is only a lower bound, that depends "
                       "on a load which differs, or that a warning puts in doubt. %s",
                       EMULATION_NOTICE);
    add_systems(document_section(root, "systems", "The Systems"), sheets, &comparison.datasheets);
    section = document_section(root, "warnings", "Warnings");
    EACH(warning, comparison.warnings.sentences)
        document_item(section, "%s", *warning);
    if (!comparison.warnings.sentences.count)
        xml_remove(section);
    return document_render(root, format);
}
