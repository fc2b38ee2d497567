#include "reports/sections/performance.h"

#include <inttypes.h>

#include "reports/measure/rules.h"
#include "reports/measure/verdict.h"
#include "reports/record/record.h"
#include "reports/sections/curves.h"
#include "reports/sections/sizing.h"

static enum tone tone_of(json_object *point)
{
    return js_flag(point, "valid") ? TONE_PLAIN : TONE_WARNING;
}

struct label performance_score_text(json_object *record)
{
    if (!js_get(record, "score"))
        return label_of("none");
    return label_of("%s%" PRIu64 " %s", js_flag(record, "score.at_least") ? "at least " : "",
                    js_count(record, "score.load"), record_metric(record));
}

static void add_headlines(xmlNode *section, json_object *record)
{
    const double response_ms = js_number(record, "score.overall_response_time_ms");
    document_headline(section, "Score", "%s", performance_score_text(record).text);
    if (isnan(response_ms))
        document_headline(section, "Overall Response Time", "none");
    else
        document_headline(section, "Overall Response Time", "%.*f msec", response_ms < 0.1 ? 3 : 2,
                          response_ms);
}

static void add_points_table(xmlNode *section, json_object *record)
{
    const char *metric = record_metric(record);
    xmlNode *table = document_table(section, "");
    document_column(table, true, "Business Metric (%s)", metric);
    document_column(table, true, "Average Latency (msec)");
    document_column(table, true, "%s Ops/Sec", metric);
    document_column(table, true, "%s MB/Sec", metric);
    bool all_valid = true;
    JS_EACH(point, js_get(record, "points"))
        all_valid = all_valid && js_flag(point, "valid");
    if (!all_valid)
        document_column(table, false, "Valid");
    JS_EACH(point, js_get(record, "points")) {
        xmlNode *row = document_row(table, tone_of(point));
        document_number_cell(row, point, "load", 0);
        document_number_cell(row, point, "latency_ms.mean", 3);
        document_number_cell(row, point, "ops_per_s", js_number(point, "ops_per_s") < 100 ? 1 : 0);
        document_number_cell(row, point, "disclosure_mb_per_s", 1);
        if (!all_valid)
            document_cell(row, js_flag(point, "valid") ? "yes" : "INVALID");
    }
    document_paragraph(section, TONE_NOTE,
                       "MB/Sec is KiB/s divided by 1000, as in published tables.");
}

char *performance_why_invalid(json_object *point)
{
    AUTO_STRINGS struct strings sentences = {0};
    JS_EACH(rule, js_get(point, "failed_rules")) {
        AUTO_FREE char *reason = rules_describe(rule);
        strings_addf(&sentences, "Rule %s.", reason);
    }
    AUTO_FREE char *limit = verdict_describe(point);
    if (limit)
        strings_add(&sentences, limit);
    return strings_join(&sentences, " ");
}

void performance_cautions(xmlNode *section, json_object *record)
{
    if (js_text(record, "error"))
        document_paragraph(section, TONE_WARNING, "This %s failed: %s",
                           js_text_or(record, "kind", "run"), js_text(record, "error"));
    else if (!js_text_is(record, "status", "complete"))
        document_paragraph(section, TONE_WARNING,
                           "This %s %s; these are the points that it finished.",
                           js_text_or(record, "kind", "run"),
                           js_text_is(record, "status", "running") ? "is still going or was killed"
                                                                   : "was interrupted");
    JS_EACH(point, record_measured(record)) {
        AUTO_FREE char *why = performance_why_invalid(point);
        if (!js_flag(point, "valid"))
            document_paragraph(section, TONE_WARNING, "INVALID at %s%s. %s",
                               record_point_name(point).text, record_point_unit(record).text, why);
    }
    JS_EACH(warning, js_get(record, "warnings"))
        document_paragraph(section, TONE_WARNING, "Warning: %s", js_text_or(warning, "", ""));
}

static void add_conformance(xmlNode *section, json_object *record)
{
    document_paragraph(section, TONE_PLAIN,
                       js_flag(record, "conforming") ? "The run conforms to the rehearsal rules."
                                                     : "Deviations from the rehearsal rules:");
    JS_EACH(deviation, js_get(record, "deviations"))
        document_item(section, "%s", js_text_or(deviation, "", ""));
    JS_EACH(resumed, js_get(record, "resumed"))
        document_paragraph(
            section, TONE_PLAIN, "The run was resumed at %s, after %" PRIu64 " point%s.",
            js_text_or(resumed, "utc", "an unknown time"), js_count(resumed, "after_points"),
            plural(js_count(resumed, "after_points")));
}

