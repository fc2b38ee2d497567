#include "reports/record/loader.h"

#include "config/base/file_kind.h"
#include "config/base/json.h"
#include "config/limits.h"
#include "reports/record/derive.h"
#include "reports/system/sut.h"

/* A point that was taken out may have been an invalid one, so no score can rest on those above it.
 */
static bool check_no_gap(const struct record *record, struct error *error)
{
    size_t matched = 0;
    uint64_t missing = 0;
    EACH(load, record->settings.loads) {
        if (matched < record->points.count && record->points.items[matched].load == *load)
            matched++;
        else if (matched < record->points.count && !missing)
            missing = *load;
    }
    if (missing && matched == record->points.count)
        return refuse(error, "gap-in-ladder",
                      "its load point at load %" PRIu64
                      " is missing, so the higher points cannot be scored",
                      missing);
    return true;
}

/* On the tree, since loading would take a missing figure for one that was not measured. */
static bool check_points(json_object *tree, enum record_kind kind, struct error *error)
{
    const char *list = record_kinds[kind].list;
    json_object *points = js_get(tree, list);
    if (!json_object_is_type(points, json_type_array))
        return refuse(error, "damaged-result", "it has no list of %s", list);
    if (js_length(points) > MAX_POINTS)
        return refuse(error, "too-large", "it has %zu points, above the limit of %d",
                      js_length(points), MAX_POINTS);
    uint64_t previous = 0;
    JS_EACH(point, points) {
        if (!json_object_is_type(js_get(point, "valid"), json_type_boolean) ||
            !(js_number(point, "ops_per_s") >= 0))
            return refuse(error, "damaged-result", "point %zu lacks 'valid' or 'ops_per_s'",
                          point_index + 1);
        if (record_kinds[kind].has_score && js_count(point, "load") <= previous)
            return refuse(error, "loads-must-rise",
                          "the load of point %zu is missing or does not rise", point_index + 1);
        previous = js_count(point, "load");
    }
    return true;
}

static bool check_shape(json_object *tree, const char *name, struct error *error)
{
    const uint64_t format = js_count(tree, "format");
    unsigned kind = 0;
    unsigned status = 0;
    if (format > RECORD_FORMAT)
        return refuse(error, "newer-format",
                      "%s has result format %" PRIu64
                      ", newer than this aiload reads (%d); use a newer aiload",
                      name, format, RECORD_FORMAT);
    if (format == 0 ||
        !parse_choice(js_text_or(tree, "kind", ""), CHOICES(record_kinds), &kind, error))
        return refuse(error, "not-a-result",
                      "%s is not an aiload result: it lacks a result's 'format' and 'kind'; give a "
                      "result's folder, such as results/NAME",
                      name);
    if (!parse_choice(js_text_or(tree, "status", ""), CHOICES(record_statuses), &status, error) ||
        !check_points(tree, kind, error))
        return fail_at(error, "%s is a damaged result", name);
    return true;
}

struct record *record_parse(const struct bytes *content, const char *name, struct error *error)
{
    AUTO_JSON json_object *tree = js_parse(content, name, error);
    if (!tree || !check_shape(tree, name, error))
        return NULL;
    struct record *record = record_adopt(json_object_get(tree));
    if (!check_no_gap(record, error)) {
        error_prefix(error, "%s is a damaged result", name);
        record_release(&record);
        return NULL;
    }

    /* The points are the evidence. What was derived from them may be stale, or an old mistake. */
    record_update(record, record->status);
    return record;
}

struct record *record_load(const char *path, const char *sut_path, struct error *error)
{
    AUTO_FREE char *file = is_folder(path) ? xasprintf("%s/" RECORD_FILE, path) : xstrdup(path);
    AUTO(bytes) content = {0};
    struct record *record = file_read(file, MAX_RESULT_BYTES, &content, error)
                                ? record_parse(&content, file, error)
                                : NULL;
    if (!record) {
        file_kind_explain(path, AS_RESULT, error);
        return NULL;
    }
    record->path = xstrdup(path);
    if (!sut_path)
        return record;
    if (!js_set(record->tree, "sut", sut_load(sut_path, error))) {
        record_release(&record);
        return NULL;
    }
    record_update(record, record->status); /* for the warnings of contradictions */
    return record;
}
