#include "config/options.h"

#include <getopt.h>

#include "config/base/json.h"
#include "config/base/words.h"
#include "config/mounts.h"
#include "config/rc.h"
#include "config/stored_settings.h"
#include "config/tags.h"

enum { LONG_OPTION_BASE = 256, OPERAND = 1 };

/* The arguments of record are those of another program. */
#define BUCKET_OPERAND_COMMANDS                                                                    \
    (CLUSTER_COMMANDS | COMMAND_DATASHEET | COMMAND_INVENTORY | COMMAND_RECORD)

/* What users of MinIO's WARP type. */
static const struct {
    const char *names, *instead;
} foreign_options[] = {
    {"--access-key --secret-key", "no option takes a key, since other users can read a command "
                                  "line; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"},
    {"--concurrent", "aiload baseline calls that --streams"},
    {"--obj.size", "a baseline's objects have 10 MiB and 64 KiB; for another size, write a "
                   "workload file"},
    {"--host --bucket", "give the server as --endpoint, and the bucket as s3://BUCKET/PREFIX"}};

static bool refuse_option(const struct option *longs, const char *command, const char *typed,
                          struct error *error)
{
    AUTO_FREE char *name = xstrndup(typed, strcspn(typed, "="));
    AUTO(strings) known = {0};
    for (const struct option *option = longs; option->name; option++)
        strings_addf(&known, "--%s", option->name);
    if (strings_contain(&known, name))
        return refuse(error, "bad-value", "%s takes no value", name);
    if (text_equal(name, "--dry-run") && strings_contain(&known, "--execute"))
        return refuse(error, "unknown-option",
                      "there is no --dry-run: without --execute, %s only prints its plan", command);
    if (text_equal(name, "--strict"))
        return refuse(
            error, "unknown-option",
            "--strict has been removed; leave it out. In compare and sweep, --fail-if-worse "
            "PERCENT is now always strict: it exits with 4 when the measurements cannot tell");
    if (text_equal(command, "datasheet") &&
        text_is_one_of(name, "--quick --model --accelerator --workload"))
        return refuse(
            error, "unknown-option",
            "datasheet has no %s: its parts are fixed, so that two datasheets can be compared. For "
            "less time, give --time-limit; for another model, use aiload search or run",
            name);
    EACH_IN_ARRAY(foreign, foreign_options)
        if (text_is_one_of(name, foreign->names) && strings_contain(&known, "--endpoint"))
            return refuse(error, "unknown-option", "there is no %s: %s", name, foreign->instead);
    EACH_SETTING(setting)
        if (text_starts_with(name, "--") && text_equal(setting->option, name + 2))
            return refuse(error, "unknown-option",
                          "%s is an option of other commands, but not of %s; see aiload %s --help",
                          name, command, command);
    if (strlen(name) <= 2)
        return refuse(error, "unknown-option", "unknown option %s; see aiload %s --help", name,
                      command);
    return refuse(error, "unknown-option",
                  "unknown option %.80s; the nearest is %s (see aiload %s --help)", name,
                  text_nearest(name, &known), command);
}

/* Abbreviations are refused: an option added later would break the scripts that used them. */
static const struct setting *identify(int code, const char *typed)
{
    EACH_SETTING(setting) {
        if (code == setting->letter)
            return setting;
        if (setting->option && code == LONG_OPTION_BASE + (int)(setting - setting_table) &&
            strcspn(typed + 2, "=") == strlen(setting->option))
            return setting;
    }
    return NULL;
}

/* Elsewhere the last of a repeated option wins, as is usual. In a sweep, where some make variants,
 * that would be a surprise. */
static bool assign_option(struct settings *settings, const struct setting *setting,
                          const char *text, struct error *error)
{
    const bool repeats = settings->command == COMMAND_SWEEP && settings_typed(settings, setting) &&
                         setting->type != VALUE_LIST && setting != SETTING(run.io);
    AUTO_JSON json_object *before = repeats ? setting_to_json(settings, setting) : NULL;
    if (!settings_assign(settings, setting, text, FROM_OPTION, error))
        return fail_at(error, "--%s", setting->option);
    AUTO_JSON json_object *now = repeats ? setting_to_json(settings, setting) : NULL;
    if (!json_object_equal(before, now))
        strings_addf(&settings->notices,
                     "warning: --%s is given more than once, but a sweep cannot vary it, so only "
                     "the last value, %s, is used. To compare its values, make a run with its own "
                     "--label for each, and use aiload compare",
                     setting->option, text);
    if (settings->command == COMMAND_SWEEP && setting == SETTING(run.io))
        strings_add_once(&settings->sweep.io_modes, io_mode_names[settings->run.io]);
    return true;
}

