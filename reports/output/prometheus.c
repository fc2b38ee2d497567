/* node_exporter refuses timestamps, and merges its files, so a metric's help is the same for every
 * kind of result. A series is labelled with what was measured and where. Only aiload_result_info
 * names the result, so that tomorrow's result continues today's series. */
#include "reports/output/prometheus.h"

#include "config/base/json.h"
#include "reports/measure/figure_specs.h"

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
    add_label(&labels, "imported_from", record->imported_from);
    add_label(&labels, "kind", record_kinds[record->kind].name);
    add_label(&labels, "workload", !record_has_score(record) ? NULL : record->workload.name);
    add_label(&labels, "label", record->label);
    EACH(tag, record->tags)
        add_tag(&labels, &tag_names, tag);
    return strings_join(&labels, ",");
}

static char *labels_of_info(const struct record *record)
{
    AUTO(strings) labels = {0};
    strings_add(&labels, "");
    add_label(&labels, "result", text_or(record->suffix, record->imported_from));
    add_label(&labels, "version", record->version);
    add_label(&labels, "status", record_statuses[record->status].name);
    add_label(&labels, "metric", record->workload.metric);
    add_label(&labels, "engine", record->engine);
    add_label(&labels, "io", record->io);
    add_label(&labels, "host", record->host.name);
    add_label(&labels, "kernel", record->host.kernel);
    if (record->host.mounts.count) {
        add_label(&labels, "file_system", record->host.mounts.items[0].type);
        add_label(&labels, "mount_options", record->host.mounts.items[0].options);
    }
    return strings_join(&labels, ",");
}

struct page {
    struct strings lines;
    char *labels; /* that every series has */
    struct label last_name;
};

/* A figure that was not measured has no series. */
static void add_sample(struct page *page, const char *name, const char *help, const char *labels,
                       double value)
{
    if (!isfinite(value))
        return;
    if (!text_equal(page->last_name.text, name))
        strings_addf(&page->lines, "# HELP aiload_%s %s\n# TYPE aiload_%s gauge\n", name, help,
                     name);
    page->last_name = label_of("%s", name);
    strings_addf(&page->lines, "aiload_%s{%s%s} %.12g\n", name, page->labels, labels, value);
}

static double finished_s(const struct record *record)
{
    struct tm utc = {0};
    if (!strptime(text_or(record->finished_utc, ""), "%Y-%m-%dT%H:%M:%SZ", &utc))
        return NAN;
    return (double)timegm(&utc);
}

static void add_result(struct page *page, const struct record *record)
{
    const struct score *score = &record->score;
    AUTO_FREE char *system = labels_of_info(record);
    add_sample(page, "result_info", "What an aiload emulation ran on. It is not a SPEC result.",
               system, 1);
    add_sample(page, "complete", "1 if it ended by itself.", "", record->status == RECORD_COMPLETE);
    add_sample(page, "finished_timestamp_seconds", "When it ended.", "", finished_s(record));
    add_sample(page, "warnings", "The warnings in its report.", "",
               (double)record->warnings.sentences.count);
    if (!record_has_score(record)) {
        add_sample(page, "ceiling_jobs", "The AI_Jobs that a baseline's bandwidth allows.", "",
                   record->ceiling.ai_jobs);
        return;
    }
    add_sample(page, "score", "The highest valid load, or 0.", "", (double)score->load);
    if (score->load)
        add_sample(page, "score_at_least", "1 if the storage may carry more than the score.", "",
                   score->at_least);
    add_sample(page, "overall_response_time_seconds",
               "The mean latency over the valid points, weighted by their rates.", "",
               score->overall_response_time_ms * 1e-3);
    add_sample(page, "conforming", "1 if the run conforms to the rehearsal rules.", "",
               !record->deviations.count);
}

/* From the stored point, since only that tells a count which is not known from one of 0. */
static double value_of(json_object *point, const struct figure_spec *spec)
{
    if (json_object_is_type(js_get(point, spec->key), json_type_boolean))
        return js_flag(point, spec->key);
    return js_number(point, spec->key) * (spec->scale > 0 ? spec->scale : 1);
}

static void add_gauge(struct page *page, const struct record *record,
                      const struct figure_spec *spec)
{
    JS_EACH(stored, js_get(record->tree, record_kinds[record->kind].list)) {
        const struct point *point = &record->measured.items[stored_index];
        AUTO(strings) labels = {0};
        add_label(&labels, point->test.name ? ",test" : ",load", point_name(point).text);
        add_label(&labels, ",statistic", spec->statistic);
        AUTO_FREE char *list = strings_join(&labels, "");
        add_sample(page, label_of("point_%s", spec->gauge).text, spec->help, list,
                   value_of(stored, spec));
    }
}

char *prometheus_text(const struct record *record)
{
    AUTO_FREE char *labels = labels_of_every_series(record);
    struct page page = {.labels = labels};
    add_result(&page, record);
    EACH_IN_ARRAY(spec, figure_specs)
        if (spec->gauge)
            add_gauge(&page, record, spec);
    AUTO(strings) lines = page.lines;
    return strings_join(&lines, "");
}
