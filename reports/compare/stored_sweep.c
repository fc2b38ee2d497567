#include "reports/compare/stored_sweep.h"

#include <libgen.h>

#include "config/base/json.h"
#include "config/limits.h"
#include "reports/compare/compare.h"
#include "reports/record/load.h"

char *stored_sweep_folder(const char *path)
{
    AUTO_FREE char *result = xasprintf("%s/" RECORD_FILE, path);
    if (access(result, F_OK) == 0)
        return NULL;
    AUTO_FREE char *inside = xasprintf("%s/" SWEEP_FILE, path);
    AUTO_FREE char *file = realpath(is_folder(path) ? inside : path, NULL);
    return file && text_ends_with(file, "/" SWEEP_FILE) ? xstrdup(dirname(file)) : NULL;
}

json_object *stored_sweep_read(const char *folder, struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/" SWEEP_FILE, folder);
    AUTO_JSON json_object *state = js_read(path, MAX_RESULT_BYTES, error);
    if (js_count(state, "format") == SWEEP_FORMAT && js_text_is(state, "kind", "sweep"))
        return json_object_get(state);
    if (state)
        refuse(error, "%s is not a sweep that this aiload reads", path);
    return NULL;
}

struct question stored_sweep_question(json_object *state)
{
    unsigned metric = METRIC_RESPONSE_TIME;
    parse_choice(js_text_or(state, "settings.metric", ""), CHOICES(compare_metric_names), &metric,
                 IGNORED);
    return (struct question){
        metric, fmax(0, js_number(state, "settings.until_percent")),
        js_flag(state, "settings.strict")
            ? fmax(1e-9, js_number(state, "settings.fail_if_worse_percent"))
            : 0,
        ANY(JS_EACH(variant, js_get(state, "variants")), js_get(variant, "io")),
        js_flag(state, "settings.search")};
}

void stored_sweep_descriptions(json_object *state, struct records *records)
{
    JS_EACH(variant, js_get(state, "variants")) {
        json_object *description = js_get(variant, "description");
        if (json_object_is_type(js_get(description, "points"), json_type_array))
            *APPEND(*records) = record_adopt(js_copy(description));
    }
}

/* The first repeat has each variant once, in order. Notes in each cell what took effect. */
static bool load_results(const char *folder, json_object *cells, struct records *records,
                         struct error *error)
{
    JS_EACH(first, cells) {
        JS_EACH(cell, js_count(first, "repeat") == 1 ? cells : NULL) {
            if (!js_text_is(cell, "label", js_text(first, "label")) ||
                !js_text_is(cell, "status", "done"))
                continue;
            AUTO_FREE char *path = xasprintf("%s/%s", folder, js_text_or(cell, "result", ""));
            struct record *record = record_load(path, NULL, error);
            if (!record)
                return false;
            *APPEND(*records) = record;
            js_set_text(cell, "options_in_effect",
                        record->host.mounts.count ? record->host.mounts.items[0].options : NULL);
        }
    }
    if (ANY(JS_EACH(cell, cells), js_text_is(cell, "status", "done")) && records->count)
        return true;
    return ALL(JS_EACH(cell, cells), js_text_is(cell, "status", "failed"))
               ? fail(error, "every cell failed, so there is nothing to compare")
               : refuse(error, "no cell of %s is done, so there is nothing to compare", folder);
}

bool stored_sweep_results(const char *folder, struct records *records, struct error *error)
{
    AUTO_JSON json_object *state = stored_sweep_read(folder, error);
    return state &&
           (stored_sweep_question(state).until_percent == 0 ||
            refuse(error,
                   "the slices of %s are paired only with each other; compare that sweep by itself",
                   folder)) &&
           load_results(folder, js_get(state, "cells"), records, error);
}

static bool came_out_the_same(json_object *comparison, size_t a, size_t b)
{
    return ALL(JS_EACH(difference, js_get(comparison, "differences")),
               json_object_equal(js_at(js_get(difference, "values"), a),
                                 js_at(js_get(difference, "values"), b)));
}

/* Of a variant that aiload did not build, the folder may be all that differs. */
static void warn_of_twins(json_object *comparison)
{
    json_object *variants = js_get(comparison, "variants");
    for (size_t b = 1; b < js_length(variants); b++)
        for (size_t a = 0; a < b; a++)
            if (came_out_the_same(comparison, a, b))
                js_append_textf(
                    js_get(comparison, "warnings"),
                    "%s and %s came out the same: the same geometry and options took effect.",
                    js_text(js_at(variants, a), "label"), js_text(js_at(variants, b), "label"));
}

static void warn_of_cells(json_object *comparison, json_object *cells)
{
    json_object *warnings = js_get(comparison, "warnings");
    const char *meant = js_text(js_at(cells, 0), "label");
    const char *reference = js_text(js_at(js_get(comparison, "variants"), 0), "label");
    const size_t pending = SUM(size_t, JS_EACH(cell, cells), js_text_is(cell, "status", "pending"));
    if (meant && !text_equal(meant, reference))
        js_append_textf(warnings, "%s has no result, so %s is the reference.", meant, reference);
    JS_EACH(cell, cells)
        if (js_text(cell, "error"))
            js_append_textf(warnings, "Cell %zu (%s) failed: %s", cell_index + 1,
                            js_text_or(cell, "label", ""), js_text(cell, "error"));
    if (pending)
        js_append_textf(warnings, "%zu of the %zu cells are still to run; --resume would run them.",
                        pending, js_length(cells));
}

