#include "reports/sections/sizing.h"

#include "reports/measure/score.h"
#include "reports/measure/verdict.h"
#include "reports/record/record.h"
#include "reports/sections/curves.h"

#define SLOWED_RATIO 2
#define SLOWED_LEAST_MS 0.05
#define SLOWED_LEAST_SHARE 0.05
#define SLOWED_LEAST_OPS 20

/* The read bandwidth that keeps one H100 busy, derived from MLPerf Storage's workload files. */
static const struct {
    const char *model;
    double bytes_per_s;
} accelerators[] = {{"3D U-Net", 3177e6}, {"CosmoFlow", 808e6}, {"ResNet-50", 205e6}};

static const struct {
    const char *key;
    const char *meaning;
    bool at_least;
} stops[] = {
    {"storage", "the storage: it could not sustain a higher load", false},
    {"errors", "failed ops or wrong data, not speed", false},
    {"max-latency", "your bound on mean latency", false},
    {"max-p99", "your bound on 99th-percentile latency", false},
    {"generator", "the generator: the storage can do at least this", true},
    {"capacity", "capacity: the storage can do at least this", true},
    {"max-load", "the cap on the load: the storage can do at least this", true},
    {"time-limit", "the time limit: the storage can do at least this", true},
    {"io-limit", "a cgroup's I/O limit: the storage can do at least this", true},
    {"paused", "a pause of the process: the storage can do at least this", true},
    {"unclear", "perhaps the storage: the evidence is mixed", false},
};

static size_t stop_index(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(stops); i++)
        if (text_equal(stops[i].key, key))
            return i;
    return 0;
}

static int compare_loads(const void *a, const void *b)
{
    const double difference =
        js_number(*(json_object *const *)a, "load") - js_number(*(json_object *const *)b, "load");
    return (difference > 0) - (difference < 0);
}

static json_object *attempts_by_load(json_object *record)
{
    json_object *attempts = js_new_array();
    JS_EACH(probe, js_get(record, "probes"))
        js_append(attempts, json_object_get(probe));
    json_object_array_sort(attempts, compare_loads);
    return attempts;
}

static const char *what_stopped_it(json_object *record, json_object *probes, uint64_t load)
{
    JS_EACH(point, js_get(record, "points"))
        if (!js_flag(point, "valid"))
            return verdict_why_invalid(point);
    if (js_flag(record, "search.out_of_time"))
        return "time-limit";
    JS_EACH(probe, probes)
        if (!js_flag(probe, "valid") && js_count(probe, "load") > load)
            return verdict_why_invalid(probe);
    return js_text(record, "search.capped_by");
}

/* The kind whose mean first doubles against its best at lower loads; of several, the worst. */
static json_object *first_to_slow(json_object *probes)
{
    AUTO_STRINGS struct strings kinds = {0};
    js_keys(js_get(js_at(probes, 0), "ops"), &kinds);
    AUTO_FREE double *best_ms = xcalloc(kinds.count, sizeof *best_ms);
    /* A cached stat doubles by noise alone, so the rise must matter beside where the search ended
     * up. */
    const double least_ms =
        fmax(SLOWED_LEAST_MS, SLOWED_LEAST_SHARE * js_number(js_last(probes), "latency_ms.mean"));
    json_object *slowed = NULL;
    JS_EACH(probe, probes) {
        for (size_t k = 0; k < kinds.count; k++) {
            json_object *kind = js_get(js_get(probe, "ops"), kinds.items[k]);
            const double ms = js_count(kind, "count") >= SLOWED_LEAST_OPS
                                  ? js_number(kind, "latency_ms.mean")
                                  : NAN;
            if (best_ms[k] > 0 && ms >= fmax(SLOWED_RATIO * best_ms[k], best_ms[k] + least_ms) &&
                !(ms / best_ms[k] <= js_number(slowed, "ratio"))) {
                slowed = slowed ? slowed : js_new_object();
                js_set_text(slowed, "op", kinds.items[k]);
                js_set_count(slowed, "load", js_count(probe, "load"));
                js_set_number(slowed, "ratio", ms / best_ms[k]);
            }
            best_ms[k] = best_ms[k] > 0 ? fmin(best_ms[k], ms) : ms;
        }
        if (slowed)
            return slowed;
    }
    return NULL;
}

static void set_consequences(json_object *sizing, json_object *record, json_object *point)
{
    const double load = js_number(point, "load");
    js_set_number(sizing, "bytes_per_s", js_number(point, "bytes_per_s"));
    js_set_number(sizing, "latency_ms", js_number(point, "latency_ms.mean"));
    js_set_number(sizing, "p99_ms", js_number(point, "latency_ms.p99"));
    js_set_whole(sizing, "capacity_bytes",
                 load * js_number(record, "workload.full_dataset_bytes_per_job"));
    js_set_whole(sizing, "bytes_written_per_day",
                 load * js_number(record, "workload.write_bytes_per_s_per_job") * 86400);
    json_object *equivalents = js_set(sizing, "h100_bandwidth_equivalents", js_new_object());
    for (size_t i = 0; i < COUNT_OF(accelerators); i++)
        js_set_number(equivalents, accelerators[i].model,
                      js_number(point, "read_bytes_per_s") / accelerators[i].bytes_per_s);
    js_set_text(sizing, "ladder_command", js_text(record, "search.ladder_command"));
}

