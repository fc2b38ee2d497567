#include "reports/output/render.h"

#include "config/base/json.h"
#include "reports/formats/text.h"
#include "reports/output/prometheus.h"
#include "reports/output/summary.h"
#include "reports/sections/sections.h"
#include "reports/system/autofill.h"

static xmlNode *start_document(const struct record *record, json_object *sut)
{
    AUTO_FREE char *product = record_product(record, sut);
    const char *workload = !record_has_score(record) ? "" : text_or(record->workload.name, "");
    return document_new("disclosure", "aiload %s%s%s%s%s", workload, *workload ? " " : "",
                        record_kinds[record->kind].noun, *product ? ": " : "", product);
}

static void describe_findings(xmlNode *root, const struct record *record)
{
    if (record->kind == KIND_BASELINE && record_is_of_bucket(record)) {
        bucket_describe_baseline(root, record);
    } else if (record->kind == KIND_BASELINE) {
        baseline_describe(root, record);
    } else if (record->kind == KIND_PRECONDITION) {
        rounds_describe(root, record);
    } else {
        answer_describe(root, record);
        performance_summary(root, record);
    }
    bucket_describe_requests(root, record);
}

char *render_summary(const struct record *record)
{
    AUTO_JSON json_object *sut = autofill_merged(record->tree);
    AUTO_TREE xmlNode *root = start_document(record, sut);
    describe_findings(root, record);
    advice_describe(root, record);
    return document_to_text(root);
}

char *render_advice(const struct record *record)
{
    AUTO_TREE xmlNode *root = xml_new("advice");
    advice_describe(root, record);
    return document_to_text(root);
}

/* Spaces separate the paths. An attribute is named by the first key of its path, with dashes. */
static void copy_attributes(xmlNode *node, json_object *object, const char *paths)
{
    AUTO(strings) list = strings_of(paths, " ");
    EACH(path, list) {
        AUTO_FREE char *name = xstrndup(*path, strcspn(*path, "."));
        for (char *at = name; (at = strchr(at, '_'));)
            *at = '-';
        if (js_get(object, *path))
            xml_set(node, name, json_object_get_string(js_get(object, *path)));
    }
}

/* For programs, which should not have to parse the tables' rounded text. */
static void add_figures_as_data(xmlNode *root, json_object *record)
{
    copy_attributes(root, record, "format kind status conforming");
    if (js_get(record, "score"))
        copy_attributes(xml_add(root, "score", NULL), js_get(record, "score"),
                        "load overall_response_time_ms at_least stopped_by");
    JS_EACH(point, js_get(record, "points"))
        copy_attributes(xml_add(root, "point", NULL), point,
                        "load valid latency_ms.mean ops_per_s bytes_per_s disclosure_mb_per_s");
}

static void add_appendix(xmlNode *root, const struct record *record)
{
    xmlNode *opening = document_section(root, "appendix", "Appendix");
    document_paragraph(opening, TONE_NOTE, "The measurements in detail.");
    if (!record->lead->draw_timeline)
        curves_draw_timelines(root, record);
    performance_details(root, record);
    drives_describe(root, record);
    nfs_describe_kinds(root, record);
    if (!xmlNextElementSibling(opening))
        xml_remove(opening);
}

char *render_disclosure(const struct record *record, enum report_format format, bool with_appendix)
{
    AUTO_JSON json_object *sut = autofill_merged(record->tree);
    AUTO_TREE xmlNode *root = start_document(record, sut);
    add_figures_as_data(root, record->tree);
    describe_findings(root, record);
    if (record->kind == KIND_PRECONDITION) {
        rounds_describe_mount(root, record);
        return document_render(root, format);
    }
    if (record->lead->draw_timeline)
        curves_draw_timelines(root, record);
    workload_describe(root, record);
    if (js_get(record->tree, "host") || js_get(record->tree, "sut"))
        disclosure_describe_system(root, record, sut);
    disclosure_describe_test(root, record);
    clients_describe(root, record);
    nfs_describe(root, record);
    if (with_appendix)
        add_appendix(root, record);
    return document_render(root, format);
}

char *render_record(const struct record *record, enum report_format format)
{
    if (format == FORMAT_JSON)
        return js_format(record->tree);
    if (format == FORMAT_CSV)
        return summary_csv(record);
    if (format == FORMAT_PROMETHEUS)
        return prometheus_text(record);
    return render_disclosure(record, format, true);
}
