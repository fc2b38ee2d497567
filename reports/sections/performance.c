#include "reports/sections/performance.h"

#include "config/base/json.h"
#include "reports/formats/document.h"
#include "reports/sections/curves.h"
#include "reports/sections/reasons.h"
#include "reports/sections/sizing.h"
#include "reports/sections/training.h"

static enum tone tone_of(const struct point *point)
{
    return point->valid ? TONE_PLAIN : TONE_WARNING;
}

static struct label score_text(const struct record *record)
{
    if (!record->score.load)
        return label_of("none");
    return label_of("%s%s", record->score.at_least ? "at least " : "",
                    record_place(record, points_at_load(record->points, record->score.load)).text);
}

static void add_headlines(xmlNode *section, const struct record *record)
{
    const double response_ms = record->score.overall_response_time_ms;
    document_headline(section, "Score", "%s", score_text(record).text);
    if (isnan(response_ms))
        document_headline(section, "Overall Response Time", "none");
    else
        document_headline(section, "Overall Response Time", "%.*f msec", response_ms < 0.1 ? 3 : 2,
                          response_ms);
}

static void add_points_table(xmlNode *section, const struct record *record)
{
    const char *metric = record_metric(record);
    /* Only a ladder is held against published tables. A search has one MB throughout. */
    const bool in_published_units = record->kind != KIND_SEARCH;
    xmlNode *table = document_table(section, "");
    document_column(table, true, "Business Metric (%s)", metric);
    document_column(table, true, "Average Latency (msec)");
    document_column(table, true, "%s Ops/Sec", metric);
    document_column(table, true, "%s %s", metric, in_published_units ? "MB/Sec" : "MB/s");
    const bool all_valid = record_all_valid(record);
    if (!all_valid)
        document_column(table, false, "Valid");
    EACH(point, record->points) {
        xmlNode *row = document_row(table, tone_of(point));
        document_number_cell(row, point->load, 0);
        document_number_cell(row, point->latency_ms.mean, 3);
        document_number_cell(row, point->ops_per_s, point->ops_per_s < 100 ? 1 : 0);
        document_number_cell(
            row, in_published_units ? point->disclosure_mb_per_s : point->bytes_per_s / 1e6, 1);
        if (!all_valid)
            document_cell(row, point->valid ? "yes" : "INVALID");
    }
    if (in_published_units)
        document_paragraph(section, TONE_NOTE,
                           "MB/Sec is KiB/s divided by 1000, as in published tables.");
}

void performance_cautions(xmlNode *section, const struct record *record)
{
    if (record->error)
        document_paragraph(section, TONE_WARNING, "This %s failed: %s",
                           record_kinds[record->kind].name, record->error);
    else if (record->status != RECORD_COMPLETE)
        document_paragraph(
            section, TONE_WARNING, "This %s %s; these are the points that it finished.",
            record_kinds[record->kind].name,
            record->status == RECORD_RUNNING ? "is still going or was killed" : "was interrupted");
    EACH(point, record->measured) {
        AUTO_FREE char *why = reasons_of(point);
        if (!point->valid)
            document_paragraph(section, TONE_WARNING, "INVALID at %s. %s",
                               record_place(record, point).text, why);
    }
    EACH(warning, record->warnings.sentences)
        document_paragraph(section, TONE_WARNING, "Warning: %s", *warning);
}

static void add_conformance(xmlNode *section, const struct record *record)
{
    document_paragraph(section, TONE_PLAIN,
                       js_flag(record->tree, "conforming")
                           ? "The run conforms to the rehearsal rules."
                           : "Deviations from the rehearsal rules:");
    JS_EACH(deviation, js_get(record->tree, "deviations"))
        document_item(section, "%s", js_text_or(deviation, "", ""));
}

static void add_resumptions(xmlNode *section, const struct record *record)
{
    JS_EACH(resumed, js_get(record->tree, "resumed"))
        document_paragraph(
            section, TONE_PLAIN, "The run was resumed at %s, after %" PRIu64 " point%s.",
            js_text_or(resumed, "utc", "an unknown time"), js_count(resumed, "after_points"),
            plural(js_count(resumed, "after_points")));
}

void performance_summary(xmlNode *root, const struct record *record, bool with_answer)
{
    xmlNode *section = document_section(root, "summary", NULL);
    add_headlines(section, record);
    if (with_answer)
        sizing_say_answer(section, record);
    document_paragraph(section, TONE_NOTE, "%s",
                       js_text_or(record->tree, "notice", EMULATION_NOTICE));

    const bool trains = record->workload.training.batch > 0;
    training_describe_model(section, js_get(record->tree, "workload"));
    sizing_describe(section, record);
    training_draw(section, record);
    if (record->points.count && !record_kinds[record->kind].has_probes)
        curves_draw_load(section, record, record->points);
    if (record->points.count && !trains)
        add_points_table(section, record);
    training_add_tables(section, record);
    performance_cautions(section, record);
    if (record->kind == KIND_RUN && !trains)
        add_conformance(section, record);
    add_resumptions(section, record);
    sizing_describe_probes(root, record);
}

