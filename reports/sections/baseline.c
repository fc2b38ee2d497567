#include "reports/record/ceiling.h"
#include "reports/sections/sections.h"

/* Appends borrowed copies of the tests of a group and, unless that is NULL, of a pattern. */
static void choose(struct points tests, enum test_group group, const char *pattern,
                   struct points *chosen)
{
    EACH(test, tests)
        if (test->test.group == group && (!pattern || text_equal(test->test.pattern, pattern)))
            *APPEND(*chosen) = *test;
}

static void add_rates(xmlNode *row, const struct point *test)
{
    document_number_cell(row, test->ops_per_s, 0);
    document_number_cell(row, test->bytes_per_s / 1e6, 1);
}

static void add_test_table(xmlNode *section, struct points tests)
{
    xmlNode *table =
        document_table(section, "Test|>Streams|>IOPS|>MB/s|>Mean (ms)|>p99 (ms)|>Generator CPU");
    EACH(test, tests) {
        xmlNode *row = document_row(table, test->valid ? TONE_PLAIN : TONE_WARNING);
        document_text_cell(row, test->test.name);
        document_number_cell(row, test->test.streams, 0);
        add_rates(row, test);
        document_number_cell(row, test->latency_ms.mean, 3);
        document_number_cell(row, test->latency_ms.p99, 3);
        document_percent_cell(row, test->generator.cpu_share);
    }
}

static void add_curve(xmlNode *section, struct points steps)
{
    const bool random = steps.items[0].test.random;
    struct chart chart = chart_new(random ? "IOPS" : "MB/s", "Mean latency (msec)");
    chart.plot_height = 150;
    chart_series(&chart, "");
    EACH(step, steps)
        chart_mark(&chart, random ? step->ops_per_s : step->bytes_per_s / 1e6,
                   step->latency_ms.mean, !step->valid);
    chart_draw(&chart, document_figure(section, steps.items[0].test.pattern));
}

static void add_grid(xmlNode *section, struct points cells)
{
    xmlNode *table = document_table(section, "");
    document_column(table, true, "%s", cells.items[0].test.pattern);
    xmlNode *row = NULL;
    EACH(cell, cells) {
        if (cell->test.block_bytes != cells.items[0].test.block_bytes)
            break;
        document_column(table, true, "IOPS, %" PRIu64 " stream%s", cell->test.streams,
                        plural(cell->test.streams));
        document_column(table, true, "MB/s");
    }
    EACH(cell, cells) {
        if (!row || cell->test.block_bytes != cell[-1].test.block_bytes) {
            row = document_row(table, TONE_PLAIN);
            document_size_cell(row, cell->test.block_bytes);
        }
        add_rates(row, cell);
    }
}

static void add_each_pattern(xmlNode *section, struct points tests,
                             void (*add)(xmlNode *section, struct points tests))
{
    AUTO(strings) patterns = {0};
    EACH(test, tests) {
        if (!test->test.pattern || strings_contain(&patterns, test->test.pattern))
            continue;
        AUTO_FREE struct points alike = {0};
        strings_add(&patterns, test->test.pattern);
        choose(tests, test->test.group, test->test.pattern, &alike);
        if (alike.count)
            add(section, alike);
    }
}

static void add_members(xmlNode *section, struct members members)
{
    xmlNode *table = document_table(section, "Drive|Model|>Read|>MB/s|Verdict");
    EACH(member, members) {
        xmlNode *row = document_row(table, member->slow ? TONE_WARNING : TONE_PLAIN);
        document_text_cell(row, member->name);
        document_text_cell(row, member->model);
        document_size_cell(row, member->bytes);
        document_cell(row, "%.1f", member->bytes_per_s / 1e6);
        document_cell(row, member->slow ? "SLOW" : "ok");
    }
}

/* In sequential bytes or, if `of_small_ops`, in random ops. */
static double best_rate(struct points tests, uint64_t read_percent, bool of_small_ops)
{
    const struct point *best = ceiling_best_test(tests, read_percent, of_small_ops);
    if (!best)
        return NAN;
    return of_small_ops ? best->ops_per_s : best->bytes_per_s;
}

static void add_answer(xmlNode *section, const struct record *record, struct points corners)
{
    if (isnan(record->ceiling.ai_jobs))
        document_paragraph(section, TONE_LEAD,
                           "Not all of this mount's raw limits are known, because some tests "
                           "failed or did not run.");
    else
        document_paragraph(section, TONE_LEAD, "This mount has the bandwidth for about %s.",
                           load_text((uint64_t)record->ceiling.ai_jobs, "AI_Jobs").text);
    document_headline(section, "Best sequential read", "%s",
                      format_throughput(best_rate(record->tests, 100, false)).text);
    document_headline(section, "Best sequential write", "%s",
                      format_throughput(best_rate(record->tests, 0, false)).text);
    document_headline(section, "4 KiB random read", "%s IOPS",
                      format_number(best_rate(record->tests, 100, true), 0).text);
    document_headline(section, "4 KiB random write", "%s IOPS",
                      format_number(best_rate(record->tests, 0, true), 0).text);
    document_caveat(section, "Not a score",
                    "These are raw limits, and no AI_Job was run. The mount may carry far fewer.");
    answer_add_trust(section, record, corners.items);
    document_paragraph(section, TONE_PLAIN, AI_JOB_MEANING);
    document_paragraph(section, TONE_NOTE, EMULATION_NOTICE);
}

void baseline_describe(xmlNode *root, const struct record *record)
{
    AUTO_FREE struct points corners = {0};
    AUTO_FREE struct points curves = {0};
    AUTO_FREE struct points grid = {0};
    choose(record->tests, GROUP_CORNER, NULL, &corners);
    choose(record->tests, GROUP_CEILING, NULL, &corners);
    choose(record->tests, GROUP_CURVE, NULL, &curves);
    choose(record->tests, GROUP_GRID, NULL, &grid);
    add_answer(document_section(root, "answer", NULL), record, corners);
    xmlNode *section = document_section(root, "summary", "Measurements");
    add_test_table(section, corners);
    document_paragraph(
        section, TONE_NOTE,
        "The tests used direct I/O on %s of files. A MB is 10^6 bytes. The ceiling in AI_Jobs "
        "rests on %s: %s MB/s read and %s MB/s written.",
        format_size(record->workload.dataset_bytes_per_job).text,
        record->job.transfers.count
            ? "the bandwidth at a job's own transfer sizes"
            : "the best bandwidth measured here, perhaps in smaller blocks than a job's",
        format_number(record->ceiling.read_bytes_per_s / 1e6, 0).text,
        format_number(record->ceiling.write_bytes_per_s / 1e6, 0).text);
    performance_cautions(section, record);
    if (curves.count) {
        section = document_section(root, "curves", "Latency Against Throughput");
        add_each_pattern(section, curves, add_curve);
        add_test_table(section, curves);
    }
    if (grid.count)
        add_each_pattern(document_section(root, "grid", "Block Size Against Streams"), grid,
                         add_grid);
    if (record->members.count)
        add_members(document_section(root, "members", "Drives, Read One at a Time"),
                    record->members);
}
