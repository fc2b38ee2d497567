#include "engine/sweep/state.h"

#include "config/base/json.h"
#include "config/settings.h"
#include "engine/io/clock.h"

void sweep_state_start(struct sweep *sweep)
{
    json_object *state = sweep->state = js_new_object();
    js_set_count(state, "format", SWEEP_FORMAT);
    js_set_text(state, "kind", "sweep");
    js_set_text(state, "status", "planned");
    js_set_text(state, "path_limit", path_limit_names[ANY_PATHS]);
    js_set(state, "settings", NULL); /* once they are fitted */
    AUTO_FREE char *sut_file = sweep->settings->sut ? realpath(sweep->settings->sut, NULL) : NULL;
    js_set_text(state, "sut_file", sut_file);
    AUTO_FREE char *escaped =
        sut_file && !text_stored_as(sut_file, sut_file) ? text_escape(sut_file) : NULL;
    if (escaped)
        js_set_text(state, "sut_file_exact_bytes", escaped);
    EACH(variant, sweep->matrix.variants) {
        json_object *entry = js_append(js_list(state, "variants"), js_new_object());
        js_set_text(entry, "label", variant->label);
        if (variant->texts[KEY_IO])
            js_set_text(entry, "io", io_mode_names[variant->io]);
        const struct variant *family = matrix_family_of(&sweep->matrix, variant);
        if (family != variant)
            js_set_text(entry, "shares_with", family->label);
    }
    json_object *cells = js_set(state, "cells", js_new_array());
    for (size_t i = 0; i < matrix_cells(&sweep->matrix); i++) {
        json_object *cell = js_append(cells, js_new_object());
        js_set_text(cell, "label", matrix_variant_of(&sweep->matrix, i)->label);
        js_set_count(cell, "repeat", i / sweep->matrix.variants.count + 1);
        js_set_text(cell, "status", "pending");
    }
}

bool sweep_state_save(const struct sweep *sweep, const char *status, struct error *error)
{
    js_set_text(sweep->state, "status", status);
    AUTO_FREE char *text = js_format(sweep->state);
    return file_replace(sweep->output.path, SWEEP_FILE, text, error);
}

size_t sweep_cells_left(const struct sweep *sweep)
{
    return SUM(size_t, JS_EACH(cell, js_get(sweep->state, "cells")),
               !js_text_is(cell, "status", "done"));
}

bool sweep_state_load(struct sweep *sweep, const char *folder, struct error *error)
{
    if (!result_folder_check_begun(folder, error))
        return false;
    sweep->state = stored_sweep_read(folder, error);
    sweep->may_lengthen = js_flag(sweep->state, "may_lengthen");
    JS_EACH(cell, js_get(sweep->state, "cells"))
        sweep->bed.build = MAX(sweep->bed.build, js_count(cell, "build"));
    return sweep->state && result_folder_reopen(&sweep->output, folder, error);
}

void sweep_state_describe(const struct sweep *sweep, const struct variant *variant,
                          const struct record *record)
{
    json_object *entry =
        js_at(js_get(sweep->state, "variants"), (size_t)(variant - sweep->matrix.variants.items));
    if (!js_get(entry, "description"))
        js_set(entry, "description", js_copy(record->tree));
}

void sweep_state_leave_out(const struct sweep *sweep, const struct variant *variant,
                           const char *reason)
{
    json_object *entry =
        js_at(js_get(sweep->state, "variants"), (size_t)(variant - sweep->matrix.variants.items));
    if (reason || js_get(entry, "error"))
        js_set_text(entry, "error", reason);
}

struct strings sweep_fingerprints(const struct sweep *sweep)
{
    struct strings fingerprints = {0};
    js_strings(js_get(sweep->state, "devices.fingerprints"), &fingerprints);
    strings_extend(&fingerprints, &sweep->chosen);
    return fingerprints;
}

struct cell sweep_cell(const struct sweep *sweep, const struct variant *variant, char *folder)
{
    struct cell cell = {*sweep->settings,
                        js_text(sweep->state, "workload.source"),
                        js_flag(sweep->state, "workload.built_in"),
                        .label = variant->label,
                        sweep->settings->results_dir,
                        .tuned = sweep->bed.tuned};
    cell.folder = folder;
    unsigned limit = PATHS_OF_FORMAT_1;
    parse_choice(js_text_or(sweep->state, "path_limit", ""), CHOICES(path_limit_names), &limit,
                 IGNORED);
    cell.path_limit = limit;
    cell.settings.bounds.time_limit_ns = sweep->search_ns;
    if (variant->texts[KEY_IO]) {
        cell.settings.run.io = variant->io;
        settings_pin(&cell.settings, SETTING(run.io));
    }
    if (sweep_takes_slices(sweep))
        cell.settings.run.monitor.script = NULL;
    return cell;
}

double sweep_seconds_left(const struct sweep *sweep)
{
    const uint64_t limit_ns = sweep->settings->bounds.time_limit_ns;
    return limit_ns ? seconds_of(limit_ns) - seconds_of(clock_now_ns() - sweep->started_ns)
                    : INFINITY;
}

void sweep_warn(const struct sweep *sweep, const char *code, const char *format, ...)
{
    FORMATTED(sentence, format);
    js_append(js_get(sweep->state, "warnings"), js_new_text(sentence));
    js_append(js_get(sweep->state, "warning_codes"), js_new_text(code));
}
