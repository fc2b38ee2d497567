/* The hit ratio against the capacity, which needs no storage. */
#pragma once

#include "reports/sections/sections.h"

extern const struct field_table kv_curve_point_fields;

/* The caller frees its curve. */
struct kv_forecast hits_forecast(const struct workload *workload, uint32_t load);
void hits_describe_plan(xmlNode *section, const struct stored_workload *workload,
                        const struct plan_parts *parts, double load);
void hits_draw(xmlNode *section, const struct record *record, const struct point *point);
