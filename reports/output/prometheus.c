/* node_exporter refuses timestamps, and merges its files, so a metric's help is the same for every
 * kind of result. A series is labelled with what was measured and where. Only aiload_result_info
 * names the result, so that tomorrow's result continues today's series. */
#include "reports/output/prometheus.h"

#include "config/base/json.h"

/* A gauge of the value at `path`, times `scale`. Rows of one name differ in their `labels`. */
struct gauge {
    const char *name, *help, *path;
    double scale;
    const char *labels;
};

#define GAUGE(name, path, scale, help)                                                             \
    {                                                                                              \
        "aiload_" name, help, path, scale, ""                                                      \
    }
#define LATENCY(statistic)                                                                         \
    {                                                                                              \
        "aiload_point_latency_seconds", "From an op's issue to its completion.",                   \
            "latency_ms." statistic, 1e-3, ",statistic=\"" statistic "\""                          \
    }

static const struct gauge result_gauges[] = {
    GAUGE("score_at_least", "score.at_least", 1, "1 if the storage may carry more than the score."),
    GAUGE("overall_response_time_seconds", "score.overall_response_time_ms", 1e-3,
          "The mean latency over the valid points, weighted by their rates."),
    GAUGE("conforming", "conforming", 1, "1 if the run conforms to the rehearsal rules."),
    GAUGE("ceiling_jobs", "ceiling.ai_jobs", 1, "The AI_Jobs that a baseline's bandwidth allows.")};

static const struct gauge point_gauges[] = {
    GAUGE("point_valid", "valid", 1, "1 if the point met every rule."),
    GAUGE("point_ops_per_second", "ops_per_s", 1, "Ops that completed."),
    GAUGE("point_requested_ops_per_second", "requested_ops_per_s", 1, "Ops that were asked for."),
    GAUGE("point_throughput_bytes_per_second", "bytes_per_s", 1, "Bytes read and written."),
    GAUGE("point_read_bytes_per_second", "read_bytes_per_s", 1, "Bytes read."),
    GAUGE("point_write_bytes_per_second", "write_bytes_per_s", 1, "Bytes written."),
    LATENCY("mean"),
    LATENCY("p50"),
    LATENCY("p99"),
    LATENCY("p999"),
    LATENCY("max"),
    GAUGE("point_errors", "errors", 1, "Ops that failed."),
    GAUGE("point_cache_ratio", "cache_share", 1, "The part of the bytes read that a cache served."),
    GAUGE("point_utilisation_ratio", "training.utilisation", 0.01,
          "The part of the time that the accelerators computed."),
    GAUGE("point_samples_per_second", "training.samples_per_s", 1, "Samples that were trained on."),
    GAUGE("point_checkpoint_seconds", "checkpoint.seconds", 1, "The mean stall of a checkpoint."),
    GAUGE("point_restore_seconds", "checkpoint.restore_seconds", 1, "Reading a checkpoint back."),
    GAUGE("point_goodput_ratio", "checkpoint.goodput", 0.01, "The utilisation, with checkpoints.")};

static void add_label(struct strings *labels, const char *name, const char *value)
{
    if (!value)
        return;
    AUTO_FREE char *escaped = xcalloc(2 * strlen(value) + 1, 1);
    for (char *end = escaped; *value; value++) {
        if (strchr("\\\"\n", *value))
            *end++ = '\\';
        *end++ = (char)(*value == '\n' ? 'n' : *value);
    }
    AUTO_FREE char *printable = text_printable(escaped);
    strings_addf(labels, "%s=\"%s\"", name, printable);
}

/* A label's name has only small letters, digits and _, so two keys can come to the same. */
static void add_tag(struct strings *labels, struct strings *names, const struct tag *tag)
{
    AUTO_FREE char *plain = xasprintf("tag_%.80s", tag->key);
    for (char *at = plain; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) ? tolower((unsigned char)*at) : '_');
    struct label name = label_of("%s", plain);
    for (unsigned number = 2; strings_contain(names, name.text); number++)
        name = label_of("%s_%u", plain, number);
    strings_add(names, name.text);
    add_label(labels, name.text, tag->value);
}

static void add_paths(struct strings *paths, struct mounts mounts)
{
    EACH(mount, mounts)
        if (mount->path)
            strings_add_once(paths, mount->path);
}

/* The folders that were measured, on all clients; NULL if the result names none. */
static char *measured_folders(const struct record *record)
{
    AUTO(strings) paths = {0};
    add_paths(&paths, record->host.mounts);
    EACH(client, record->clients)
        add_paths(&paths, client->host.mounts);
    if (!paths.count)
        return NULL;
    return strings_join(&paths, ",");
}