/* A time limit chooses these two, and they matter to the answer. */
static void describe_method(json_object *comparison, json_object *state,
                            const struct question *question)
{
    const double bytes = js_number(state, "settings.dataset_per_job_bytes");
    const bool is_held_back =
        (question->io_varies || js_text_is(state, "settings.io", "direct")) &&
        text_is_one_of(js_text_or(state, "path_limit", ""), "unshared buffered") &&
        !js_text_is(state, "settings.engine", "posix");
    js_set_textf(comparison, "method", "The workload ran with %s I/O, on %s.%s",
                 question->io_varies ? "each variant's kind of"
                                     : js_text_or(state, "settings.io", "unknown"),
                 bytes > 0 ? label_of("%s a job", format_size(bytes).text).text
                           : "its full data set",
                 is_held_back ? " No variant shared a ring, since not all of them could." : "");
}

static bool builds_its_own(json_object *state)
{
    return js_length(js_get(state, "settings.devices")) || js_count(state, "settings.image_bytes");
}

/* `builds` has, for each variant, the numbers of the file systems that it ran on. */
static void describe_builds(json_object *comparison, json_object *state, struct string_lists builds)
{
    size_t fewest = SIZE_MAX;
    bool shared = true;
    EACH(own, builds) {
        js_set_count(js_at(js_get(comparison, "variants"), (size_t)(own - builds.items)), "builds",
                     own->count);
        fewest = MIN(fewest, own->count);
        shared = shared && ANY(EACH(build, *own), strings_contain(builds.items, *build));
    }
    if (!builds_its_own(state))
        js_set_text(comparison, "builds",
                    "The mounts were taken as they are, so each interval covers one build of a "
                    "file system, with its files where they happened to fall.");
    else if (shared)
        js_set_textf(comparison, "builds",
                     "The variants shared their file system and data set, so each interval covers "
                     "%s build%s of it.",
                     fewest == 1 ? "one" : label_of("%zu", fewest).text, plural(fewest));
    else if (fewest > 1)
        js_set_textf(comparison, "builds",
                     "Variants needed file systems of their own, and each interval covers %zu "
                     "builds of them.",
                     fewest);
    else
        js_set_text(comparison, "builds",
                    "Variants needed file systems of their own, and each interval covers one build "
                    "of them. Another build may place its files otherwise.");
}

static json_object *compare_cells(const char *folder, json_object *state,
                                  const struct question *question, struct error *error)
{
    json_object *cells = js_get(state, "cells");
    AUTO(records) records = {0};
    json_object *comparison = load_results(folder, cells, &records, error)
                                  ? compare_records(records, question, error)
                                  : NULL;
    if (!comparison)
        return NULL;
    AUTO(string_lists) builds = {0};
    JS_EACH(variant, js_get(comparison, "variants")) {
        struct strings *own = APPEND(builds);
        /* A cell without a number is from a sweep that built anew for each. */
        JS_EACH(cell, cells)
            if (js_text_is(cell, "label", js_text(variant, "label")) &&
                js_text_is(cell, "status", "done"))
                strings_add_once(own, js_get(cell, "build") || !builds_its_own(state)
                                          ? js_pack(js_get(cell, "build"))
                                          : label_of("cell %zu", cell_index).text);
    }
    describe_builds(comparison, state, builds);
    js_set_flag(comparison, "all_valid",
                ALL(EACH(record, records),
                    question->of_searches ? (*record)->score.load > 0 : record_all_valid(*record)));
    return comparison;
}

static json_object *compare_slices(const char *folder, json_object *state,
                                   const struct question *question, struct error *error)
{
    AUTO(records) variants = {0};
    AUTO(rounds) rounds = {0};
    stored_sweep_descriptions(state, &variants);
    if (!rounds_load(folder, js_length(js_get(state, "variants")), &rounds, &(uint64_t){0}, error))
        return NULL;
    if (!rounds.count || variants.count < 2 ||
        variants.count != js_length(js_get(state, "variants"))) {
        refuse(error,
               rounds.count ? "%s is a damaged sweep: it does not describe its variants"
                            : "%s has no whole round of slices, so there is nothing to compare",
               folder);
        return NULL;
    }
    json_object *comparison = compare_rounds(variants, rounds, question, error);
    if (!comparison)
        return NULL;
    AUTO(string_lists) builds = {0};
    while (builds.count < variants.count)
        *APPEND(builds) = (struct strings){0};
    const struct rounds judged = rounds_to_judge(rounds);
    EACH(round, judged)
        EACH(slice, round->slices)
            strings_add_once(&builds.items[slice->variant],
                             label_of("%" PRIu64, slice->build).text);
    describe_builds(comparison, state, builds);
    js_set_flag(
        comparison, "all_valid",
        !ANY(JS_EACH(variant, js_get(comparison, "variants")), js_flag(variant, "keeps_missing")));
    return comparison;
}

json_object *stored_sweep_compare(const char *folder, const enum compare_metric *metric,
                                  struct error *error)
{
    AUTO_JSON json_object *state = stored_sweep_read(folder, error);
    struct question question = stored_sweep_question(state);
    question.metric = metric ? *metric : question.metric;
    json_object *comparison = state ? (question.until_percent > 0 ? compare_slices : compare_cells)(
                                          folder, state, &question, error)
                                    : NULL;
    if (!comparison)
        return NULL;
    json_object *cells = js_get(state, "cells");
    JS_EACH(warning, js_get(state, "warnings"))
        js_append_textf(js_get(comparison, "warnings"), "%s", js_text_or(warning, "", ""));
    if (builds_its_own(state))
        warn_of_twins(comparison);
    warn_of_cells(comparison, cells);
    describe_method(comparison, state, &question);
    js_set_flag(comparison, "all_done",
                ALL(JS_EACH(cell, cells), js_text_is(cell, "status", "done")));
    js_set(comparison, "cells", js_copy(cells));
    return comparison;
}