void performance_summary(xmlNode *root, json_object *record)
{
    xmlNode *section = document_section(root, "summary", NULL);
    add_headlines(section, record);
    document_paragraph(section, TONE_NOTE, "%s", js_text_or(record, "notice", EMULATION_NOTICE));
    const bool is_search = js_text_is(record, "kind", "search");
    sizing_describe(section, record);
    if (js_length(js_get(record, "points")) && !is_search)
        curves_draw_load(section, record, js_get(record, "points"));
    if (js_length(js_get(record, "points")))
        add_points_table(section, record);
    performance_cautions(section, record);
    if (js_text_is(record, "kind", "run"))
        add_conformance(section, record);
    sizing_describe_probes(root, record);
}

static void add_latency_row(xmlNode *table, json_object *point, const char *name,
                            json_object *figures)
{
    static const char *const paths[] = {"latency_ms.mean",       "latency_ms.p50",
                                        "latency_ms.p99",        "latency_ms.p999",
                                        "latency_ms.max",        "from_schedule_ms.mean",
                                        "from_schedule_ms.p50",  "from_schedule_ms.p99",
                                        "from_schedule_ms.p999", "from_schedule_ms.max"};
    xmlNode *row = document_row(table, tone_of(point));
    document_number_cell(row, point, "load", 0);
    if (name)
        document_cell(row, "%s", name);
    document_number_cell(row, figures, "ops_per_s", 1);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        document_number_cell(row, figures, paths[i], 3);
}

#define LATENCY_COLUMNS                                                                            \
    ">Ops/s|>Mean|>p50|>p99|>p99.9|>Max|>Sched. mean|>Sched. p50|>Sched. p99|>Sched. "             \
    "p99.9|>Sched. max"

static void add_breakdown(xmlNode *section, json_object *record, const char *key,
                          const char *columns)
{
    xmlNode *table = document_table(section, columns);
    JS_EACH(point, js_get(record, "points")) {
        AUTO_STRINGS struct strings names = {0};
        js_keys(js_get(point, key), &names);
        for (size_t i = 0; i < names.count; i++)
            add_latency_row(table, point, names.items[i],
                            js_get(js_get(point, key), names.items[i]));
    }
}

static void add_cache_and_generator(xmlNode *section, json_object *record)
{
    AUTO_STRINGS struct strings reasons = {0};
    xmlNode *table =
        document_table(section, ">Load|>Cache share|>Data set|>Memory|>Data set/memory|>Generator "
                                "CPU|>Idle lateness (ms)|>Threads|Drift");
    JS_EACH(point, js_get(record, "points")) {
        xmlNode *row = document_row(table, tone_of(point));
        document_number_cell(row, point, "load", 0);
        document_cell(row, "%s", format_percent(js_number(point, "cache_share")).text);
        document_cell(row, "%s", format_size(js_number(point, "dataset_bytes")).text);
        document_cell(row, "%s", format_size(js_number(point, "memory_bytes")).text);
        document_number_cell(row, point, "dataset_to_memory", 2);
        document_cell(row, "%s", format_percent(js_number(point, "generator.cpu_share")).text);
        document_number_cell(row, point, "generator.idle_lateness_ms", 3);
        document_number_cell(row, point, "generator.threads", 0);
        document_cell(row, js_text(point, "drift") ? "yes" : "none seen");
        if (js_text(point, "cache_share_reason"))
            strings_add_once(&reasons, js_text(point, "cache_share_reason"));
    }
    document_paragraph(
        section, TONE_NOTE,
        "The cache share is the part of the bytes read that never reached the storage.");
    for (size_t i = 0; i < reasons.count; i++)
        document_paragraph(section, TONE_NOTE, "It is unknown where %s.", reasons.items[i]);
}

void performance_details(xmlNode *root, json_object *record)
{
    if (!js_get(js_at(js_get(record, "points"), 0), "components"))
        return;
    xmlNode *section = document_section(root, "latency", "Latency");
    xmlNode *table = document_table(section, ">Load|" LATENCY_COLUMNS);
    JS_EACH(point, js_get(record, "points"))
        add_latency_row(table, point, NULL, point);
    document_paragraph(section, TONE_NOTE,
                       "In milliseconds, from an op's issue to its completion. The Sched. columns "
                       "run from the time that it was due, and so show stalls in full.");
    add_breakdown(document_section(root, "op-kinds", "Latency by Op Kind"), record, "ops",
                  ">Load|Op|" LATENCY_COLUMNS);
    add_breakdown(document_section(root, "components", "Latency by Component"), record,
                  "components", ">Load|Component|" LATENCY_COLUMNS);
    add_cache_and_generator(document_section(root, "generator", "Cache and Generator"), record);
}
