#include "reports/record/derive.h"

#include "config/base/json.h"
#include "reports/record/ceiling.h"
#include "reports/record/conformance.h"
#include "reports/record/sizing.h"
#include "reports/record/warnings.h"

static int compare_loads(const void *a, const void *b)
{
    const double difference =
        js_number(*(json_object *const *)a, "load") - js_number(*(json_object *const *)b, "load");
    return (difference > 0) - (difference < 0);
}

static void derive_score(struct record *record)
{
    struct score score = score_of_ladder(record->points, record_statuses[record->status].ending);
    if (record->published.score) {
        score.at_least = false;
        if (!isnan(record->published.overall_response_time_ms))
            score.overall_response_time_ms = record->published.overall_response_time_ms;
    }
    if (record_kinds[record->kind].has_probes)
        js_set(record->tree, "sizing", sizing_derive(record, &score));
    fields_load(
        &score_fields,
        js_set(record->tree, "score", score.load ? fields_store(&score_fields, &score) : NULL),
        &record->score);
}

static void derive_conformance(struct record *record)
{
    AUTO_JSON json_object *rules = conformance_judge(record);
    json_object *deviations = js_set(record->tree, "deviations", js_new_array());
    JS_EACH(rule, rules)
        if (!js_flag(rule, "met"))
            js_append(deviations, js_copy(js_get(rule, "deviation")));
    js_set_flag(record->tree, "conforming", js_length(deviations) == 0);
}

void record_update(struct record *record, enum record_status status)
{
    js_set_text(record->tree, "status", record_statuses[status].name);
    if (record_kinds[record->kind].has_probes) /* a search confirms downwards */
        json_object_array_sort(js_get(record->tree, "points"), compare_loads);
    record_reload(record);
    warning_list_free(&record->warnings);
    warnings_of(record, &record->warnings);
    if (record_kinds[record->kind].has_score) {
        derive_score(record);
        derive_conformance(record);
    } else {
        ceiling_derive(record);
    }
    js_set(record->tree, "warnings", js_new_strings(&record->warnings.sentences));
    js_set(record->tree, "warning_codes", js_new_strings(&record->warnings.codes));
}
