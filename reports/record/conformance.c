#include "reports/record/conformance.h"

#include "config/base/units.h"
#include "reports/measure/score.h"

#define LEAST_POINTS 10
#define WINDOW_S 300
#define LEAST_WARMUP_S 300

/* Each returns the deviation, or NULL if the rule is met. */

static char *check_complete(json_object *record)
{
    if (js_text_is(record, "kind", "import"))
        return xstrdup("the figures were imported, not measured by aiload");
    if (!js_text_is(record, "kind", "run"))
        return xasprintf("this is a %s, not a run of a ladder", js_text_or(record, "kind", "?"));
    if (js_text_is(record, "status", "complete"))
        return score_lacks_points(record)
                   ? xstrdup("the result lacks the last points of its ladder")
                   : NULL;
    return xasprintf("the run is not complete (%s)", js_text_or(record, "status", "?"));
}

static char *check_point_count(json_object *record)
{
    const size_t valid = score_valid_prefix(js_get(record, "points"));
    return valid >= LEAST_POINTS ? NULL
                                 : xasprintf("%zu valid point%s up to the score, not %d or more",
                                             valid, plural(valid), LEAST_POINTS);
}

static char *check_spacing(json_object *record)
{
    json_object *points = js_get(record, "points");
    const uint64_t step = js_count(js_at(points, 0), "load");
    for (size_t i = 1; i < score_valid_prefix(points); i++)
        if (js_count(js_at(points, i), "load") != step * (i + 1))
            return xstrdup("the loads are not evenly spaced with the first equal to the step");
    return NULL;
}

static char *check_window(json_object *record)
{
    const double seconds = js_number(record, "settings.runtime_s");
    if (isnan(seconds))
        return xstrdup("the measuring time is unknown");
    return seconds == WINDOW_S ? NULL : xasprintf("%g s of measuring, not %d s", seconds, WINDOW_S);
}

static char *check_warmup(json_object *record)
{
    const double seconds = js_number(record, "settings.warmup_s");
    if (isnan(seconds))
        return xstrdup("the warm-up is unknown");
    return seconds >= LEAST_WARMUP_S
               ? NULL
               : xasprintf("%g s of warm-up, not %d s or more", seconds, LEAST_WARMUP_S);
}

static char *check_dataset(json_object *record)
{
    const double used = js_number(record, "workload.dataset_bytes_per_job");
    const double full = js_number(record, "workload.full_dataset_bytes_per_job");
    if (isnan(used) || isnan(full))
        return xstrdup("the data set's size is unknown");
    return used == full ? NULL
                        : xasprintf("a data set of %s a job, not the full %s",
                                    format_size(used).text, format_size(full).text);
}

static char *check_io(json_object *record)
{
    if (!js_text(record, "io"))
        return xstrdup("the I/O mode is unknown");
    return js_text_is(record, "io", "buffered") ? NULL : xstrdup("direct I/O, not buffered");
}

static char *check_workload(json_object *record)
{
    return js_flag(record, "workload.built_in") ? NULL
                                                : xstrdup("the workload is not the built-in one");
}

static const struct {
    const char *name;
    const char *requirement;
    char *(*check)(json_object *record);
} rules[] = {
    {"complete", "A complete run", check_complete},
    {"points", "At least 10 valid points", check_point_count},
    {"spacing", "Even steps, the first load equal to the step", check_spacing},
    {"runtime", "300 s of measuring", check_window},
    {"warmup", "At least 300 s of warm-up", check_warmup},
    {"dataset", "The full data set", check_dataset},
    {"io", "Buffered I/O", check_io},
    {"workload", "The built-in workload", check_workload},
};

json_object *conformance_judge(json_object *record)
{
    json_object *judged = js_new_array();
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        AUTO_FREE char *deviation = rules[i].check(record);
        json_object *rule = js_append(judged, js_new_object());
        js_set_text(rule, "rule", rules[i].name);
        js_set_text(rule, "requirement", rules[i].requirement);
        js_set_flag(rule, "met", !deviation);
        js_set_text(rule, "deviation", deviation);
    }
    return judged;
}
