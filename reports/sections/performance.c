#include "reports/sections/sections.h"

#include "config/base/json.h"
#include "reports/sections/reasons.h"

void performance_cautions(xmlNode *section, const struct record *record)
{
    if (record->error)
        document_paragraph(section, TONE_WARNING, "This %s failed: %s",
                           record_kinds[record->kind].name, record->error);
    else if (record->status != RECORD_COMPLETE)
        document_paragraph(
            section, TONE_WARNING, "This %s %s. The report has only the points that it finished.",
            record_kinds[record->kind].name,
            record->status == RECORD_RUNNING ? "is still going or was killed" : "was interrupted");
    AUTO(strings) alike = {0};
    EACH(point, record->measured) {
        if (point->valid)
            continue;
        AUTO_FREE char *why = reasons_of(point);
        const bool is_last = point + 1 == record->measured.items + record->measured.count;
        AUTO_FREE char *next_why = is_last ? NULL : reasons_of(point + 1);
        strings_add(&alike, point_name(point).text);
        if (text_equal(why, next_why))
            continue;
        AUTO_FREE char *names = strings_join(&alike, ", ");
        AUTO_FREE char *places = record_places(record, names);
        document_paragraph(section, TONE_WARNING, "INVALID at %s. %s", places, why);
        strings_free(&alike);
    }
    for (size_t i = 0; i < record->warnings.sentences.count; i++)
        if (!advice_is_whole_warning(warning_code(&record->warnings, i)))
            document_paragraph(section, TONE_WARNING, "Warning: %s",
                               record->warnings.sentences.items[i]);
}

static void add_deviations(xmlNode *section, const struct record *record)
{
    document_paragraph(section, TONE_PLAIN, "Deviations from the rules for a formal result:");
    EACH(deviation, record->deviations)
        document_item(section, "%s", *deviation);
}

static void add_resumptions(xmlNode *section, const struct record *record)
{
    JS_EACH(resumed, js_get(record->tree, "resumed"))
        document_paragraph(
            section, TONE_PLAIN, "The run was resumed at %s, after %" PRIu64 " point%s.",
            js_text_or(resumed, "utc", "an unknown time"), js_count(resumed, "after_points"),
            plural(js_count(resumed, "after_points")));
}

void performance_summary(xmlNode *root, const struct record *record)
{
    xmlNode *section = document_section(root, "summary", "Measurements");
    EACH_KIND(kind, record->workload.has)
        if (kind->describe)
            kind->describe(section, &record->workload);
    sizing_describe(section, record);
    EACH_KIND(kind, record->workload.has)
        if (kind->draw)
            kind->draw(section, record);
    if (record->points.count && record->kind != KIND_SEARCH && !record->lead->is_a_task &&
        !record->lead->has_own_mix)
        curves_draw_load(section, record, record->points);
    EACH_KIND(kind, record->workload.has)
        if (kind->add_tables && record->points.count)
            kind->add_tables(section, record);
    performance_cautions(section, record);
    if (record_breaks_rules(record))
        add_deviations(section, record);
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
    xmlNode *row = point_row(table, point);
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
        xmlNode *row = point_row(table, point);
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
                                "CPU|>Idle lateness (ms)|>Threads");
    EACH(point, record->points) {
        xmlNode *row = point_row(table, point);
        document_percent_cell(row, point->cache_share);
        document_size_cell(row, point->dataset_bytes);
        document_size_cell(row, point->memory_bytes);
        document_number_cell(row, point->dataset_to_memory, 2);
        document_percent_cell(row, point->generator.cpu_share);
        document_number_cell(row, point->generator.idle_lateness_ms, 3);
        document_number_cell(row, point->generator.threads, 0);
        if (point->cache_share_reason)
            strings_add_once(&reasons, point->cache_share_reason);
    }
    document_paragraph(section, TONE_NOTE,
                       "The cache share is the part of the bytes read that came from the page "
                       "cache. The generator is aiload itself, "
                       "and idle lateness is how late it started ops that nothing else held up.");
    EACH(reason, reasons)
        document_paragraph(section, TONE_NOTE, "The cache share is not known, because %s.",
                           *reason);
}

static void add_steadiness(xmlNode *section, const struct record *record)
{
    xmlNode *table = document_table(section, ">Load|>Warm-up|Steady|>Range|>Slope");
    EACH(point, record->points) {
        xmlNode *row = point_row(table, point);
        document_text_cell(row, format_duration(point->warmup_seconds).text);
        if (steadiness_is_known(point->steady))
            document_text_cell(row, point->steady.reached ? "yes" : "no");
        else
            document_text_cell(row, "too short to tell");
        document_percent_cell(row, point->steady.range_percent / 100);
        document_percent_cell(row, point->steady.slope_percent / 100);
    }
    document_paragraph(
        section, TONE_NOTE,
        "This is SNIA's test of a steady state, on the mean latency in five equal parts of the "
        "measurement. "
        "The range is the highest less the lowest, and may be up to %d%% of their mean. "
        "The slope is the rise of a line fitted through them, and may be up to %d%% either way.",
        STEADY_RANGE_PERCENT, STEADY_SLOPE_PERCENT);
}

void performance_details(xmlNode *root, const struct record *record)
{
    if (!record->points.count || !record->points.items[0].components.count)
        return;
    xmlNode *section = document_section(root, "latency", "Latency");
    const bool is_paced = !isnan(record->points.items[0].requested_ops_per_s);
    xmlNode *table = latency_table(section, ">Load", is_paced);
    EACH(point, record->points)
        add_latency_row(table, point,
                        &(struct op_figures){.ops_per_s = point->ops_per_s,
                                             .latency_ms = point->latency_ms,
                                             .from_schedule_ms = point->from_schedule_ms},
                        is_paced);
    document_paragraph(section, TONE_NOTE,
                       "In milliseconds, from an op's issue to its completion.%s",
                       is_paced ? " The Sched. columns count from the time at which the op was "
                                  "due, so they include any wait behind earlier ops."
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
    if (!isnan(record->points.items[record->points.count - 1].files_per_s) &&
        !record_is_of_bucket(record))
        add_calls(document_section(root, "calls", "Open, Transfer and fsync"), record);
    add_cache_and_generator(document_section(root, "generator", "Cache and Generator"), record);
    if (!record->lead->is_a_task && !record->lead->has_own_mix)
        add_steadiness(document_section(root, "steadiness", "Steadiness"), record);
}