static bool read_arguments(struct settings *settings, int argc, char **argv, struct error *error)
{
    struct option longs[MAX_SETTINGS + 1] = {0};
    /* These two letters keep the operands in order, and getopt from printing messages. */
    char letters[2 * MAX_SETTINGS + 3] = "-:";
    struct option *option = longs;
    char *letter = letters + 2;
    EACH_SETTING(setting) {
        if (!setting->option || !(setting->commands & settings->command))
            continue;
        const bool takes_value = setting->type != VALUE_FLAG;
        *option++ = (struct option){.name = setting->option,
                                    .has_arg = takes_value ? required_argument : no_argument,
                                    .val = LONG_OPTION_BASE + (int)(setting - setting_table)};
        if (setting->letter)
            *letter++ = setting->letter;
        if (setting->letter && takes_value)
            *letter++ = ':';
    }
    optind = 0;
    for (int at = 1, code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;
         at = optind) {
        const struct setting *setting = identify(code, argv[at]);
        if (code == OPERAND)
            strings_add(&settings->operands, optarg);
        else if (code == ':')
            return refuse(error, "missing-option", "%s needs a value", argv[at]);
        else if (!setting)
            return refuse_option(longs, argv[0], argv[at], error);
        else if (!assign_option(settings, setting, text_or(optarg, "yes"), error))
            return false;
    }
    for (; optind < argc; optind++)
        strings_add(&settings->operands, argv[optind]);
    return true;
}

/* Where the operands are folders or devices, they are settings too, and are stored. */
static bool assign_operands(struct settings *settings, struct error *error)
{
    EACH(operand, settings->operands) {
        if (mount_path_is_bucket(*operand) && !(settings->command & BUCKET_OPERAND_COMMANDS))
            return refuse(
                error, "bad-bucket", "this command takes no s3:// argument; %s",
                settings->command == COMMAND_SWEEP
                    ? "name a bucket as --dir LABEL=s3://BUCKET/PREFIX"
                    : "datasheet, run, search, baseline, plan, inventory and clean do, and results "
                      "are always in a local folder, by default results/");
        if (settings->command == COMMAND_SWEEP) {
            settings_assign(settings, SETTING(sweep.devices), *operand, FROM_OPTION, error);
        } else if (SETTING(run.mounts)->commands & settings->command) {
            if (!**operand)
                return refuse(error, "bad-value",
                              "a DIR argument is empty; name a folder on the storage under test");
            AUTO_FREE char *entry = mount_entry_normalise(*operand);
            settings_assign(settings, SETTING(run.mounts), entry, FROM_OPTION, error);
        }
    }
    return true;
}

/* plan and sweep take the options of both run and search, and each would ignore the other's. */
static bool check_kind(const struct settings *settings, struct error *error)
{
    const uint32_t kind = settings->search ? COMMAND_SEARCH : COMMAND_RUN;
    const bool is_sweep = settings->command == COMMAND_SWEEP;
    const bool finds_its_load = is_sweep && settings->sweep.until_percent > 0 &&
                                !settings_chosen(settings, SETTING(run.loads));
    if (settings->command != COMMAND_PLAN && (!is_sweep || settings->resume))
        return true;
    EACH_SETTING(setting)
        if (settings_typed(settings, setting) &&
            (setting->commands & (COMMAND_RUN | COMMAND_SEARCH)) && !(setting->commands & kind) &&
            !(finds_its_load && setting == SETTING(bounds.max_load)))
            return refuse(error, "conflicting-options", "--%s can only be used %s --search",
                          setting->option, settings->search ? "without" : "with");
    return true;
}

