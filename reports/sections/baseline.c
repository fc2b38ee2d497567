#include "reports/sections/baseline.h"

#include "reports/formats/chart.h"
#include "reports/measure/statistics.h"
#include "reports/record/record.h"
#include "reports/sections/performance.h"

#define SLOW_MEMBER_SHARE 0.75

static double best_bandwidth(json_object *record, uint64_t read_percent)
{
    double best = NAN;
    JS_EACH(test, js_get(record, "tests"))
        if (js_flag(test, "valid") && js_count(test, "read_percent") == read_percent)
            best = fmax(best, js_number(test, "bytes_per_s"));
    return best;
}

static double bandwidth_at(json_object *record, json_object *transfer)
{
    JS_EACH(test, js_get(record, "tests"))
        if (js_text_is(test, "group", "ceiling") && js_flag(test, "valid") &&
            js_count(test, "read_percent") == js_count(transfer, "read_percent") &&
            js_count(test, "block_bytes") == js_count(transfer, "block_bytes"))
            return js_number(test, "bytes_per_s");
    return NAN;
}

/* At a job's own mix of sizes; or, for a baseline that did not measure those, the best of any. */
static double job_bandwidth(json_object *record, uint64_t read_percent)
{
    double bytes = 0;
    double seconds = 0;
    JS_EACH(transfer, js_get(record, "job.transfers")) {
        if (js_count(transfer, "read_percent") != read_percent)
            continue;
        bytes += js_number(transfer, "bytes_per_s");
        seconds += js_number(transfer, "bytes_per_s") / bandwidth_at(record, transfer);
    }
    return js_get(record, "job.transfers") ? bytes / seconds : best_bandwidth(record, read_percent);
}

static void mark_slow_members(json_object *record)
{
    json_object *members = js_get(record, "members");
    JS_EACH(member, members) {
        const double usual = statistics_median_of_others(members, member, "bytes_per_s", NULL);
        js_set_flag(member, "slow", js_number(member, "bytes_per_s") < SLOW_MEMBER_SHARE * usual);
        if (js_flag(member, "slow"))
            js_append_textf(js_get(record, "warnings"),
                            "%s read %.0f MB/s, against %.0f MB/s for the other drives.",
                            js_text_or(member, "name", "?"), js_number(member, "bytes_per_s") / 1e6,
                            usual / 1e6);
    }
}

void baseline_derive(json_object *record)
{
    const double reads = job_bandwidth(record, 100);
    const double writes = job_bandwidth(record, 0);
    json_object *ceiling = js_set(record, "ceiling", js_new_object());
    /* A job's reads and writes each take their share of the storage's time. */
    js_set_whole(ceiling, "ai_jobs",
                 floor(1 / (js_number(record, "job.read_bytes_per_s") / reads +
                            js_number(record, "job.write_bytes_per_s") / writes)));
    js_set_number(ceiling, "read_bytes_per_s", reads);
    js_set_number(ceiling, "write_bytes_per_s", writes);
    mark_slow_members(record);
}

static json_object *tests_where(json_object *tests, const char *key, const char *text)
{
    json_object *chosen = js_new_array();
    JS_EACH(test, tests)
        if (js_text_is(test, key, text))
            js_append(chosen, json_object_get(test));
    return chosen;
}

static void add_rates(xmlNode *row, json_object *test)
{
    document_number_cell(row, test, "ops_per_s", 0);
    document_cell(row, "%s", format_number(js_number(test, "bytes_per_s") / 1e6, 1).text);
}

static void add_test_table(xmlNode *section, json_object *tests)
{
    xmlNode *table =
        document_table(section, "Test|>Streams|>IOPS|>MB/s|>Mean (ms)|>p99 (ms)|>Generator CPU");
    JS_EACH(test, tests) {
        xmlNode *row = document_row(table, js_flag(test, "valid") ? TONE_PLAIN : TONE_WARNING);
        document_text_cell(row, test, "name");
        document_number_cell(row, test, "streams", 0);
        add_rates(row, test);
        document_number_cell(row, test, "latency_ms.mean", 3);
        document_number_cell(row, test, "latency_ms.p99", 3);
        document_cell(row, "%s", format_percent(js_number(test, "generator.cpu_share")).text);
    }
}

static void patterns_of(json_object *tests, struct strings *patterns)
{
    JS_EACH(test, tests)
        strings_add_once(patterns, js_text_or(test, "pattern", ""));
}

