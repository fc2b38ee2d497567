#include "reports/output/summary.h"

#include "config/base/json.h"
#include "reports/formats/csv.h"
#include "reports/measure/figure_specs.h"

/* Scripts may count columns, so these keep their places. Any more come from figure_specs. */
static const char point_columns[] =
    "load valid requested_ops_per_s ops_per_s bytes_per_s disclosure_mb_per_s "
    "latency_mean_ms=latency_ms.mean latency_p50_ms=latency_ms.p50 latency_p99_ms=latency_ms.p99 "
    "latency_p999_ms=latency_ms.p999 latency_max_ms=latency_ms.max "
    "from_schedule_mean_ms=from_schedule_ms.mean from_schedule_p50_ms=from_schedule_ms.p50 "
    "from_schedule_p99_ms=from_schedule_ms.p99 from_schedule_p999_ms=from_schedule_ms.p999 "
    "from_schedule_max_ms=from_schedule_ms.max seconds read_bytes write_bytes cache_share "
    "cpu_seconds failed_rules=failed_rule_names limited_by workload suffix notice "
    "write_cache_share paused_seconds other_io_bytes_per_s files_per_s open_mean_ms=open_ms.mean "
    "transfer_mean_ms=transfer_ms.mean fsync_mean_ms=fsync_ms.mean";

static const char test_columns[] =
    "name group valid random block_bytes read_percent streams percent_of_peak ops_per_s "
    "bytes_per_s latency_mean_ms=latency_ms.mean latency_p99_ms=latency_ms.p99 seconds cpu_seconds "
    "suffix notice";

char *summary_csv(const struct record *record)
{
    AUTO_JSON json_object *rows = js_copy(js_get(record->tree, record_kinds[record->kind].list));
    JS_EACH(row, rows) {
        AUTO(strings) names = {0};
        EACH(rule, record->measured.items[row_index].failed_rules)
            strings_add(&names, text_or(rule->rule, ""));
        AUTO_FREE char *failed = strings_join(&names, " ");
        js_set_text(row, "failed_rule_names", failed);
        js_set_text(row, "workload", record->workload.name);
        js_set_text(row, "suffix", record->suffix);
        js_set_text(row, "notice", CSV_NOTICE);
    }
    if (!record_has_score(record))
        return csv_of_rows(rows, test_columns);
    AUTO(strings) columns = strings_of(point_columns, " ");
    EACH_IN_ARRAY(spec, figure_specs)
        if (spec->column)
            strings_addf(&columns, "%s=%s", spec->column, spec->key);
    AUTO_FREE char *list = strings_join(&columns, " ");
    return csv_of_rows(rows, list);
}
