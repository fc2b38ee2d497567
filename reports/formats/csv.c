#include "reports/formats/csv.h"

#include <stdio.h>

#include "reports/record/record.h"

static void write_text(FILE *out, const char *text)
{
    AUTO_FREE char *line = text_one_line(text);
    const char *first = line + strspn(line, " ");
    const bool like_formula = *first && strchr("=+-@", *first);
    const bool quoted = like_formula || strpbrk(line, ",;\"");
    fprintf(out, "%s%s", quoted ? "\"" : "", like_formula ? "'" : "");
    for (const char *at = line; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    if (quoted)
        fputc('"', out);
}

static void write_value(FILE *out, json_object *value)
{
    if (js_text(value, ""))
        write_text(out, js_text(value, ""));
    else if (json_object_is_type(value, json_type_boolean) || !isnan(js_number(value, "")))
        fputs(json_object_get_string(value), out);
}

char *csv_of_rows(json_object *rows, const struct csv_column *columns)
{
    struct bytes text = {0};
    FILE *out = must_have(open_memstream(&text.data, &text.size));
    for (const struct csv_column *column = columns; column->name; column++)
        fprintf(out, "%s%c", column->name, column[1].name ? ',' : '\n');
    JS_EACH(row, rows) {
        for (const struct csv_column *column = columns; column->name; column++) {
            write_value(out, js_get(row, column->path ? column->path : column->name));
            fputc(column[1].name ? ',' : '\n', out);
        }
    }
    fclose(out);
    return must_have(text.data);
}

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

char *csv_of_record(json_object *record)
{
    AUTO_JSON json_object *rows = js_copy(record_measured(record));
    JS_EACH(row, rows) {
        AUTO_STRINGS struct strings names = {0};
        JS_EACH(rule, js_get(row, "failed_rules"))
            strings_add(&names, js_text_or(rule, "rule", ""));
        AUTO_FREE char *failed = strings_join(&names, " ");
        js_set_text(row, "failed_rule_names", failed);
        js_set_text(row, "workload", js_text(record, "workload.name"));
        js_set_text(row, "suffix", js_text(record, "suffix"));
        js_set_text(row, "notice", CSV_NOTICE);
    }
    return csv_of_rows(rows, js_get(record, "tests") ? test_columns : point_columns);
}
