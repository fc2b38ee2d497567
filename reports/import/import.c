#include "reports/import/import.h"

#include "config/base/json.h"
#include "config/base/xml.h"
#include "config/limits.h"
#include "reports/import/table.h"
#include "reports/record/derive.h"

/* Far beyond the 5% that valid points can differ by, and well short of a digit. */
#define ODD_RATIO 1.5
/* A published response time has two decimals, and comes from figures before their rounding. */
#define ROUNDING_MS 0.011

static bool read_number(xmlNode *node, const char *name, double *value, struct error *error)
{
    AUTO_FREE char *text = xml_content(node);
    if (*text && strcasecmp(text, "nan") != 0 && !parse_decimal(text, value, error))
        return fail_at(error, "%s:%ld", name, xmlGetLineNo(node));
    return true;
}

static bool read_metric(xmlNode *node, const char *name, struct imported_row *row,
                        struct error *error)
{
    AUTO_FREE char *metric = xml_attribute(node, "name");
    AUTO_FREE char *units = xml_attribute(node, "units");
    for (int column = 0; metric && column < SFSSUM_COLUMNS; column++) {
        const struct sfssum_metric *known = &sfssum_metrics[column];
        if (strcasecmp(metric, known->name) != 0)
            continue;
        if (column <= SFSSUM_SECONDS && units && known->units &&
            strcasecmp(units, known->units) != 0)
            return refuse(error, "bad-table", "%s:%ld: the %s is in '%.40s', not %s", name,
                          xmlGetLineNo(node), known->name, units, known->units);
        return read_number(node, name, &row->of[column], error);
    }
    return true;
}

static bool read_run(xmlNode *run, const char *name, struct imported_rows *rows,
                     struct error *error)
{
    struct imported_row *row = imported_rows_add(rows, (size_t)xmlGetLineNo(run));
    XML_EACH(node, run) {
        AUTO_FREE char *text = xml_content(node);
        AUTO_FREE char *workload = xml_is(node, "benchmark") ? xml_attribute(node, "name") : NULL;
        if (workload)
            text_copy(rows->workload, sizeof rows->workload, workload);
        if (xml_is(node, "valid_run"))
            row->valid = !*text;
        if (xml_is(node, "business_metric") &&
            !read_number(node, name, &row->of[SFSSUM_LOAD], error))
            return false;
        if (xml_is(node, "metric") && !read_metric(node, name, row, error))
            return false;
    }
    return true;
}

static bool read_runs(xmlNode *parent, const char *name, struct imported_rows *rows,
                      struct error *error)
{
    XML_EACH(node, parent)
        if (!(xml_is(node, "run") ? read_run(node, name, rows, error)
                                  : read_runs(node, name, rows, error)))
            return false;
    return true;
}

static bool read_rows(const struct bytes *content, const char *name, struct imported_rows *rows,
                      struct error *error)
{
    AUTO_FREE char *text = text_of_bytes(content, name, error);
    if (!text)
        return false;
    if (text[strspn(text, " \t\r\n")] != '<')
        return import_table(text, name, rows, error);
    if (strcasestr(text, "<html"))
        return refuse(error, "bad-table",
                      "%s is a web page's source; copy the page's text into a file instead", name);
    AUTO_XML xmlDoc *document = xml_parse(content, name, error);
    if (!document)
        return false;
    return read_runs(xmlDocGetRootElement(document), name, rows, error);
}

static bool check_rows(const struct imported_rows *rows, const char *name, struct error *error)
{
    if (rows->count == 0 || rows->count > MAX_POINTS)
        return refuse(error, "bad-table",
                      "%s has %zu rows of results; import takes 1 to %d, from an sfssum file or a "
                      "table of load, latency, ops/s and MB/s",
                      name, rows->count, MAX_POINTS);
    EACH(row, *rows) {
        const double load = row->of[SFSSUM_LOAD];
        if (!(load >= 1 && load <= 1e9 && load == floor(load)))
            return refuse(error, "bad-table",
                          "%s:%zu: the load must be a whole number from 1, and come first unless a "
                          "header says otherwise",
                          name, row->line);
        if (isnan(row->of[SFSSUM_ACHIEVED]) || (row->valid && isnan(row->of[SFSSUM_LATENCY])))
            return refuse(error, "bad-table",
                          "%s:%zu: the achieved rate or the average latency is missing", name,
                          row->line);
        if (row > rows->items && load <= row[-1].of[SFSSUM_LOAD])
            return refuse(error, "loads-must-rise",
                          "%s:%zu: the load %.0f does not rise above the %.0f on line %zu; keep "
                          "one run in the file, in rising order",
                          name, row->line, load, row[-1].of[SFSSUM_LOAD], row[-1].line);
    }
    return true;
}

static json_object *latencies(double mean_ms)
{
    return fields_store(&latencies_fields, &(struct latencies){mean_ms, NAN, NAN, NAN, NAN});
}

