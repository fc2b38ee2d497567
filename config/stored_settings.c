#include "config/stored_settings.h"

#include "config/base/json.h"
#include "config/limits.h"
#include "config/settings.h"

/* JSON holds only text, and a path need not be. This key has such settings again, escaped. */
#define SETTINGS_EXACT_KEY "exact_bytes"

static json_object *loads_to_json(const struct loads *loads)
{
    json_object *array = js_new_array();
    EACH(load, *loads)
        js_append(array, json_object_new_uint64(*load));
    return array;
}

json_object *setting_to_json(const struct settings *settings, const struct setting *setting)
{
    const void *field = settings_value(settings, setting);
    switch (setting->type) {
    case VALUE_FLAG:
        return json_object_new_boolean(*(const bool *)field);
    case VALUE_COUNT:
    case VALUE_SIZE:
        return *(const uint64_t *)field < setting->least
                   ? NULL
                   : json_object_new_uint64(*(const uint64_t *)field);
    case VALUE_TIME:
        return *(const uint64_t *)field < setting->least
                   ? NULL
                   : js_new_number(seconds_of(*(const uint64_t *)field));
    case VALUE_DECIMAL:
        return settings_given(settings, setting) ? js_new_number(*(const double *)field) : NULL;
    case VALUE_CHOICE:
        return js_new_text(setting->choices[*(const unsigned *)field]);
    case VALUE_TEXT:
        return js_new_text(*(char *const *)field);
    case VALUE_LIST:
        return js_new_strings(field);
    case VALUE_LOADS:
        return loads_to_json(field);
    }
    return NULL;
}

static bool is_stored(const struct settings *settings, const struct setting *setting)
{
    return setting->stored_as && (setting->commands & settings->command);
}

static void add_exact_bytes(json_object *object, const struct settings *settings,
                            const struct setting *setting)
{
    const void *field = settings_value(settings, setting);
    char *one = setting->type == VALUE_TEXT ? *(char *const *)field : NULL;
    const struct strings texts = setting->type == VALUE_LIST ? *(const struct strings *)field
                                                             : (struct strings){&one, one != NULL};
    AUTO_JSON json_object *escaped = js_new_array();
    bool all_text = true;
    EACH(item, texts) {
        AUTO_FREE char *text = text_escape(*item);
        js_append(escaped, js_new_text(text));
        all_text = all_text && text_stored_as(*item, *item);
    }
    if (all_text)
        return;
    json_object *exact = js_get(object, SETTINGS_EXACT_KEY);
    js_set(exact ? exact : js_set(object, SETTINGS_EXACT_KEY, js_new_object()), setting->stored_as,
           json_object_get(escaped));
}

json_object *settings_to_json(const struct settings *settings)
{
    json_object *object = js_new_object();
    EACH_SETTING(setting) {
        if (!is_stored(settings, setting))
            continue;
        js_set(object, setting->stored_as, setting_to_json(settings, setting));
        add_exact_bytes(object, settings, setting);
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
    json_object *exact = js_get(js_get(stored, SETTINGS_EXACT_KEY), setting->stored_as);
    AUTO(strings) texts = {0};
    if (exact || setting->type == VALUE_LIST) {
        js_strings(exact ? exact : value, &texts);
    } else if (value) {
        AUTO_FREE char *list = js_join(value, " ");
        strings_add(&texts, js_length(value) ? list : json_object_get_string(value));
    }
    EACH(item, texts) {
        AUTO_FREE char *text = exact ? text_unescape(*item) : xstrdup(*item);
        if (!settings_assign(settings, setting, text, FROM_OPTION, error))
            return fail_at(error, "the stored setting '%s'", setting->stored_as);
    }
    return true;
}

static bool check_unchanged(const struct settings *settings, const struct setting *setting,
                            json_object *stored, struct error *error)
{
    AUTO_JSON json_object *given = setting_to_json(settings, setting);
    if (setting->may_change || json_object_equal(given, stored))
        return true;

    return refuse(error, "resume-differs",
                  "--resume keeps the stored settings, but %s%s was %s and is now %s; leave it "
                  "out, or start a new run",
                  setting->option ? "--" : "",
                  setting->option ? setting->option : setting->stored_as,
                  stored ? js_pack(stored) : "not given", js_pack(given));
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
            return refuse(
                error, "resume-differs",
                "--resume can only add loads above %u, the top of the stored ladder; %u is not one",
                ladder->items[ladder->count - 1], *item);
    }
    return ladder->count <= MAX_POINTS ||
           refuse(error, "too-large", "the ladder would have %zu points, above the limit of %d",
                  ladder->count, MAX_POINTS);
}

/* --num-runs without --load is the new length of the stored ladder, which goes on by its last step.
 */
static bool lengthen(struct loads *ladder, const struct settings *settings, struct error *error)
{
    const uint32_t top = ladder->items[ladder->count - 1];
    const uint32_t last_step = top - (ladder->count > 1 ? ladder->items[ladder->count - 2] : 0);
    const uint64_t step =
        settings_given(settings, SETTING(incr_load)) ? settings->incr_load : last_step;
    if (settings->num_runs < ladder->count)
        return refuse(
            error, "resume-differs",
            "--num-runs is the new length of the whole ladder, which has %zu points already",
            ladder->count);
    struct loads more = {0};
    const bool good =
        loads_make_ladder(&more, top, step, settings->num_runs - ladder->count + 1, error) &&
        append_higher(ladder, &more, error);
    free(more.items);
    return good;
}

static bool resume_ladder(struct settings *settings, json_object *stored, struct error *error)
{
    const bool load_given = settings_given(settings, SETTING(run.loads));
    const struct loads wanted = settings->run.loads;
    settings->run.loads = (struct loads){0};
    bool good = assign_stored(settings, SETTING(run.loads), stored, error) &&
                (settings->run.loads.count ||
                 refuse(error, "nothing-to-resume", "the result holds no ladder to resume"));
    if (good && load_given)
        good = append_higher(&settings->run.loads, &wanted, error);
    else if (good && settings_given(settings, SETTING(num_runs)))
        good = lengthen(&settings->run.loads, settings, error);
    else if (good && settings_given(settings, SETTING(incr_load)))
        good = refuse(error, "missing-option",
                      "--incr-load extends a stored ladder only together with --num-runs");
    free(wanted.items);
    return good;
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
    if (has_workload)
        settings->origins[SETTING(run.workload) - setting_table] = FROM_DEFAULT;
    EACH_SETTING(setting) {
        if (!is_stored(settings, setting) || setting == SETTING(run.loads))
            continue;
        json_object *value = js_get(stored, setting->stored_as);
        if (may_have_been_overruled(settings, setting, stored))
            settings->origins[setting - setting_table] = FROM_DEFAULT;
        if (!(settings_given(settings, setting) ? check_unchanged(settings, setting, value, error)
                                                : assign_stored(settings, setting, stored, error)))
            return false;
    }
    /* Settings without this key are from a version that never evicted a set for being shrunken. */
    if (!js_get(stored, SETTING(run.auto_keeps_shrunken)->stored_as))
        settings->run.auto_keeps_shrunken = true;
    return resume_ladder(settings, stored, error);
}
