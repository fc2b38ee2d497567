#include "config/stored_settings.h"

#include "config/base/json.h"
#include "config/limits.h"

/* JSON holds only text, and a path need not be. This key has such settings again, escaped. */
#define EXACT_KEY "exact_bytes"

json_object *setting_to_json(const struct settings *settings, const struct setting *setting)
{
    const void *field = settings_value(settings, setting);
    switch (setting->type) {
    case VALUE_FLAG:
        return json_object_new_boolean(*(const bool *)field);
    case VALUE_COUNT:
    case VALUE_SIZE:
    case VALUE_TIME: {
        const uint64_t value = *(const uint64_t *)field;
        if (value < setting->min)
            return NULL;
        if (setting->takes_auto && value == TIME_AUTO)
            return js_new_text("auto");
        return setting->type == VALUE_TIME ? js_new_number(seconds_of(value))
                                           : json_object_new_uint64(value);
    }
    case VALUE_DECIMAL:
        return settings_given(settings, setting) ? js_new_number(*(const double *)field) : NULL;
    case VALUE_CHOICE:
        return js_new_text(setting->choices[*(const unsigned *)field]);
    case VALUE_TEXT:
        return js_new_text(*(char *const *)field);
    case VALUE_LIST:
        return js_new_strings(field);
    case VALUE_LOADS:
        break;
    }
    json_object *loads = js_new_array();
    EACH(load, settings->run.loads)
        js_append(loads, json_object_new_uint64(*load));
    return loads;
}

static bool is_stored(const struct settings *settings, const struct setting *setting)
{
    return setting->stored_as && (setting->commands & settings->command);
}

/* NULL unless one of the setting's values is not text. */
static json_object *exact_bytes_of(const struct settings *settings, const struct setting *setting)
{
    void *field = settings_value(settings, setting);
    struct strings values = {0};
    if (setting->type == VALUE_LIST)
        values = *(struct strings *)field;
    else if (setting->type == VALUE_TEXT && *(char **)field)
        values = (struct strings){field, 1};
    AUTO(strings) escaped = {0};
    bool is_text = true;
    EACH(value, values) {
        strings_take(&escaped, text_escape(*value));
        is_text &= text_stored_as(*value, *value);
    }
    return is_text ? NULL : js_new_strings(&escaped);
}

json_object *settings_to_json(const struct settings *settings)
{
    json_object *object = js_new_object();
    json_object *exact = NULL;
    EACH_SETTING(setting) {
        if (!is_stored(settings, setting))
            continue;
        js_set(object, setting->stored_as, setting_to_json(settings, setting));
        json_object *bytes = exact_bytes_of(settings, setting);
        if (bytes && !exact)
            exact = js_set(object, EXACT_KEY, js_new_object());
        if (bytes)
            js_set(exact, setting->stored_as, bytes);
    }
    return object;
}

void settings_list(const struct settings *settings, struct strings *lines)
{
    EACH_SETTING(setting) {
        AUTO_JSON json_object *value = setting_to_json(settings, setting);
        if (is_stored(settings, setting))
            strings_addf(lines, "%s=%s", setting->stored_as, js_pack(value));
    }
}

static bool assign_stored(struct settings *settings, const struct setting *setting,
                          json_object *stored, struct error *error)
{
    json_object *value = js_get(stored, setting->stored_as);
    json_object *exact = js_get(js_get(stored, EXACT_KEY), setting->stored_as);
    AUTO(strings) texts = {0};
    if (exact || setting->type == VALUE_LIST)
        js_strings(exact ? exact : value, &texts);
    else if (js_length(value))
        strings_take(&texts, js_join(value, " "));
    else if (value)
        strings_add(&texts, json_object_get_string(value));
    EACH(item, texts) {
        AUTO_FREE char *text = exact ? text_unescape(*item) : xstrdup(*item);
        if (!settings_assign(settings, setting, text, FROM_OPTION, error))
            return fail_at(error, "the stored setting '%s'", setting->stored_as);
    }
    return true;
}

