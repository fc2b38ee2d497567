#include "reports/record/record.h"

#include <inttypes.h>

#include "config/limits.h"
#include "config/version.h"
#include "reports/measure/score.h"
#include "reports/record/conformance.h"
#include "reports/record/warnings.h"
#include "reports/sections/baseline.h"
#include "reports/sections/sizing.h"

static bool is_baseline(json_object *record)
{
    return js_text_is(record, "kind", "baseline");
}

json_object *record_new(const char *kind)
{
    /* Set early, so that the keys that people look for come first in the file. */
    static const char *const leading_keys[] = {
        "status",       "engine",   "io",       "score",    "conforming",
        "deviations",   "warnings", "suffix",   "label",    "started_utc",
        "finished_utc", "error",    "settings", "workload", "host"};
    json_object *record = js_new_object();
    js_set_count(record, "format", RECORD_FORMAT);
    js_set_text(record, "kind", kind);
    js_set_text(record, "program", "aiload");
    js_set_text(record, "version", AILOAD_VERSION);
    js_set_text(record, "notice", EMULATION_NOTICE);
    for (size_t i = 0; i < COUNT_OF(leading_keys); i++)
        js_set(record, leading_keys[i], NULL);
    js_set(record, "cautions", js_new_array());
    js_set(record, is_baseline(record) ? "tests" : "points", js_new_array());
    if (text_equal(kind, "search"))
        js_set(record, "probes", js_new_array());
    if (is_baseline(record)) {
        json_object_object_del(record, "score");
        json_object_object_del(record, "conforming");
        json_object_object_del(record, "deviations");
    }
    return record;
}

static void update_conformance(json_object *record)
{
    AUTO_JSON json_object *rules = conformance_judge(record);
    json_object *deviations = js_set(record, "deviations", js_new_array());
    JS_EACH(rule, rules)
        if (!js_flag(rule, "met"))
            js_append(deviations, js_copy(js_get(rule, "deviation")));
    js_set_flag(record, "conforming", js_length(deviations) == 0);
}

void record_update(json_object *record, const char *status)
{
    js_set_text(record, "status", status);
    js_set(record, "warnings", warnings_of(record));
    if (is_baseline(record)) {
        baseline_derive(record);
        return;
    }
    if (js_text_is(record, "kind", "search"))
        sizing_derive(record);
    else
        js_set(record, "score", score_of_ladder(js_get(record, "points"), status));
    update_conformance(record);
}

void record_caution(json_object *record, const char *format, ...)
{
    AUTO_FREE char *sentence = NULL;
    FORMAT_ARGUMENTS(sentence, format);
    AUTO_STRINGS struct strings cautions = {0};
    js_strings(js_get(record, "cautions"), &cautions);
    strings_add_once(&cautions, sentence);
    js_set(record, "cautions", js_new_strings(&cautions));
}

bool record_follows_ladder(json_object *record)
{
    JS_EACH(point, js_get(record, "points"))
        if (js_count(point, "load") !=
            js_count(js_at(js_get(record, "settings.loads"), point_index), ""))
            return false;
    return true;
}

/* A point that was taken out may have been an invalid one, so no score can rest on those above it.
 */
static bool check_no_gap(json_object *record, struct error *error)
{
    json_object *loads = js_get(record, "settings.loads");
    json_object *points = js_get(record, "points");
    size_t matched = 0;
    uint64_t missing = 0;
    JS_EACH(load, loads) {
        if (matched < js_length(points) &&
            js_count(js_at(points, matched), "load") == js_count(load, ""))
            matched++;
        else if (matched < js_length(points) && !missing)
            missing = js_count(load, "");
    }
    return !missing || matched < js_length(points) ||
           refuse(error, "it lacks the point at load %" PRIu64 " of its ladder", missing);
}

static bool check_points(json_object *record, struct error *error)
{
    json_object *points = record_measured(record);
    if (!json_object_is_type(points, json_type_array))
        return refuse(error, "it has no list of %s", is_baseline(record) ? "tests" : "points");
    if (js_length(points) > MAX_POINTS)
        return refuse(error, "it has %zu points, above the limit of %d", js_length(points),
                      MAX_POINTS);
    uint64_t previous = 0;
    JS_EACH(point, points) {
        if (!json_object_is_type(js_get(point, "valid"), json_type_boolean) ||
            !(js_number(point, "ops_per_s") >= 0))
            return refuse(error, "point %zu lacks 'valid' or 'ops_per_s'", point_index + 1);
        if (!is_baseline(record) && js_count(point, "load") <= previous)
            return refuse(error, "the load of point %zu is missing or does not rise",
                          point_index + 1);
        previous = js_count(point, "load");
    }
    return true;
}

static bool check_shape(json_object *record, const char *name, struct error *error)
{
    static const char *const kinds[] = {"run", "search", "baseline", "import", NULL};
    static const char *const statuses[] = {"running", "interrupted", "failed", "complete", NULL};
    const uint64_t format = js_count(record, "format");
    unsigned index = 0;
    if (format > RECORD_FORMAT)
        return refuse(error,
                      "%s has result format %" PRIu64
                      ", newer than this aiload reads (%d); use a newer aiload",
                      name, format, RECORD_FORMAT);
    if (format == 0 || !parse_choice(js_text_or(record, "kind", ""), kinds, &index, error))
        return refuse(error, "%s is not an aiload result: it lacks a result's 'format' and 'kind'",
                      name);
    if (!parse_choice(js_text_or(record, "status", ""), statuses, &index, error) ||
        !check_points(record, error) || !check_no_gap(record, error))
        return fail_at(error, "%s is a damaged result", name);
    return true;
}

json_object *record_parse(const struct bytes *content, const char *name, struct error *error)
{
    AUTO_JSON json_object *record = js_parse(content, name, error);
    if (!record || !check_shape(record, name, error))
        return NULL;
    /* The points are the evidence. What was derived from them may be stale, or an old mistake. */
    AUTO_FREE char *status = xstrdup(js_text(record, "status"));
    record_update(record, status);
    return json_object_get(record);
}

json_object *record_load(const char *path, struct error *error)
{
    AUTO_FREE char *file = is_folder(path) ? xasprintf("%s/" RECORD_FILE, path) : xstrdup(path);
    struct bytes content;
    if (!file_read(file, MAX_RESULT_BYTES, &content, error))
        return NULL;
    json_object *record = record_parse(&content, file, error);
    free(content.data);
    return record;
}

json_object *record_measured(json_object *record)
{
    return js_get(record, is_baseline(record) ? "tests" : "points");
}

struct label record_point_name(json_object *point)
{
    return js_text(point, "name") ? label_of("%s", js_text(point, "name"))
                                  : label_of("%" PRIu64, js_count(point, "load"));
}

struct label record_point_unit(json_object *record)
{
    return is_baseline(record) ? label_of("%s", "") : label_of(" %s", record_metric(record));
}

const char *record_metric(json_object *record)
{
    return js_text_or(record, "workload.metric", "Jobs");
}
