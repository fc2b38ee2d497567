#include "engine/sweep/state.h"

#include "config/base/json.h"
#include "config/stored_settings.h"
#include "engine/io/clock.h"
#include "workloads/load_kind.h"

static const char *const status_names[] = {"planned",     "running", "complete", "out of time",
                                           "interrupted", "failed",  NULL};

/* Which keys are stored. */
enum trait { HAS_ENDED = 1, OF_SLICES = 2, ON_DEVICES = 4, CHOOSES_LOAD = 8 };

static uint32_t cell_traits(const void *value)
{
    const struct sweep_cell *cell = value;
    return cell->result || cell->error ? HAS_ENDED : 0;
}

static uint32_t state_traits(const void *value)
{
    const struct sweep_state *state = value;
    return (state->status > SWEEP_RUNNING ? HAS_ENDED : 0U) |
           (state->cells.count ? 0U : OF_SLICES) | (state->load_choice.cap ? CHOOSES_LOAD : 0U) |
           (state->devices.fingerprints.count ? ON_DEVICES : 0U);
}

static const struct field_table stored_cell_fields = {
    .size = sizeof(struct sweep_cell),
    .fields = (const struct field[]){FIELDS(sweep_cell, label, repeat),
                                     CHOICE(sweep_cell, status, cell_status_names),
                                     FIELD(sweep_cell, result, .only = HAS_ENDED),
                                     FIELD(sweep_cell, error, .only = HAS_ENDED),
                                     FIELD(sweep_cell, build, .optional = true),
                                     {0}},
    .traits = cell_traits};
static DEFINE_FIELDS(variant_state, FIELD(variant_state, label),
                     FIELD(variant_state, io, .optional = true),
                     FIELD(variant_state, shares_with, .optional = true),
                     FIELD(variant_state, error, .optional = true),
                     MAP(variant_state, choices, tag),
                     NESTED(variant_state, to_use, settings_to_use));
static DEFINE_FIELDS(sweep_workload, FIELDS(sweep_workload, source, built_in));
static DEFINE_FIELDS(sweep_devices, FIELDS(sweep_devices, fingerprints, lasting));
static DEFINE_FIELDS(build_commands,
                     {"", offsetof(struct build_commands, lines), .type = FIELD_TEXTS});
static DEFINE_FIELDS(tunable_change, FIELDS(tunable_change, variant, name, device, from, to));
DEFINE_FIELDS(dry_run, ROW(dry_run, commands, FIELD_MAP, &build_commands_fields, .optional = true),
              FIELD(dry_run, teardown_commands, .optional = true),
              LIST(dry_run, changes, tunable_change), FIELD(dry_run, expected_seconds));
static DEFINE_FIELDS_BY_TRAITS(
    sweep_state, state_traits, CHOICE(sweep_state, status, status_names),
    FIELD(sweep_state, error, .only = HAS_ENDED), CHOICE(sweep_state, path_limit, path_limit_names),
    FIELD(sweep_state, sut_file), FIELD(sweep_state, sut_file_exact_bytes, .optional = true),
    LIST(sweep_state, variants, variant_state, .optional = true),
    LIST(sweep_state, cells, stored_cell), INLINE(sweep_state, warnings, warning_list),
    FIELD(sweep_state, may_lengthen, .only = OF_SLICES),
    NESTED(sweep_state, load_choice, load_choice, .only = CHOOSES_LOAD),
    FIELD(sweep_state, task_needs_size, .optional = true),
    NESTED(sweep_state, workload, sweep_workload),
    NESTED(sweep_state, devices, sweep_devices, .only = ON_DEVICES),
    LIST(sweep_state, mounts, mount, .optional = true), INLINE(sweep_state, dry_run, dry_run));

void sweep_state_start(struct sweep *sweep)
{
    struct sweep_state *state = &sweep->state;
    const struct matrix *matrix = &sweep->matrix;
    sweep->tree = js_new_object();
    js_set_count(sweep->tree, "format", SWEEP_FORMAT);
    js_set_text(sweep->tree, "kind", "sweep");
    if (sweep->settings->sut)
        state->sut_file = realpath(sweep->settings->sut, NULL);
    if (state->sut_file && !text_stored_as(state->sut_file, state->sut_file))
        state->sut_file_exact_bytes = text_escape(state->sut_file);
    EACH(variant, matrix->variants) {
        struct variant_state *entry = APPEND(state->variants);
        entry->label = xstrdup(variant->label);
        if (variant->texts[KEY_IO])
            entry->io = xstrdup(io_mode_names[variant->io]);
        if (variant->family != variant)
            entry->shares_with = xstrdup(variant->family->label);
    }
    for (size_t i = 0; i < matrix->cells; i++)
        *APPEND(state->cells) =
            (struct sweep_cell){.label = xstrdup(matrix_variant_of(matrix, i)->label),
                                .repeat = i / matrix->variants.count + 1};
}

