#include "reports/compare/published.h"

#include "config/base/json.h"
#include "reports/compare/answer.h"
#include "reports/formats/document.h"

bool published_is_among(json_object *comparison)
{
    return ANY(JS_EACH(variant, js_get(comparison, "variants")), js_flag(variant, "published"));
}

bool published_leaves_a_ranking(json_object *comparison)
{
    return !published_is_among(comparison) || js_length(js_get(comparison, "variants")) > 2;
}

/* "5, 10", or "15 from 5 to 75". */
static struct label loads_of(json_object *variant)
{
    AUTO(strings) loads = {0};
    JS_EACH(point, js_get(variant, "curve"))
        strings_add(&loads, format_number(js_number(point, "load"), 0).text);
    AUTO_FREE char *list = strings_join(&loads, ", ");
    return loads.count <= 4 ? label_of("%s", loads.count ? list : "none")
                            : label_of("%zu, from %s to %s", loads.count, loads.items[0],
                                       loads.items[loads.count - 1]);
}

static void add_standings(xmlNode *section, json_object *comparison)
{
    xmlNode *table = document_table(section, "Result|Figures");
    document_column(table, true, "Score (%s)", js_text(comparison, "business_metric"));
    document_column(table, true, "Overall Response Time (msec)");
    document_column(table, false, "Loads");
    JS_EACH(variant, js_get(comparison, "variants")) {
        const uint64_t runs = js_count(variant, "runs");
        const bool is_published = js_flag(variant, "published");
        const double response_ms = js_number(variant, "overall_response_time_ms.mean");
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_text_cell(row, js_text(variant, "label"));
        document_text_cell(row, is_published
                                    ? "published"
                                    : label_of("%" PRIu64 " run%s", runs, plural(runs)).text);
        document_text_cell(row, answer_scores(variant).text);
        document_number_cell(row, response_ms, response_ms < 0.1 && !is_published ? 3 : 2);
        document_text_cell(row, loads_of(variant).text);
    }
}

static json_object *point_at(json_object *variant, double load)
{
    return FOLD(json_object *, NULL, JS_EACH(point, js_get(variant, "curve")),
                js_number(point, "load") == load ? point : so_far);
}

static void add_shared_load(xmlNode *table, json_object *variants, double load)
{
    json_object *reference = point_at(js_at(variants, 0), load);
    xmlNode *row = document_row(table, TONE_PLAIN);
    document_number_cell(row, load, 0);
    JS_EACH(variant, variants) {
        json_object *point = point_at(variant, load);
        const double ratio = js_number(point, "mean_ms") / js_number(reference, "mean_ms");
        const bool compares =
            js_flag(point, "valid") && js_flag(reference, "valid") && isfinite(ratio);
        document_cell(row, "%s%s", format_number(js_number(point, "mean_ms"), 3).text,
                      !point || js_flag(point, "valid") ? "" : " INVALID");
        if (variant_index)
            document_text_cell(row, compares ? label_of("%+.1f%%", 100 * (ratio - 1)).text : "-");
    }
}

/* Those that the first result shares with any other. */
static json_object *shared_loads_of(json_object *variants)
{
    json_object *loads = js_new_array();
    JS_EACH(point, js_get(js_at(variants, 0), "curve"))
        if (ANY(JS_EACH(variant, variants),
                variant_index && point_at(variant, js_number(point, "load"))))
            js_append(loads, js_new_whole(js_number(point, "load")));
    return loads;
}

static void add_shared_loads(xmlNode *section, json_object *comparison)
{
    json_object *variants = js_get(comparison, "variants");
    AUTO_JSON json_object *shared = shared_loads_of(variants);
    AUTO_FREE char *loads = js_join(shared, ", ");
    if (!*loads) {
        document_paragraph(section, TONE_WARNING,
                           "They share no load, so their latencies cannot be compared. Rehearse "
                           "with the published loads.");
        return;
    }
    document_paragraph(section, TONE_PLAIN,
                       "They share the load%s %s (%s), with these mean latencies in msec:",
                       plural(js_length(shared)), loads, js_text(comparison, "business_metric"));
    xmlNode *table = document_table(section, ">Load");
    JS_EACH(variant, variants) {
        document_column(table, true, "%s", js_text(variant, "label"));
        if (variant_index)
            document_column(table, true, "Difference");
    }
    JS_EACH(load, shared)
        add_shared_load(table, variants, js_number(load, ""));
}

void published_add_tables(xmlNode *section, json_object *comparison)
{
    add_standings(section, comparison);
    document_paragraph(section, TONE_NOTE,
                       "Each response time is over that result's own loads. A score with + means "
                       "at least that.");
    add_shared_loads(section, comparison);
}
