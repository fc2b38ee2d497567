#include "config/rc.h"

#include <libgen.h>

#include "config/base/file_kind.h"
#include "config/base/files.h"
#include "config/limits.h"
#include "config/mounts.h"

/* Keys of the licensed benchmark's manager. Their values may be secrets and are never kept. */
static const char idle_keys[] =
    "USER PASSWORD EXEC_PATH IPV6_ENABLE MAX_FD LOCAL_ONLY FILE_ACCESS_LIST INIT_RATE "
    "WORKLOAD_FILE OPRATE_MULTIPLIER CLIENT_MEM AGGR_CAP FILE_SIZE DIR_COUNT FILES_PER_DIR "
    "UNLINK_FILES LATENCY_GRAPH HEARTBEAT_NOTIFICATIONS DISABLE_FSYNCS USE_RSHRCP BYTE_OFFSET "
    "PIT_SERVER PIT_PORT SHARING_MODE SOCK_DEBUG TRACEDEBUG NO_OP_VALIDATE NO_SHARED_BUCKETS "
    "UNLINK2_NO_RECREATE";
static const char *const idle_prefixes[] = {"NETMIST_", "PDSM_", "UNIX_", "WINDOWS_"};

/* The last value of each key, since that alone counts. */
struct rc_values {
    char *values[MAX_SETTINGS];
    size_t lines[MAX_SETTINGS];
    struct strings idle;
};

static void rc_values_free(struct rc_values *rc)
{
    strings_free(&rc->idle);
}

/* Notes a key that has no effect, or refuses one that is not known. */
static bool skip_key(struct rc_values *rc, const char *key, struct error *error)
{
    bool is_idle = text_is_one_of(key, idle_keys);
    EACH_IN_ARRAY(prefix, idle_prefixes)
        is_idle |= text_starts_with(key, *prefix);
    if (is_idle) {
        if (rc->idle.count < 100)
            strings_add_once(&rc->idle, key);
        return true;
    }
    AUTO(strings) known = {0};
    EACH_SETTING(setting)
        if (setting->rc_key)
            strings_add(&known, setting->rc_key);
    strings_split(&known, idle_keys, " ");
    return refuse(error, "unknown-key", "unknown key %.80s; the nearest known key is %s", key,
                  text_nearest(key, &known));
}

/* A # starts a comment after a blank and outside quotes, so paths may hold one. */
static char *without_comment(char *value)
{
    char quote = 0;
    for (char *at = value; *at; at++) {
        const bool starts_word = at == value || isblank((unsigned char)at[-1]);
        if (*at == quote) {
            quote = 0;
        } else if (!quote && starts_word && (*at == '"' || *at == '\'')) {
            quote = *at;
        } else if (!quote && starts_word && *at == '#') {
            *at = 0;
            break;
        }
    }
    return text_trim(value);
}

static char *without_quotes(char *value)
{
    char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (!closing || closing[1])
        return value;
    *closing = 0;
    return text_trim(value + 1);
}

static bool read_line(struct rc_values *rc, char *line, size_t number, struct error *error)
{
    if (text_starts_with(line, "export "))
        line = text_trim(line + strlen("export "));
    char *end = line;
    for (; isalnum((unsigned char)*end) || *end == '_'; end++)
        *end = (char)toupper((unsigned char)*end);
    char *equals = end + strspn(end, " \t");
    /* The line is not quoted back: it might be a mistyped password. */
    if (end == line || *equals != '=')
        return refuse(
            error, "bad-rc-line",
            "this line is not KEY=value; correct it, or start it with # to make it a comment");
    *end = 0;
    EACH_SETTING(setting) {
        if (text_equal(line, setting->rc_key)) {
            rc->values[setting - setting_table] = without_quotes(without_comment(equals + 1));
            rc->lines[setting - setting_table] = number;
            return true;
        }
    }
    return skip_key(rc, line, error);
}

static bool assign_mounts(struct settings *settings, const char *value, const char *rc_path,
                          struct error *error)
{
    if (settings_given(settings, SETTING(run.mounts)))
        return true;
    AUTO_FREE char *path = xstrdup(rc_path);
    AUTO(strings) entries = {0};
    if (!mount_entries_parse(value, dirname(path), &entries, error))
        return false;
    EACH(each_entry, entries) {
        AUTO_FREE char *entry = mount_entry_normalise(*each_entry);
        settings_assign(settings, SETTING(run.mounts), entry, FROM_RC_FILE, error);
    }
    return true;
}

static bool key_counts(const struct settings *settings, const struct setting *setting)
{
    enum command command = settings->command;
    if (command == COMMAND_PLAN)
        command = settings->search ? COMMAND_SEARCH : COMMAND_RUN;
    /* A search passes this key on to the ladder that it suggests. */
    if (setting == SETTING(run.stop_on_invalid) && command == COMMAND_SEARCH)
        return true;
    return (setting->commands & command) != 0;
}

static void mention_keys(struct settings *settings, const char *path, const char *remark,
                         const struct strings *keys)
{
    AUTO_FREE char *list = strings_join(keys, ", ");
    if (keys->count)
        strings_addf(&settings->notices, "%s: these keys %s: %s", path, remark, list);
}

bool rc_parse(struct settings *settings, char *text, const char *path, struct error *error)
{
    AUTO(rc_values) rc = {0};
    size_t number = 0;
    for (char *line; (line = text_next_line(&text));) {
        number++;
        line = text_trim(line);
        if (*line && *line != '#' && !read_line(&rc, line, number, error))
            return fail_at(error, "%s:%zu", path, number);
    }
    AUTO(strings) unused = {0};
    EACH_SETTING(setting) {
        const char *value = rc.values[setting - setting_table];
        if (!value || !*value)
            continue;
        const bool good = setting == SETTING(run.mounts)
                              ? assign_mounts(settings, value, path, error)
                              : settings_assign(settings, setting, value, FROM_RC_FILE, error);
        if (!good)
            return fail_at(error, "%s:%zu: %s", path, rc.lines[setting - setting_table],
                           setting->rc_key);
        /* One rc file serves several commands, so a key of another command is no mistake. */
        if (!key_counts(settings, setting))
            strings_add(&unused, setting->rc_key);
    }
    mention_keys(settings, path, "have no effect in aiload", &rc.idle);
    mention_keys(settings, path, "are for other commands, and are not used", &unused);
    if (settings->run.monitor.args && !settings->run.monitor.script &&
        key_counts(settings, SETTING(run.monitor.args)))
        return refuse(error, "missing-option",
                      "%s: PRIME_MON_ARGS is set but PRIME_MON_SCRIPT is not, so no monitor would "
                      "run; name the program, or leave both empty",
                      path);
    return true;
}

bool rc_load(struct settings *settings, const char *path, struct error *error)
{
    AUTO_FREE char *text = file_read_text(path, MAX_INPUT_BYTES, error);
    if (text && rc_parse(settings, text, path, error))
        return true;
    file_kind_explain(path, AS_RC, error);
    return false;
}