bool sweep_state_load(struct sweep *sweep, const char *folder, struct error *error)
{
    if (!result_folder_check_begun(folder, error))
        return false;
    sweep->tree = stored_sweep_read(folder, error);
    if (!sweep->tree)
        return false;
    fields_load(&sweep_state_fields, sweep->tree, &sweep->state);
    if (!js_text_is(sweep->tree, "path_limit", path_limit_names[sweep->state.path_limit]))
        sweep->state.path_limit = PATHS_OF_FORMAT_1;
    EACH(cell, sweep->state.cells)
        sweep->mount.build = MAX(sweep->mount.build, cell->build);
    return result_folder_reopen(&sweep->output, folder, error);
}

bool sweep_state_resume_settings(struct sweep *sweep, const struct settings *given,
                                 struct error *error)
{
    const struct sweep_state *state = &sweep->state;
    struct settings *settings = sweep->settings;
    json_object *stored = js_get(sweep->tree, "settings");
    /* The devices may have other names by now. Their fingerprints are checked later. */
    if (given->sweep.devices.count == js_length(js_get(stored, "devices")))
        js_set(stored, "devices", js_new_strings(&given->sweep.devices));
    if (!settings_resume(settings, given, stored, state->workload.source != NULL, error))
        return false;
    if (!settings->sut && state->sut_file) {
        settings->sut = state->sut_file_exact_bytes ? text_unescape(state->sut_file_exact_bytes)
                                                    : xstrdup(state->sut_file);
        settings_pin(settings, SETTING(sut));
    }
    if (settings->sweep.until_percent > 0 && !js_get(stored, "until_percent"))
        return refuse(error, "resume-differs",
                      "the sweep began without --until, so --until cannot be added now; leave it "
                      "out, or start a new sweep");
    if (settings->run.loads.count != js_length(js_get(stored, "loads")))
        return refuse(error, "resume-differs",
                      "a resumed sweep keeps its stored loads, so that its runs stay comparable; "
                      "leave out --load, --incr-load and --num-runs");
    return true;
}

void sweep_state_describe(const struct sweep *sweep, size_t variant, const struct record *record)
{
    json_object *entry = js_at(js_get(sweep->tree, "variants"), variant);
    if (!js_get(entry, "description"))
        js_set(entry, "description", js_copy(record->tree));
}

char *sweep_state_format(const struct sweep *sweep)
{
    AUTO_JSON json_object *state = fields_store(&sweep_state_fields, &sweep->state);
    JS_EACH(entry, js_get(sweep->tree, "variants")) {
        json_object *description = js_get(entry, "description");
        if (description)
            js_set(js_at(js_get(state, "variants"), entry_index), "description",
                   json_object_get(description));
    }
    JS_EACH_KEY(key, value, state)
        js_set(sweep->tree, key, json_object_get(value));
    /* What the cells use is stored, so that those after a --resume are like them. */
    struct settings settings = *sweep->settings;
    settings.run = sweep->run;
    js_set(sweep->tree, "settings", settings_to_json(&settings));
    return js_format(sweep->tree);
}

bool sweep_state_save(const struct sweep *sweep, struct error *error)
{
    AUTO_FREE char *text = sweep_state_format(sweep);
    return file_replace(sweep->output.path, SWEEP_FILE, text, error);
}

void sweep_free(struct sweep *sweep)
{
    close_indirect(&sweep->image.fd);
    matrix_free(&sweep->matrix);
    strings_free(&sweep->chosen);
    strings_free(&sweep->notices);
    if (sweep->settings)
        settings_free(sweep->settings);
    free(sweep->settings);
    result_folder_close(&sweep->output);
    fields_free(&sweep_state_fields, &sweep->state);
    json_object_put(sweep->tree);
}

size_t sweep_cells_left(const struct sweep *sweep)
{
    size_t left = 0;
    EACH(cell, sweep->state.cells)
        left += cell->status != CELL_DONE;
    return left;
}

double sweep_seconds_left(const struct sweep *sweep)
{
    const uint64_t limit_ns = sweep->settings->bounds.time_limit_ns;
    if (!limit_ns)
        return INFINITY;
    return seconds_of(limit_ns) - seconds_of(clock_now_ns() - sweep->started_ns);
}

double sweep_time_limit_s(const struct sweep *sweep)
{
    return seconds_of(sweep->settings->bounds.time_limit_ns);
}

void sweep_set_load(struct sweep *sweep, uint32_t load)
{
    sweep->settings->run.loads.items[0] = load;
    settings_pin(sweep->settings, SETTING(run.loads));
    sweep->run.loads = sweep->settings->run.loads;
}

void sweep_fit_slices(struct sweep *sweep, const struct workload *workload)
{
    struct run_options *run = &sweep->settings->run;
    const struct window_bounds bounds =
        workload_window_at(workload, run->loads.items[0], run->warmup_ns);
    const uint64_t least_ns = divide_up(bounds.min_ns, MIN_SERIES * NS_PER_S) * NS_PER_S;
    run->runtime_ns = MIN(MAX(run->runtime_ns, least_ns), MAX(bounds.max_ns, NS_PER_S));
    sweep->run.runtime_ns = run->runtime_ns;
}

void sweep_set_max_space(struct sweep *sweep, uint64_t bytes)
{
    sweep->settings->bounds.max_space_bytes = bytes;
    settings_pin(sweep->settings, SETTING(bounds.max_space_bytes));
}
