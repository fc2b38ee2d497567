#include "engine/sweep/ranking.h"

#include "config/base/json.h"
#include "reports/compare/compare.h"
#include "reports/compare/report.h"
#include "reports/record/load.h"

/* In the order of the variants, so that the first is the reference. */
static bool load_results(const struct sweep *sweep, struct records *records, struct error *error)
{
    for (size_t v = 0; v < sweep->matrix.count; v++) {
        JS_EACH(cell, js_get(sweep->state, "cells")) {
            if (matrix_variant_of(&sweep->matrix, cell_index) != &sweep->matrix.variants[v] ||
                !js_text_is(cell, "status", "done"))
                continue;
            AUTO_FREE char *path =
                xasprintf("%s/%s", sweep->store.folder, js_text_or(cell, "result", ""));
            struct record *record = record_load(path, NULL, error);
            if (!record)
                return false;
            *APPEND(*records) = record;
            js_set_text(cell, "options_in_effect",
                        record->host.mounts.count ? record->host.mounts.items[0].options : NULL);
        }
    }
    return records->count || fail(error, "every cell failed, so there is nothing to compare");
}

static bool came_out_the_same(json_object *comparison, size_t a, size_t b)
{
    return ALL(JS_EACH(difference, js_get(comparison, "differences")),
               json_object_equal(js_at(js_get(difference, "values"), a),
                                 js_at(js_get(difference, "values"), b)));
}

static void add_warnings(const struct sweep *sweep, json_object *comparison)
{
    json_object *warnings = js_get(comparison, "warnings");
    json_object *variants = js_get(comparison, "variants");
    JS_EACH(warning, js_get(sweep->state, "warnings"))
        js_append(warnings, js_copy(warning));
    for (size_t b = 1; !sweep->settings->dirs.count && b < js_length(variants); b++)
        for (size_t a = 0; a < b; a++)
            if (came_out_the_same(comparison, a, b))
                js_append_textf(
                    warnings,
                    "%s and %s came out the same: the same geometry and options took effect.",
                    js_text(js_at(variants, a), "label"), js_text(js_at(variants, b), "label"));
    if (!js_text_is(js_at(variants, 0), "label", sweep->matrix.variants[0].label))
        js_append_textf(warnings, "%s has no result, so %s is the reference.",
                        sweep->matrix.variants[0].label, js_text(js_at(variants, 0), "label"));
    bool all_done = true;
    JS_EACH(cell, js_get(sweep->state, "cells")) {
        all_done = all_done && js_text_is(cell, "status", "done");
        if (js_text(cell, "error"))
            js_append_textf(warnings, "Cell %zu (%s) failed: %s", cell_index + 1,
                            js_text_or(cell, "label", ""), js_text(cell, "error"));
    }
    js_set_flag(comparison, "all_done", all_done);
}

json_object *sweep_rank(const struct sweep *sweep, struct error *error)
{
    static const struct {
        const char *name;
        enum report_format format;
    } files[] = {{"comparison.json", FORMAT_JSON},
                 {"comparison.txt", FORMAT_TEXT},
                 {"comparison.html", FORMAT_HTML},
                 {"comparison.csv", FORMAT_CSV}};
    AUTO(records) records = {0};
    AUTO_JSON json_object *comparison =
        load_results(sweep, &records, error)
            ? compare_records(records, sweep->settings->metric, error)
            : NULL;
    if (!comparison)
        return NULL;
    const bool all_valid = ALL(EACH(record, records), record_all_valid(*record));
    add_warnings(sweep, comparison);
    js_set_flag(comparison, "all_valid", all_valid);
    js_set(comparison, "cells", js_copy(js_get(sweep->state, "cells")));
    EACH_IN_ARRAY(file, files) {
        AUTO_FREE char *text = compare_render(comparison, file->format);
        if (!file_replace(sweep->store.folder, file->name, text, error))
            return NULL;
    }
    return json_object_get(comparison);
}
