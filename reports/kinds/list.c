#include "reports/measure/load_kind.h"

extern const struct kind_report paced_report, training_report, checkpoint_report, model_load_report,
    kv_cache_report;
extern const struct field_table training_figures_fields, stored_training_fields,
    checkpoint_figures_fields, stored_checkpoint_fields, model_load_figures_fields,
    stored_model_load_fields, kv_cache_figures_fields, stored_kv_cache_fields, kv_forecast_fields;

const struct kind_report *const kind_reports[LOAD_KIND_COUNT] = {
    [LOAD_PACED] = &paced_report,           [LOAD_TRAINING] = &training_report,
    [LOAD_CHECKPOINT] = &checkpoint_report, [LOAD_MODEL_LOAD] = &model_load_report,
    [LOAD_KV_CACHE] = &kv_cache_report,
};

static uint32_t kinds_in_point(const void *parts)
{
    uint32_t bits = 0;
    for (enum load_kind_id id = 0; id < LOAD_KIND_COUNT; id++)
        if (kind_reports[id]->is_in_point && kind_reports[id]->is_in_point(parts))
            bits |= 1U << id;
    return bits;
}

DEFINE_FIELDS_BY_TRAITS(
    point_parts, kinds_in_point,
    NESTED(point_parts, training, training_figures, .only = 1 << LOAD_TRAINING),
    NESTED(point_parts, checkpoint, checkpoint_figures, .only = 1 << LOAD_CHECKPOINT),
    NESTED(point_parts, model_load, model_load_figures, .only = 1 << LOAD_MODEL_LOAD),
    NESTED(point_parts, kv_cache, kv_cache_figures, .only = 1 << LOAD_KV_CACHE));

DEFINE_FIELDS(workload_parts, NESTED(workload_parts, training, stored_training),
              NESTED(workload_parts, checkpoint, stored_checkpoint),
              NESTED(workload_parts, model_load, stored_model_load),
              NESTED(workload_parts, kv_cache, stored_kv_cache));

static uint32_t kinds_in_plan(const void *parts)
{
    return ((const struct plan_parts *)parts)->kv_cache.requests ? 1 << LOAD_KV_CACHE : 0;
}

DEFINE_FIELDS_BY_TRAITS(plan_parts, kinds_in_plan,
                        NESTED(plan_parts, kv_cache, kv_forecast, .only = 1 << LOAD_KV_CACHE));

const struct kind_report *kind_after(const struct kind_report *previous, const bool *has)
{
    for (enum load_kind_id id = 0; id < LOAD_KIND_COUNT; id++) {
        if (!previous && (!has || has[id]))
            return kind_reports[id];
        if (kind_reports[id] == previous)
            previous = NULL;
    }
    return NULL;
}

const struct kind_report *kind_leading(const bool *has)
{
    EACH_KIND(kind, has)
        if (kind->margins && kind != kind_reports[DEFAULT_KIND])
            return kind;
    return kind_reports[DEFAULT_KIND];
}