bool options_parse(struct settings *settings, int argc, char **argv, struct error *error)
{
    settings->arguments = (struct strings){argv, (size_t)argc};
    if (!read_arguments(settings, argc, argv, error))
        return false;
    if (settings->help)
        return true;
    if (!assign_operands(settings, error))
        return false;
    if (settings->rc_file && !rc_load(settings, settings->rc_file, error))
        return false;
    /* So that --resume finds it from any folder. */
    char *trace = settings->run.load.trace ? realpath(settings->run.load.trace, NULL) : NULL;
    if (trace) {
        free(settings->run.load.trace);
        settings->run.load.trace = trace;
    }
    if (!check_kind(settings, error))
        return false;
    if (settings->sweep.io_modes.count == 1)
        strings_free(&settings->sweep.io_modes);
    if (settings->json) {
        if (settings_given(settings, SETTING(format)) && settings->format != FORMAT_JSON)
            return refuse(error, "conflicting-options",
                          "--json and --format ask for different things; give one");
        settings->format = FORMAT_JSON;
    }
    if (settings->format == FORMAT_PROMETHEUS && settings->command != COMMAND_REPORT)
        return refuse(
            error, "conflicting-options",
            "--format prometheus works only for a single result; use it with aiload report");
    if (!tags_check(&settings->tags, settings->command == COMMAND_HISTORY, error))
        return false;
    return settings_finish(settings, error);
}

const struct special_help *option_special_help(const struct setting *setting, enum command command)
{
    EACH_IN_ARRAY(special, setting->special)
        if (special->commands & command)
            return special;
    return NULL;
}

static char *join_choices(const struct setting *setting, const char *separator)
{
    AUTO(strings) choices = {0};
    for (const char *const *choice = setting->choices; *choice; choice++)
        strings_add(&choices, *choice);
    return strings_join(&choices, separator);
}

char *option_synopsis(const struct setting *setting, const struct special_help *special)
{
    AUTO(strings) words = {0};
    if (setting->letter)
        strings_addf(&words, "-%c,", setting->letter);
    if (setting->option)
        strings_addf(&words, "--%s", setting->option);
    if (special && special->argument)
        strings_add(&words, special->argument);
    else if (setting->argument)
        strings_add(&words, setting->argument);
    else if (setting->choices)
        strings_take(&words, join_choices(setting, "|"));
    return strings_join(&words, " ");
}

static char *meaning_of(const struct setting *setting, const struct special_help *special)
{
    if (special)
        return xstrdup(special->text);
    if (!setting->initial)
        return xstrdup(setting->help);
    return xasprintf("%s (default: %s%s)", setting->help, setting->initial,
                     setting->type == VALUE_TIME ? " s" : "");
}

/* An option whose choices are too many for its synopsis names its argument there instead. */
char *option_explanation(const struct setting *setting, const struct special_help *special)
{
    AUTO_FREE char *meaning = meaning_of(setting, special);
    if (!setting->argument || !setting->choices)
        return xstrdup(meaning);
    AUTO_FREE char *choices = join_choices(setting, ", ");
    return xasprintf("%s. %s is one of %s", meaning, setting->argument, choices);
}

void option_spell(const struct settings *settings, const struct setting *setting,
                  struct strings *words)
{
    AUTO_JSON json_object *value = setting_to_json(settings, setting);
    JS_EACH(item, setting->type == VALUE_LIST ? value : NULL)
        WORDS_ADD(words, label_of("--%s", setting->option).text, js_text(item, ""));
    if (!value || setting->type == VALUE_LIST ||
        (setting->type == VALUE_FLAG && !js_flag(value, "")))
        return;
    strings_addf(words, "--%s", setting->option);
    if (setting->type == VALUE_SIZE && js_count(value, "") % MIB == 0)
        strings_addf(words, "%" PRIu64 "M", js_count(value, "") / MIB);
    else if (setting->type == VALUE_TIME && !js_text(value, ""))
        strings_addf(words, "%.9g", js_number(value, ""));
    else if (setting->type == VALUE_TEXT)
        strings_add(words, *(char *const *)settings_value(settings, setting));
    else if (setting->type != VALUE_FLAG)
        strings_add(words, json_object_get_string(value));
}
