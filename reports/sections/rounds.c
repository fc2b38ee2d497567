/* The result of preconditioning: whether the drives settled, and the rounds that show it. */
#include "reports/sections/sections.h"
#include "reports/system/hardware.h"

static void add_conclusion(xmlNode *section, const struct preconditioning *done, const char *path,
                           size_t rounds)
{
    if (!done->finished_utc)
        document_paragraph(section, TONE_LEAD, "The preconditioning of %s is not finished.", path);
    else if (done->reached)
        document_paragraph(section, TONE_LEAD,
                           "The drives under %s are in a steady state, after %zu rounds.", path,
                           rounds);
    else
        document_paragraph(section, TONE_LEAD,
                           "The drives under %s did not reach a steady state: their write speed "
                           "was still changing after %zu rounds.",
                           path, rounds);
}

static void add_answer(xmlNode *section, const struct record *record, const struct mount *mount)
{
    const struct preconditioning *done = &mount->preconditioned;
    add_conclusion(section, done, or_unknown(mount->path), record->rounds.count);
    if (!isnan(done->bytes_per_s))
        document_headline(section, "Write speed in the last five rounds", "%s",
                          format_throughput(done->bytes_per_s).text);
    if (!isnan(done->fill_bytes_per_s))
        document_headline(section, "Write speed while first filled", "%s",
                          format_throughput(done->fill_bytes_per_s).text);
    if (done->rounds >= STEADY_ROUNDS)
        document_field(section, "SNIA's test",
                       "%s. The last five rounds have a range of %s (limit %d%%) and a slope of %s "
                       "(limit %d%% either way).",
                       done->reached ? "Passed" : "Not passed",
                       format_percent(done->range_percent / 100).text, STEADY_RANGE_PERCENT,
                       format_percent(done->slope_percent / 100).text, STEADY_SLOPE_PERCENT);
    document_field(
        section, "Written", "%s, or %s drive writes, in files that took up %s of the file system.",
        format_size((double)done->written_bytes).text, format_number(done->drive_writes, 1).text,
        format_percent((double)done->filled_bytes / mount->capacity_bytes).text);
    if (advice_count_warnings(record))
        document_caveat(section, "Warnings", "%zu, listed below.", advice_count_warnings(record));
    document_paragraph(section, TONE_PLAIN, WHAT_UNDOES_PRECONDITIONING);
    document_paragraph(section, TONE_NOTE, EMULATION_NOTICE);
}

static void draw_rounds(xmlNode *section, struct points rounds, const struct preconditioning *done)
{
    struct chart chart = chart_new("Round", "Written (MB/s)");
    chart_series(&chart, "all rounds");
    for (size_t i = 0; i < rounds.count; i++)
        chart_mark(&chart, (double)i + 1, rounds.items[i].bytes_per_s / 1e6,
                   !rounds.items[i].valid);
    if (done->rounds >= STEADY_ROUNDS && rounds.count >= STEADY_ROUNDS) {
        chart_series(&chart, "the last five");
        for (size_t i = rounds.count - STEADY_ROUNDS; i < rounds.count; i++)
            chart_mark(&chart, (double)i + 1, rounds.items[i].bytes_per_s / 1e6, false);
        chart.limit = round(done->bytes_per_s / 1e5) / 10;
        chart.limit_name = "mean of the last five";
    }
    chart_draw(&chart, document_figure(section, "Write speed by round"));
}

static void add_rounds(xmlNode *section, struct points rounds, const struct preconditioning *done)
{
    draw_rounds(section, rounds, done);
    xmlNode *table = document_table(section, ">Round|>MB/s|>Mean (ms)|>p99 (ms)|>Generator CPU");
    EACH(round, rounds) {
        xmlNode *row = document_row(table, round->valid ? TONE_PLAIN : TONE_WARNING);
        document_number_cell(row, round - rounds.items + 1, 0);
        document_number_cell(row, round->bytes_per_s / 1e6, 1);
        document_number_cell(row, round->latency_ms.mean, 3);
        document_number_cell(row, round->latency_ms.p99, 3);
        document_percent_cell(row, round->generator.cpu_share);
    }
    const struct point *last = &rounds.items[rounds.count - 1];
    document_paragraph(
        section, TONE_NOTE,
        "In each round, %" PRIu64
        " streams overwrite their files for %s, with direct writes of %s. A MB is 10^6 bytes.",
        last->test.streams, format_duration(last->seconds).text,
        format_size((double)last->test.block_bytes).text);
    if (done->finished_utc && done->rounds < rounds.count)
        document_paragraph(section, TONE_NOTE,
                           "The work was stopped and resumed. Drives recover while they rest, so "
                           "only the rounds from %" PRIu64 " on count.",
                           rounds.count - done->rounds + 1);
}

void rounds_describe(xmlNode *root, const struct record *record)
{
    const struct mount *mount =
        record->host.mounts.count ? record->host.mounts.items : &(struct mount){0};
    add_answer(document_section(root, "answer", NULL), record, mount);
    xmlNode *section = document_section(root, "summary", "Rounds");
    if (record->rounds.count)
        add_rounds(section, record->rounds, &mount->preconditioned);
    performance_cautions(section, record);
}

void rounds_describe_mount(xmlNode *root, const struct record *record)
{
    xmlNode *section = document_section(root, "storage", "Storage");
    document_field(section, "Host", "%s, Linux %s", or_unknown(record->host.name),
                   or_unknown(record->host.kernel));
    document_field(section, "Time", "%s to %s", or_unknown(record->started_utc),
                   or_unknown(record->finished_utc));
    EACH(mount, record->host.mounts)
        hardware_add_mount(section, mount);
}