static void add_latencies(xmlNode *row, struct latencies of)
{
    const double values[] = {of.mean, of.p50, of.p99, of.p999, of.max};
    EACH_IN_ARRAY(value, values)
        document_number_cell(row, *value, 3);
}

static void add_latency_row(xmlNode *table, const struct point *point,
                            const struct op_figures *figures, bool is_paced)
{
    xmlNode *row = document_row(table, tone_of(point));
    document_number_cell(row, point->load, 0);
    if (figures->name)
        document_text_cell(row, figures->name);
    document_number_cell(row, figures->ops_per_s, 1);
    add_latencies(row, figures->latency_ms);
    if (is_paced)
        add_latencies(row, figures->from_schedule_ms);
}

/* A closed loop has no schedule to be late for. */
static xmlNode *latency_table(xmlNode *section, const char *first_columns, bool is_paced)
{
    AUTO_FREE char *columns = xasprintf(
        "%s|>Ops/s|>Mean|>p50|>p99|>p99.9|>Max%s", first_columns,
        is_paced ? "|>Sched. mean|>Sched. p50|>Sched. p99|>Sched. p99.9|>Sched. max" : "");
    return document_table(section, columns);
}

static void add_calls(xmlNode *section, const struct record *record)
{
    xmlNode *table = document_table(
        section,
        ">Load|>Files/s|>Open mean|>Open p99|>Transfer mean|>Transfer p99|>fsync mean|>fsync p99");
    EACH(point, record->points) {
        const struct latencies parts[] = {point->open_ms, point->transfer_ms, point->fsync_ms};
        xmlNode *row = document_row(table, tone_of(point));
        document_number_cell(row, point->load, 0);
        document_number_cell(row, point->files_per_s, 1);
        EACH_IN_ARRAY(part, parts) {
            document_number_cell(row, part->mean, 3);
            document_number_cell(row, part->p99, 3);
        }
    }
    document_paragraph(section, TONE_NOTE,
                       "Files opened a second, and in milliseconds the parts of the ops that read "
                       "or write. An open includes any fstat.");
}

static void add_cache_and_generator(xmlNode *section, const struct record *record)
{
    AUTO(strings) reasons = {0};
    xmlNode *table =
        document_table(section, ">Load|>Cache share|>Data set|>Memory|>Data set/memory|>Generator "
                                "CPU|>Idle lateness (ms)|>Threads|Drift");
    EACH(point, record->points) {
        xmlNode *row = document_row(table, tone_of(point));
        document_number_cell(row, point->load, 0);
        document_cell(row, "%s", format_percent(point->cache_share).text);
        document_cell(row, "%s", format_size((double)point->dataset_bytes).text);
        document_cell(row, "%s", format_size(point->memory_bytes).text);
        document_number_cell(row, point->dataset_to_memory, 2);
        document_cell(row, "%s", format_percent(point->generator.cpu_share).text);
        document_number_cell(row, point->generator.idle_lateness_ms, 3);
        document_number_cell(row, point->generator.threads, 0);
        document_cell(row, point->drift ? "yes" : "none seen");
        if (point->cache_share_reason)
            strings_add_once(&reasons, point->cache_share_reason);
    }
    document_paragraph(
        section, TONE_NOTE,
        "The cache share is the part of the bytes read that never reached the storage.");
    EACH(reason, reasons)
        document_paragraph(section, TONE_NOTE, "It is unknown where %s.", *reason);
}

void performance_details(xmlNode *root, const struct record *record)
{
    if (!record->points.count || !record->points.items[0].components.count)
        return;
    xmlNode *section = document_section(root, "latency", "Latency");
    const bool is_paced =
        !record->workload.training.batch || !isnan(record->points.items[0].requested_ops_per_s);
    xmlNode *table = latency_table(section, ">Load", is_paced);
    EACH(point, record->points)
        add_latency_row(table, point,
                        &(struct op_figures){.ops_per_s = point->ops_per_s,
                                             point->latency_ms,
                                             point->from_schedule_ms},
                        is_paced);
    document_paragraph(
        section, TONE_NOTE, "In milliseconds, from an op's issue to its completion.%s",
        is_paced
            ? " The Sched. columns run from the time that it was due, and so show stalls in full."
            : "");
    table = latency_table(document_section(root, "op-kinds", "Latency by Op Kind"), ">Load|Op",
                          is_paced);
    EACH(point, record->points)
        EACH(op, point->ops)
            add_latency_row(table, point, op, is_paced);
    table = latency_table(document_section(root, "components", "Latency by Component"),
                          ">Load|Component", is_paced);
    EACH(point, record->points)
        EACH(component, point->components)
            add_latency_row(table, point, &component->all, is_paced);
    if (!isnan(record->points.items[record->points.count - 1].files_per_s))
        add_calls(document_section(root, "calls", "Open, Transfer and fsync"), record);
    add_cache_and_generator(document_section(root, "generator", "Cache and Generator"), record);
}