static void add_curves(xmlNode *section, json_object *tests)
{
    AUTO_STRINGS struct strings patterns = {0};
    patterns_of(tests, &patterns);
    for (size_t i = 0; i < patterns.count; i++) {
        AUTO_JSON json_object *steps = tests_where(tests, "pattern", patterns.items[i]);
        const bool random = js_flag(js_at(steps, 0), "random");
        struct chart chart = {.x_label = random ? "IOPS" : "MB/s",
                              .y_label = "Mean latency (msec)",
                              .dotted = true,
                              .width = CHART_WIDTH,
                              .plot_height = 150};
        chart_series(&chart, "");
        JS_EACH(step, steps)
            chart_mark(&chart,
                       random ? js_number(step, "ops_per_s") : js_number(step, "bytes_per_s") / 1e6,
                       js_number(step, "latency_ms.mean"), !js_flag(step, "valid"));
        chart_draw(&chart, document_figure(section, patterns.items[i]));
    }
    add_test_table(section, tests);
}

static void add_grids(xmlNode *section, json_object *tests)
{
    AUTO_STRINGS struct strings patterns = {0};
    patterns_of(tests, &patterns);
    for (size_t i = 0; i < patterns.count; i++) {
        AUTO_JSON json_object *cells = tests_where(tests, "pattern", patterns.items[i]);
        xmlNode *table = document_table(section, "");
        document_column(table, true, "%s", patterns.items[i]);
        for (size_t c = 0; c < js_length(cells) && js_count(js_at(cells, c), "block_bytes") ==
                                                       js_count(js_at(cells, 0), "block_bytes");
             c++) {
            const uint64_t streams = js_count(js_at(cells, c), "streams");
            document_column(table, true, "IOPS, %.0f stream%s", (double)streams, plural(streams));
            document_column(table, true, "MB/s");
        }
        xmlNode *row = NULL;
        JS_EACH(cell, cells) {
            if (!row || js_count(cell, "block_bytes") !=
                            js_count(js_at(cells, cell_index - 1), "block_bytes")) {
                row = document_row(table, TONE_PLAIN);
                document_cell(row, "%s", format_size(js_number(cell, "block_bytes")).text);
            }
            add_rates(row, cell);
        }
    }
}

static void add_members(xmlNode *section, json_object *members)
{
    xmlNode *table = document_table(section, "Drive|Model|>Read|>MB/s|Verdict");
    JS_EACH(member, members) {
        xmlNode *row = document_row(table, js_flag(member, "slow") ? TONE_WARNING : TONE_PLAIN);
        document_text_cell(row, member, "name");
        document_text_cell(row, member, "model");
        document_cell(row, "%s", format_size(js_number(member, "bytes")).text);
        document_cell(row, "%.1f", js_number(member, "bytes_per_s") / 1e6);
        document_cell(row, js_flag(member, "slow") ? "SLOW" : "ok");
    }
}

void baseline_describe(xmlNode *root, json_object *record)
{
    AUTO_JSON json_object *corners = tests_where(js_get(record, "tests"), "group", "corner");
    AUTO_JSON json_object *curves = tests_where(js_get(record, "tests"), "group", "curve");
    AUTO_JSON json_object *grid = tests_where(js_get(record, "tests"), "group", "grid");
    xmlNode *section = document_section(root, "summary", NULL);
    document_headline(section, "Bandwidth ceiling", "%s AI_Jobs",
                      format_number(js_number(record, "ceiling.ai_jobs"), 0).text);
    document_paragraph(section, TONE_NOTE, EMULATION_NOTICE);
    JS_EACH(test, js_get(record, "tests"))
        if (js_text_is(test, "group", "ceiling"))
            js_append(corners, json_object_get(test));
    add_test_table(section, corners);
    document_paragraph(
        section, TONE_NOTE,
        "Direct I/O on %s of files; a MB is 10^6 bytes. The ceiling is what %s allows (%s MB/s "
        "read, %s MB/s write). Only aiload search confirms a load.",
        format_size(js_number(record, "workload.dataset_bytes_per_job")).text,
        js_get(record, "job.transfers")
            ? "the bandwidth at a job's own transfer sizes"
            : "the best bandwidth measured here, perhaps in smaller blocks than a job's,",
        format_number(js_number(record, "ceiling.read_bytes_per_s") / 1e6, 0).text,
        format_number(js_number(record, "ceiling.write_bytes_per_s") / 1e6, 0).text);
    performance_cautions(section, record);
    if (js_length(curves))
        add_curves(document_section(root, "curves", "Latency Against Throughput"), curves);
    if (js_length(grid))
        add_grids(document_section(root, "grid", "Block Size Against Streams"), grid);
    if (js_length(js_get(record, "members")))
        add_members(document_section(root, "members", "Drives, Read One at a Time"),
                    js_get(record, "members"));
}
