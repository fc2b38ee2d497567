#include "config/settings.h"

#include "config/limits.h"

bool loads_make_ladder(struct loads *loads, uint64_t first, uint64_t step, uint64_t count,
                       struct error *error)
{
    const uint64_t last = first + step * (count - 1);
    if (step == 0 && count > 1)
        return refuse(error, "bad-value",
                      "--incr-load (INCR_LOAD) is 0, but the %" PRIu64
                      " loads must rise; give 1 or more",
                      count);
    if (last > MAX_JOBS)
        return refuse(error, "too-large",
                      "the last load point would have %" PRIu64
                      " jobs, above the limit of %d; lower --load, --incr-load or --num-runs",
                      last, MAX_JOBS);
    loads->count = 0;
    for (uint64_t i = 0; i < count; i++)
        *APPEND(*loads) = (uint32_t)(first + step * i);
    return true;
}

char *ladder_text(struct loads loads)
{
    AUTO(strings) words = {0};
    EACH(load, loads)
        strings_addf(&words, "%u", *load);
    return strings_join(&words, " ");
}

static bool parse_loads(const char *text, struct loads *loads, struct error *error)
{
    AUTO(strings) words = strings_of(text, " \t\n,;");
    const char *comma = strchr(text, ',');
    if (words.count == 2 && comma && comma - text <= 3 && strlen(comma + 1) == 3 && comma[1] != ' ')
        return refuse(error, "ambiguous-number",
                      "'%s' could be one load or two; leave the comma out, or put a space after it",
                      text);
    if (words.count == 0 || words.count > MAX_POINTS)
        return refuse(error, "too-large", "it lists %zu loads; give 1 to %d", words.count,
                      MAX_POINTS);
    loads->count = 0;
    for (size_t i = 0; i < words.count; i++) {
        uint64_t load = 0;
        if (!parse_count(words.items[i], &load, error))
            return false;
        if (load < 1 || load > MAX_JOBS)
            return refuse(error, "bad-value", "%" PRIu64 " is outside 1 to %d jobs", load,
                          MAX_JOBS);
        if (i > 0 && load <= loads->items[i - 1])
            return refuse(error, "loads-must-rise",
                          "loads must rise, but %" PRIu64
                          " follows %u; list them from lowest to highest",
                          load, loads->items[i - 1]);
        *APPEND(*loads) = (uint32_t)load;
    }
    return true;
}

static struct label describe_bound(const struct setting *setting, uint64_t bound)
{
    if (setting->type == VALUE_TIME)
        return format_duration(seconds_of(bound));
    return setting->type == VALUE_SIZE ? format_size((double)bound) : label_of("%" PRIu64, bound);
}

static bool parse_bounded(const struct setting *setting, const char *text, uint64_t *value,
                          struct error *error)
{
    static bool (*const parsers[])(const char *, uint64_t *, struct error *) = {
        [VALUE_COUNT] = parse_count, [VALUE_SIZE] = parse_size, [VALUE_TIME] = parse_time};
    if (setting->takes_auto && strcasecmp(text, "auto") == 0) {
        *value = TIME_AUTO;
        return true;
    }
    if (!parsers[setting->type](text, value, error))
        return false;
    if (*value < setting->min)
        return refuse(error, "bad-value", "%.80s is below the minimum of %s", text,
                      describe_bound(setting, setting->min).text);
    if (setting->max && *value > setting->max)
        return refuse(error, "too-large", "%.80s is above the maximum of %s", text,
                      describe_bound(setting, setting->max).text);
    return true;
}

static bool parse_value(const struct setting *setting, const char *text, void *field,
                        struct error *error)
{
    switch (setting->type) {
    case VALUE_FLAG: {
        static const char *const words[] = {"no", "yes",   "0",    "1", "off",
                                            "on", "false", "true", NULL};
        unsigned index = 0;
        const bool is_known = parse_choice(text, CHOICES(words), &index, error);
        *(bool *)field = index % 2 == 1;
        return is_known;
    }
    case VALUE_DECIMAL: {
        const bool has_sign = text_equal(setting->argument, "PERCENT") && text_ends_with(text, "%");
        AUTO_FREE char *number = xstrndup(text, strlen(text) - has_sign);
        if (!parse_decimal(number, field, error))
            return false;
        if (setting->min && *(double *)field <= 0)
            return refuse(error, "bad-value", "the value must be above 0");
        return true;
    }
    case VALUE_CHOICE:
        return parse_choice(text, CHOICES(setting->choices), field, error);
    case VALUE_TEXT:
        if (!*text)
            return refuse(error, "bad-value", "the value is empty");
        free(*(char **)field);
        *(char **)field = xstrdup(text);
        return true;
    case VALUE_LIST:
        strings_add(field, text);
        return true;
    case VALUE_LOADS:
        return parse_loads(text, field, error);
    default:
        return parse_bounded(setting, text, field, error);
    }
}

static void free_value(enum value_type type, void *field)
{
    if (type == VALUE_TEXT)
        free(*(char **)field);
    else if (type == VALUE_LIST)
        strings_free(field);
    else if (type == VALUE_LOADS)
        free(((struct loads *)field)->items);
}