static char *labels_of_every_series(const struct record *record)
{
    AUTO(strings) labels = {0};
    AUTO(strings) tag_names = {0};
    AUTO_FREE char *folders = measured_folders(record);
    add_label(&labels, "mount", folders);
    /* An import has no mount to tell it from another import. */
    add_label(&labels, "imported_from", js_text(record->tree, "imported_from"));
    add_label(&labels, "kind", record_kinds[record->kind].name);
    add_label(&labels, "workload", record->kind == KIND_BASELINE ? NULL : record->workload.name);
    add_label(&labels, "label", record->label);
    EACH(tag, record->tags)
        add_tag(&labels, &tag_names, tag);
    return strings_join(&labels, ",");
}

static char *labels_of_info(const struct record *record)
{
    static const char *const paths[][2] = {{"version", "version"},
                                           {"status", "status"},
                                           {"metric", "workload.metric"},
                                           {"engine", "engine"},
                                           {"io", "io"},
                                           {"host", "host.name"},
                                           {"kernel", "host.kernel.release"}};
    AUTO(strings) labels = {0};
    strings_add(&labels, "");
    add_label(&labels, "result", text_or(record->suffix, js_text(record->tree, "imported_from")));
    EACH_IN_ARRAY(path, paths)
        add_label(&labels, (*path)[0], js_text(record->tree, (*path)[1]));
    if (record->host.mounts.count) {
        add_label(&labels, "file_system", record->host.mounts.items[0].type);
        add_label(&labels, "mount_options", record->host.mounts.items[0].options);
    }
    return strings_join(&labels, ",");
}

struct page {
    struct strings lines;
    char *labels; /* that every series has */
    const char *last_name;
};

/* A figure that was not measured has no series. */
static void add_sample(struct page *page, const struct gauge *gauge, const char *labels,
                       double value)
{
    if (!isfinite(value))
        return;
    if (!text_equal(page->last_name, gauge->name))
        strings_addf(&page->lines, "# HELP %s %s\n# TYPE %s gauge\n", gauge->name, gauge->help,
                     gauge->name);
    page->last_name = gauge->name;
    strings_addf(&page->lines, "%s{%s%s%s} %.12g\n", gauge->name, page->labels, labels,
                 gauge->labels, value);
}

static double value_of(json_object *object, const struct gauge *gauge)
{
    return json_object_is_type(js_get(object, gauge->path), json_type_boolean)
               ? js_flag(object, gauge->path)
               : gauge->scale * js_number(object, gauge->path);
}

static double finished_s(const struct record *record)
{
    struct tm utc = {0};
    return strptime(js_text_or(record->tree, "finished_utc", ""), "%Y-%m-%dT%H:%M:%SZ", &utc)
               ? (double)timegm(&utc)
               : NAN;
}

static void add_result(struct page *page, const struct record *record)
{
#define ADD(name, help, labels, value)                                                             \
    add_sample(page, &(struct gauge)GAUGE(name, "", 1, help), labels, value)
    AUTO_FREE char *system = labels_of_info(record);
    ADD("result_info", "What an aiload emulation ran on. It is not a SPEC result.", system, 1);
    ADD("complete", "1 if it ended by itself.", "", record->status == RECORD_COMPLETE);
    ADD("finished_timestamp_seconds", "When it ended.", "", finished_s(record));
    ADD("warnings", "The warnings in its report.", "", (double)record->warnings.sentences.count);
    ADD("score", "The highest valid load, or 0.", "",
        record_kinds[record->kind].has_score ? (double)record->score.load : NAN);
#undef ADD
    EACH_IN_ARRAY(gauge, result_gauges)
        add_sample(page, gauge, "", value_of(record->tree, gauge));
}

static void add_points(struct page *page, const struct record *record)
{
    json_object *points = js_get(record->tree, record_kinds[record->kind].list);
    AUTO(strings) places = {0};
    EACH(point, record->measured) {
        AUTO(strings) label = {0};
        add_label(&label, point->test.name ? ",test" : ",load", point_name(point).text);
        strings_add(&places, label.items[0]);
    }
    EACH_IN_ARRAY(gauge, point_gauges)
        for (size_t i = 0; i < places.count; i++)
            add_sample(page, gauge, places.items[i], value_of(js_at(points, i), gauge));
}

char *prometheus_text(const struct record *record)
{
    AUTO_FREE char *labels = labels_of_every_series(record);
    struct page page = {.labels = labels};
    add_result(&page, record);
    add_points(&page, record);
    AUTO(strings) lines = page.lines;
    return strings_join(&lines, "");
}