void sizing_derive(json_object *record)
{
    json_object *points = js_get(record, "points");
    json_object_array_sort(points, compare_loads); /* a search confirms downwards */
    json_object *score =
        js_set(record, "score", score_of_ladder(points, js_text(record, "status")));
    js_set(record, "sizing", NULL);
    if (score && score_any_failed(js_get(record, "probes")))
        js_set_flag(score, "at_least", false);
    if (!js_text_is(record, "status", "complete"))
        return;
    AUTO_JSON json_object *probes = attempts_by_load(record);
    size_t stop = stop_index(what_stopped_it(record, probes, js_count(score, "load")));
    if (stops[stop].at_least && (score_any_failed(probes) || score_any_failed(points)))
        stop = stop_index("errors");
    json_object *sizing = js_set(record, "sizing", js_new_object());
    js_set(sizing, "load", js_copy(js_get(score, "load")));
    js_set_text(sizing, "stopped_by", stops[stop].key);
    js_set_flag(sizing, "at_least", stops[stop].at_least);
    js_set(sizing, "slowed_first", first_to_slow(probes));
    if (!score)
        return;
    js_set_text(score, "stopped_by", stops[stop].key);
    js_set_flag(score, "at_least", stops[stop].at_least);
    set_consequences(sizing, record, js_at(points, 0));
}

static void describe_consequences(xmlNode *section, json_object *sizing)
{
    AUTO_STRINGS struct strings equivalents = {0};
    for (size_t i = 0; i < COUNT_OF(accelerators); i++)
        strings_addf(&equivalents, "%.1f on %s",
                     js_number(js_get(sizing, "h100_bandwidth_equivalents"), accelerators[i].model),
                     accelerators[i].model);
    AUTO_FREE char *list = strings_join(&equivalents, ", ");
    document_field(section, "Throughput", "%.1f MB/s (10^6 bytes; the table counts in KiB)",
                   js_number(sizing, "bytes_per_s") / 1e6);
    document_field(section, "Latency", "%.3f ms mean, %.3f ms at p99",
                   js_number(sizing, "latency_ms"), js_number(sizing, "p99_ms"));
    document_field(section, "Capacity needed", "%s, with the data set at full size",
                   format_size(js_number(sizing, "capacity_bytes")).text);
    document_field(section, "Written a day", "%s",
                   format_size(js_number(sizing, "bytes_written_per_day")).text);
    document_field(section, "H100 accelerators", "%s (a bandwidth equivalent only)", list);
}

void sizing_describe(xmlNode *section, json_object *record)
{
    json_object *sizing = js_get(record, "sizing");
    if (!sizing)
        return;
    const uint64_t load = js_count(sizing, "load");
    document_field(
        section, "Stopped by", "%s",
        load ? stops[stop_index(js_text(sizing, "stopped_by"))].meaning
             : label_of("%s, at one job already", js_text_or(sizing, "stopped_by", "?")).text);
    if (js_get(sizing, "slowed_first"))
        document_field(section, "Slowed first", "%s, %.1f times its best by %.0f %s",
                       js_text_or(sizing, "slowed_first.op", "?"),
                       js_number(sizing, "slowed_first.ratio"),
                       js_number(sizing, "slowed_first.load"), record_metric(record));
    else
        document_field(section, "Slowed first", "no op kind's latency doubled");
    if (load)
        describe_consequences(section, sizing);
    document_field(
        section, "Method",
        "%zu probe%s of up to %s + %s (warm-up + window), confirming for %s + %s; %s a job; %s I/O",
        js_length(js_get(record, "probes")), plural(js_length(js_get(record, "probes"))),
        format_duration(js_number(record, "search.probe_warmup_s")).text,
        format_duration(js_number(record, "search.probe_runtime_s")).text,
        format_duration(js_number(record, "settings.warmup_s")).text,
        format_duration(js_number(record, "settings.runtime_s")).text,
        format_size(js_number(record, "workload.dataset_bytes_per_job")).text,
        js_text_or(record, "io", "unknown"));
    if (js_text(sizing, "ladder_command")) {
        document_paragraph(
            section, TONE_PLAIN,
            load < 10 ? "To rehearse a ladder up to that load (a conforming one needs ten loads):"
                      : "To rehearse ten even steps that end at or below that load (a higher "
                        "--num-runs goes further):");
        document_code(section, js_text(sizing, "ladder_command"));
    }
}

void sizing_describe_probes(xmlNode *root, json_object *record)
{
    if (js_length(js_get(record, "probes")) == 0)
        return;
    xmlNode *section = document_section(root, "probes", "Probes");
    AUTO_JSON json_object *by_load = attempts_by_load(record);
    curves_draw_load(section, record, by_load);
    xmlNode *table =
        document_table(section, ">Load|>Seconds|>Ops/s|>Requested|>Mean (ms)|>p99 (ms)|Verdict");
    JS_EACH(probe, js_get(record, "probes")) {
        xmlNode *row = document_row(table, js_flag(probe, "valid") ? TONE_PLAIN : TONE_WARNING);
        document_number_cell(row, probe, "load", 0);
        document_number_cell(row, probe, "seconds", 1);
        document_number_cell(row, probe, "ops_per_s", 0);
        document_number_cell(row, probe, "requested_ops_per_s", 0);
        document_number_cell(row, probe, "latency_ms.mean", 3);
        document_number_cell(row, probe, "latency_ms.p99", 3);
        document_cell(row, "%s%s", js_flag(probe, "valid") ? "passed" : "failed: ",
                      js_flag(probe, "valid") ? "" : verdict_why_invalid(probe));
    }
    document_paragraph(
        section, TONE_NOTE,
        "Probes are short, in the order tried, and enter neither the score nor the response time.");
}