bool settings_assign(struct settings *settings, const struct setting *setting, const char *text,
                     enum origin origin, struct error *error)
{
    const enum origin in_force = settings_origin(settings, setting);
    if (origin < in_force) {
        /* The value is overridden, but a mistake in it is still a mistake. */
        void *unused = settings_value(&(struct settings){0}, setting);
        const bool good = parse_value(setting, text, unused, error);
        free_value(setting->type, unused);
        return good;
    }
    void *field = settings_value(settings, setting);
    if (setting->type == VALUE_LIST && origin > in_force)
        strings_free(field);
    settings->origins[setting - setting_table] = origin;
    return parse_value(setting, text, field, error);
}

static void assign_known(struct settings *settings, const struct setting *setting, const char *text,
                         enum origin origin)
{
    if (!settings_assign(settings, setting, text, origin, IGNORED))
        abort();
}

void settings_init(struct settings *settings, enum command command)
{
    *settings = (struct settings){.command = command};
    EACH_SETTING(setting)
        if (setting->initial)
            assign_known(settings, setting, setting->initial, FROM_DEFAULT);
}

static void copy_strings(struct strings *list)
{
    const struct strings original = *list;
    *list = (struct strings){0};
    strings_extend(list, &original);
}

void settings_copy(struct settings *copy, const struct settings *settings)
{
    *copy = *settings;
    copy->run.loads = (struct loads){0};
    EACH(load, settings->run.loads)
        *APPEND(copy->run.loads) = *load;
    EACH_SETTING(setting) {
        void *field = settings_value(copy, setting);
        if (setting->type == VALUE_TEXT)
            *(char **)field = text_clone(*(char **)field);
        else if (setting->type == VALUE_LIST)
            copy_strings(field);
    }
    copy_strings(&copy->operands);
    copy_strings(&copy->notices);
}

void settings_free(struct settings *settings)
{
    EACH_SETTING(setting)
        free_value(setting->type, settings_value(settings, setting));
    strings_free(&settings->operands);
    strings_free(&settings->notices);
}

/* A load brings its own ladder: a step or count from a weaker origin does not extend it. */
static bool extends_load(const struct settings *settings, const struct setting *setting)
{
    return settings_given(settings, setting) &&
           settings_origin(settings, setting) >= settings_origin(settings, SETTING(run.loads));
}

bool settings_finish(struct settings *settings, struct error *error)
{
    if (!settings->resume)
        settings->run.keeps_runtime = settings_typed(settings, SETTING(run.runtime_ns));
    if (settings->search && settings->command == COMMAND_PLAN)
        settings->command = COMMAND_SEARCH;
    if (settings->quick && (settings->search || settings->command == COMMAND_SEARCH)) {
        assign_known(settings, SETTING(bounds.time_limit_ns), "5m", FROM_QUICK);
    } else if (settings->quick) {
        EACH_SETTING(setting)
            if (setting->quick)
                assign_known(settings, setting, setting->quick, FROM_QUICK);
        if (settings->command == COMMAND_SWEEP && settings->sweep.until_percent > 0)
            assign_known(settings, SETTING(num_runs), "1", FROM_QUICK);
    }
    if (settings->run.warmup_ns == TIME_AUTO && !(settings->command & (COMMAND_RUN | COMMAND_PLAN)))
        return refuse(
            error, "conflicting-options",
            "--warmup auto (WARMUP_TIME=auto) works only in aiload run, since a search, a sweep "
            "and a baseline must know their times in advance; give a time, such as --warmup 60");
    if (settings->run.loads.count > 1) {
        if (settings_typed(settings, SETTING(num_runs)) ||
            settings_typed(settings, SETTING(incr_load)))
            strings_add(&settings->notices,
                        "the list of loads overrides --incr-load and --num-runs");
        return true;
    }
    if (settings_typed(settings, SETTING(incr_load)) && !extends_load(settings, SETTING(num_runs)))
        return refuse(error, "missing-option",
                      "--incr-load needs --num-runs, the number of load points");
    const uint64_t first = settings->run.loads.items[0];
    return loads_make_ladder(
        &settings->run.loads, first,
        extends_load(settings, SETTING(incr_load)) ? settings->incr_load : first,
        extends_load(settings, SETTING(num_runs)) ? settings->num_runs : 1, error);
}

struct run_options settings_run_options(const struct settings *settings)
{
    struct run_options options = settings->run;
    options.command = settings->command;
    options.load.is_for_search = settings->command == COMMAND_SEARCH;
    options.arguments = settings->arguments;
    options.warmup_origin = settings_origin(settings, SETTING(run.warmup_ns));
    options.runtime_origin = settings_origin(settings, SETTING(run.runtime_ns));
    options.io_origin = settings_origin(settings, SETTING(run.io));
    options.dataset_origin = settings_origin(settings, SETTING(run.dataset_per_job_bytes));
    options.has_no_load = !settings_chosen(settings, SETTING(run.loads)) &&
                          !settings_chosen(settings, SETTING(num_runs));
    options.types_a_limit = settings_typed(settings, SETTING(bounds.time_limit_ns)) ||
                            settings_typed(settings, SETTING(bounds.max_space_bytes));
    options.time_limit_ns = settings->bounds.time_limit_ns;
    options.max_space_bytes = settings->bounds.max_space_bytes;
    return options;
}

struct sweep_options settings_sweep_options(const struct settings *settings)
{
    struct sweep_options options = settings->sweep;
    options.resume = settings->resume;
    options.execute = settings->execute;
    options.is_gated = settings_given(settings, SETTING(fail_if_worse_percent));
    options.names_devices = settings->operands.count > 0;
    return options;
}