/* Not through the table of a point, which would store a 0 for each count that is not known. */
static json_object *point_of(const struct imported_row *row)
{
    static const char *const unknown[] = {"limited_by",  "read_bytes",  "write_bytes",
                                          "cache_share", "cpu_seconds", "ops"};
    json_object *point = js_new_object();
    js_set_whole(point, "load", row->of[SFSSUM_LOAD]);
    js_set_flag(point, "valid", row->valid);
    js_set(point, "failed_rules", js_new_array());
    js_set_number(point, "seconds", row->of[SFSSUM_SECONDS]);
    js_set_number(point, "requested_ops_per_s", row->of[SFSSUM_REQUESTED]);
    js_set_number(point, "ops_per_s", row->of[SFSSUM_ACHIEVED]);
    js_set_number(point, "bytes_per_s", 1024 * row->of[SFSSUM_TOTAL_KBPS]);
    js_set_number(point, "disclosure_mb_per_s",
                  disclosure_mb_per_s(1024 * row->of[SFSSUM_TOTAL_KBPS]));
    js_set_number(point, "read_bytes_per_s", 1024 * row->of[SFSSUM_READ_KBPS]);
    js_set_number(point, "write_bytes_per_s", 1024 * row->of[SFSSUM_WRITE_KBPS]);
    js_set(point, "latency_ms", latencies(row->of[SFSSUM_LATENCY]));
    js_set(point, "from_schedule_ms", latencies(NAN));
    EACH_IN_ARRAY(item, unknown)
        js_set(point, *item, NULL);
    return point;
}

static json_object *workload_of(struct imported_rows *rows)
{
    for (char *at = rows->workload; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    if (text_equal(rows->workload, "AI_IMAGE") || strcasecmp(rows->metric, "AI_Jobs") == 0) {
        text_copy(rows->workload, sizeof rows->workload,
                  *rows->workload ? label_of("%s", rows->workload).text : "AI_IMAGE");
        text_copy(rows->metric, sizeof rows->metric, "AI_Jobs");
    }
    json_object *workload = js_new_object();
    js_set_text(workload, "name", *rows->workload ? rows->workload : NULL);
    js_set_text(workload, "metric", *rows->metric ? rows->metric : NULL);
    return workload;
}

/* Valid points all ask the same of a job, so a row that is far off has lost or gained a digit. */
static void question_rows(const struct imported_rows *rows, struct record *record)
{
    static const enum sfssum_column rates[] = {SFSSUM_ACHIEVED, SFSSUM_TOTAL_KBPS};
    for (const struct imported_row *row = rows->items + 1; row < rows->items + rows->count; row++) {
        for (size_t i = 0; row->valid && row[-1].valid && i < COUNT_OF(rates); i++) {
            const double ratio = row->of[rates[i]] / row->of[SFSSUM_LOAD] /
                                 (row[-1].of[rates[i]] / row[-1].of[SFSSUM_LOAD]);
            if (ratio > ODD_RATIO || ratio < 1 / ODD_RATIO)
                record_caution(record, "odd-rates",
                               "The rows for the loads %.0f and %.0f give a job very different "
                               "rates, so one of them may be mistyped or cut short.",
                               row[-1].of[SFSSUM_LOAD], row->of[SFSSUM_LOAD]);
        }
    }
}

/* A result under a vendor's name must be the one that the vendor published. */
static bool keep_publication(struct record *record, struct publication stated, const char *name,
                             struct error *error)
{
    const struct score score = record->score;
    if (stated.score && stated.score != score.load)
        return refuse(error, "bad-table",
                      "%s states a score of %" PRIu64 ", but its valid rows end at %" PRIu64
                      "; copy the whole table",
                      name, stated.score, score.load);
    if (fabs(stated.overall_response_time_ms - score.overall_response_time_ms) >
        ROUNDING_MS + stated.overall_response_time_ms / 100)
        record_caution(record, "response-time-mismatch",
                       "The source states a response time of %g msec, but its rows give %.3f, so "
                       "some may be missing or mistyped.",
                       stated.overall_response_time_ms, score.overall_response_time_ms);
    stated.score = score.load;
    record_put(record, "published", &publication_fields, &stated);
    record_update(record, RECORD_COMPLETE);
    return true;
}

struct record *import_parse(const struct bytes *content, const char *name, struct error *error)
{
    struct imported_rows rows = {0};
    struct record *record = read_rows(content, name, &rows, error) && check_rows(&rows, name, error)
                                ? record_new(KIND_IMPORT)
                                : NULL;
    if (record) {
        js_set_text(record->tree, "notice",
                    "These figures were imported from a file, not measured. This rendering by "
                    "aiload is not a SPEC result.");
        js_set_text(record->tree, "imported_from", basename(name));
        js_set(record->tree, "workload", workload_of(&rows));
        EACH(row, rows)
            js_append(js_get(record->tree, "points"), point_of(row));
        question_rows(&rows, record);
        record_update(record, RECORD_COMPLETE);
    }
    if (record && rows.is_published && !keep_publication(record, rows.stated, name, error)) {
        record_release(&record);
        record = NULL;
    }
    publication_free(&rows.stated);
    free(rows.items);
    return record;
}
