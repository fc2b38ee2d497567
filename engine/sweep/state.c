#include "engine/sweep/state.h"

#include "config/base/json.h"
#include "config/limits.h"
#include "config/stored_settings.h"

void sweep_state_start(struct sweep *sweep)
{
    json_object *state = sweep->state = js_new_object();
    js_set_count(state, "format", SWEEP_FORMAT);
    js_set_text(state, "kind", "sweep");
    js_set_text(state, "status", "planned");
    js_set(state, "settings", settings_to_json(sweep->settings));
    AUTO_FREE char *sut_file = sweep->settings->sut ? realpath(sweep->settings->sut, NULL) : NULL;
    js_set_text(state, "sut_file", sut_file);
    AUTO_FREE char *escaped =
        sut_file && !text_stored_as(sut_file, sut_file) ? text_escape(sut_file) : NULL;
    if (escaped)
        js_set_text(state, "sut_file_exact_bytes", escaped);
    json_object *cells = js_set(state, "cells", js_new_array());
    for (size_t i = 0; i < matrix_cells(&sweep->matrix); i++) {
        json_object *cell = js_append(cells, js_new_object());
        js_set_text(cell, "label", matrix_variant_of(&sweep->matrix, i)->label);
        js_set_count(cell, "repeat", i / sweep->matrix.count + 1);
        js_set_text(cell, "status", "pending");
    }
}

bool sweep_state_save(const struct sweep *sweep, const char *status, struct error *error)
{
    js_set_text(sweep->state, "status", status);
    AUTO_FREE char *text = js_format(sweep->state);
    return file_replace(sweep->store.folder, SWEEP_FILE, text, error);
}

size_t sweep_cells_left(const struct sweep *sweep)
{
    return SUM(size_t, JS_EACH(cell, js_get(sweep->state, "cells")),
               !js_text_is(cell, "status", "done"));
}

bool sweep_state_load(struct sweep *sweep, struct error *error)
{
    const char *folder = sweep->settings->resume;
    AUTO_FREE char *path = xasprintf("%s/" SWEEP_FILE, folder);
    sweep->state = store_check_begun(folder, error) ? js_read(path, MAX_RESULT_BYTES, error) : NULL;
    if (!sweep->state)
        return false;
    if (js_count(sweep->state, "format") != SWEEP_FORMAT ||
        !js_text_is(sweep->state, "kind", "sweep"))
        return refuse(error, "%s is not a sweep that this aiload reads", path);
    return store_reopen(&sweep->store, folder, error);
}
