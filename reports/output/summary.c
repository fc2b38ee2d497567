#include "reports/output/summary.h"

#include "config/base/json.h"
#include "reports/formats/csv.h"

/* Scripts may count columns, so new ones go at the end. */
static const struct csv_column point_columns[] = {
    {"load", NULL},
    {"valid", NULL},
    {"requested_ops_per_s", NULL},
    {"ops_per_s", NULL},
    {"bytes_per_s", NULL},
    {"disclosure_mb_per_s", NULL},
    {"latency_mean_ms", "latency_ms.mean"},
    {"latency_p50_ms", "latency_ms.p50"},
    {"latency_p99_ms", "latency_ms.p99"},
    {"latency_p999_ms", "latency_ms.p999"},
    {"latency_max_ms", "latency_ms.max"},
    {"from_schedule_mean_ms", "from_schedule_ms.mean"},
    {"from_schedule_p50_ms", "from_schedule_ms.p50"},
    {"from_schedule_p99_ms", "from_schedule_ms.p99"},
    {"from_schedule_p999_ms", "from_schedule_ms.p999"},
    {"from_schedule_max_ms", "from_schedule_ms.max"},
    {"seconds", NULL},
    {"read_bytes", NULL},
    {"write_bytes", NULL},
    {"cache_share", NULL},
    {"cpu_seconds", NULL},
    {"failed_rules", "failed_rule_names"},
    {"limited_by", NULL},
    {"workload", NULL},
    {"suffix", NULL},
    {"notice", NULL},
    {"write_cache_share", NULL},
    {"paused_seconds", NULL},
    {"other_io_bytes_per_s", NULL},
    {NULL, NULL},
};

static const struct csv_column test_columns[] = {
    {"name", NULL},
    {"group", NULL},
    {"valid", NULL},
    {"random", NULL},
    {"block_bytes", NULL},
    {"read_percent", NULL},
    {"streams", NULL},
    {"percent_of_peak", NULL},
    {"ops_per_s", NULL},
    {"bytes_per_s", NULL},
    {"latency_mean_ms", "latency_ms.mean"},
    {"latency_p99_ms", "latency_ms.p99"},
    {"seconds", NULL},
    {"cpu_seconds", NULL},
    {"suffix", NULL},
    {"notice", NULL},
    {NULL, NULL},
};

char *summary_csv(const struct record *record)
{
    AUTO_JSON json_object *rows = js_copy(js_get(record->tree, record_kinds[record->kind].list));
    JS_EACH(row, rows) {
        AUTO_STRINGS struct strings names = {0};
        JS_EACH(rule, js_get(row, "failed_rules"))
            strings_add(&names, js_text_or(rule, "rule", ""));
        AUTO_FREE char *failed = strings_join(&names, " ");
        js_set_text(row, "failed_rule_names", failed);
        js_set_text(row, "workload", record->workload.name);
        js_set_text(row, "suffix", record->suffix);
        js_set_text(row, "notice", CSV_NOTICE);
    }
    return csv_of_rows(rows, record_kinds[record->kind].has_score ? point_columns : test_columns);
}
