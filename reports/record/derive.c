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

static void derive_sizing(struct record *record)
{
    struct sizing *sizing = &record->sizing;
    sizing_free(sizing);
    *sizing = (struct sizing){0};
    sizing_derive(record);
    js_set(record->tree, "sizing", sizing->cause ? fields_store(&sizing_fields, sizing) : NULL);
}

static void derive_score(struct record *record)
{
    struct score *score = &record->score;
    *score = score_of_ladder(record->points, record_statuses[record->status].ending);
    if (record->published.score) {
        score->at_least = false;
        if (!isnan(record->published.overall_response_time_ms))
            score->overall_response_time_ms = record->published.overall_response_time_ms;
    }
    if (record->kind == KIND_SEARCH)
        derive_sizing(record);
    json_object *stored = score->load ? fields_store(&score_fields, score) : NULL;
    js_set(record->tree, "score", stored);
    fields_load(&score_fields, stored, score); /* so that it is rounded as it is stored */
}

static void derive_conformance(struct record *record)
{
    AUTO(conformance) rules = conformance_judge(record);
    strings_free(&record->deviations);
    EACH(rule, rules)
        if (!rule->met)
            strings_add(&record->deviations, rule->deviation);
    js_set(record->tree, "deviations", js_new_strings(&record->deviations));
    js_set_flag(record->tree, "conforming", record->deviations.count == 0);
}

void record_update(struct record *record, enum record_status status)
{
    js_set_text(record->tree, "status", record_statuses[status].name);
    if (record->kind == KIND_SEARCH) /* a search confirms downwards */
        json_object_array_sort(js_get(record->tree, "points"), compare_loads);
    record_reload(record);
    if (record_has_score(record)) {
        derive_score(record);
        derive_conformance(record);
    }
    warning_list_free(&record->warnings);
    warnings_of(record, &record->warnings);
    if (record->kind == KIND_BASELINE && !record_is_of_bucket(record))
        ceiling_derive(record);
    js_set(record->tree, "warnings", js_new_strings(&record->warnings.sentences));
    js_set(record->tree, "warning_codes", js_new_strings(&record->warnings.codes));
}