static bool append_higher(struct loads *ladder, const struct loads *wanted, struct error *error)
{
    size_t at = 0;
    EACH(item, *wanted) {
        while (at < ladder->count && ladder->items[at] < *item)
            at++;
        if (at == ladder->count)
            *APPEND(*ladder) = *item;
        else if (ladder->items[at] != *item)
            return refuse(error, "resume-differs",
                          "--resume can only add loads above %u, the highest load of the stored "
                          "run, and %u is not above it; give higher loads, or start a new run",
                          ladder->items[ladder->count - 1], *item);
    }
    if (ladder->count > MAX_POINTS)
        return refuse(error, "too-large",
                      "the run would have %zu load points, above the limit of %d; lower --num-runs",
                      ladder->count, MAX_POINTS);
    return true;
}

static bool resume_ladder(struct settings *settings, const struct settings *given,
                          json_object *stored, struct error *error)
{
    struct loads *ladder = &settings->run.loads;
    ladder->count = 0;
    if (!assign_stored(settings, SETTING(run.loads), stored, error))
        return false;
    if (!ladder->count)
        return refuse(error, "nothing-to-resume",
                      "the result has no list of loads, so it cannot be resumed; start a new run");
    if (settings_given(given, SETTING(run.loads)))
        return append_higher(ladder, &given->run.loads, error);
    const bool has_step = settings_given(given, SETTING(incr_load));
    if (!settings_given(given, SETTING(num_runs))) {
        if (has_step)
            return refuse(error, "missing-option",
                          "with --resume, --incr-load also needs --num-runs, the new total number "
                          "of load points");
        return true;
    }
    /* --num-runs without --load is the new length of the ladder, which goes on by its last step. */
    if (given->num_runs < ladder->count)
        return refuse(error, "resume-differs",
                      "with --resume, --num-runs is the new total number of load points, and the "
                      "run has %zu already; give a higher number",
                      ladder->count);
    const uint32_t top = ladder->items[ladder->count - 1];
    const uint32_t last_step = top - (ladder->count > 1 ? ladder->items[ladder->count - 2] : 0);
    AUTO_FREE struct loads more = {0};
    if (!loads_make_ladder(&more, top, has_step ? given->incr_load : last_step,
                           given->num_runs - ladder->count + 1, error))
        return false;
    return append_higher(ladder, &more, error);
}

/* A workload can overrule two of --quick's choices, and a sweep's limits any window that was not
 * typed. What is stored is what was used. */
static bool may_have_been_overruled(const struct settings *settings, const struct setting *setting,
                                    json_object *stored)
{
    if (setting == SETTING(run.warmup_ns) || setting == SETTING(run.runtime_ns))
        return settings->command == COMMAND_SWEEP && !settings_typed(settings, setting) &&
               (js_get(stored, "until_percent") || js_get(stored, "time_limit_s") ||
                js_flag(stored, "search"));
    return settings_origin(settings, setting) == FROM_QUICK &&
           (setting == SETTING(run.io) || setting == SETTING(run.dataset_per_job_bytes));
}

bool settings_resume(struct settings *settings, const struct settings *given, json_object *stored,
                     bool has_workload, struct error *error)
{
    settings_copy(settings, given);
    EACH_SETTING(setting) {
        if (!is_stored(settings, setting) || setting == SETTING(run.loads))
            continue;
        if (may_have_been_overruled(settings, setting, stored) ||
            (has_workload && setting == SETTING(run.workload)))
            settings->origins[setting - setting_table] = FROM_DEFAULT;
        if (!settings_given(settings, setting)) {
            if (!assign_stored(settings, setting, stored, error))
                return false;
            continue;
        }
        json_object *was = js_get(stored, setting->stored_as);
        AUTO_JSON json_object *now = setting_to_json(settings, setting);
        if (!setting->may_change && !json_object_equal(now, was))
            return refuse(
                error, "resume-differs",
                "--resume keeps the stored settings, but %s%s was %s and is now %s; leave "
                "it out, or start a new run",
                setting->option ? "--" : "", text_or(setting->option, setting->stored_as),
                was ? js_pack(was) : "not given", js_pack(now));
    }
    /* Settings without this key are from a version that never evicted a set for being shrunken. */
    if (!js_get(stored, SETTING(run.auto_keeps_shrunken)->stored_as))
        settings->run.auto_keeps_shrunken = true;
    return !is_stored(settings, SETTING(run.loads)) ||
           resume_ladder(settings, given, stored, error);
}
