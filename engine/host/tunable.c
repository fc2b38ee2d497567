#include "engine/host/tunable.h"

#include "config/base/files.h"
#include "engine/host/blockstack.h"
#include "engine/host/device_identity.h"
#include "engine/host/sysfs.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"
#define MAX_NAME_LENGTH 60

static DEFINE_FIELDS(tuning, {"", offsetof(struct tuning, value), .type = FIELD_TEXT});
DEFINE_FIELDS(tunings, {"", .type = FIELD_MAP, &tuning_fields});
DEFINE_FIELDS(knob, FIELDS(knob, name, value, device, fingerprint));
DEFINE_LIST_FIELDS(knobs, knob);

/* Setting either of a pair zeroes the other. */
static const char *const rivals[][2] = {{"vm.dirty_ratio", "vm.dirty_bytes"},
                                        {"vm.dirty_background_ratio", "vm.dirty_background_bytes"},
                                        {"vm.overcommit_ratio", "vm.overcommit_kbytes"}};

/* A new scheduler resets the first two, and new limits can reset the last. */
static const char *const queue_followers[] = {QUEUE_PREFIX "nr_requests",
                                              QUEUE_PREFIX "wbt_lat_usec", READ_AHEAD};

#define IS_AN_ACTION "it is an action, which cannot be read back"

static const struct {
    const char *start, *reason;
} barred[] = {{"vm.drop_caches", IS_AN_ACTION},
              {"vm.compact_memory", IS_AN_ACTION},
              {"vm.stat_refresh", IS_AN_ACTION},
              {"fs.xfs.stats_clear", IS_AN_ACTION},
              {"fs.binfmt_misc", "what it reads back is not what was written"},
              {QUEUE_PREFIX "write_cache",
               "it only stops the kernel flushing the drive's cache, which can lose data"}};

static bool is_of_queue(const char *name)
{
    return text_starts_with(name, QUEUE_PREFIX);
}

static bool is_sound(const char *name)
{
    if (!name || strlen(name) > MAX_NAME_LENGTH)
        return false;
    if (is_of_queue(name))
        return !name[strspn(name, NAME_LETTERS "/")];
    return (text_starts_with(name, "vm.") || text_starts_with(name, "fs.")) &&
           !name[strspn(name, NAME_LETTERS ".")] && !strstr(name, "..");
}

static const char *rival_of(const char *name)
{
    EACH_IN_ARRAY(pair, rivals)
        if (text_equal((*pair)[0], name) || text_equal((*pair)[1], name))
            return (*pair)[text_equal((*pair)[0], name)];
    return NULL;
}

static char *with_single_spaces(const char *text)
{
    AUTO(strings) words = strings_of(text, " \t\r\n");
    return strings_join(&words, " ");
}

/* As sysctl(8) and sysctl.conf do, this takes slashes for dots and spaces around the sign. */
static char *name_in(const char *text, bool of_queue)
{
    AUTO_FREE char *typed = xstrndup(text, strcspn(text, "="));
    char *name = text_trim(typed);
    for (char *at = name; *at; at++)
        *at = *at == '/' && !of_queue ? '.' : (char)tolower((unsigned char)*at);
    return xasprintf("%s%s", of_queue && !is_of_queue(name) ? QUEUE_PREFIX : "", name);
}

struct tuning *tunings_find(struct tunings tunings, const char *name)
{
    EACH(tuning, tunings)
        if (text_equal(tuning->name, name))
            return tuning;
    return NULL;
}

bool tunings_parse(struct tunings *tunings, const char *text, bool of_queue, struct error *error)
{
    AUTO_FREE char *name = name_in(text, of_queue);
    AUTO_FREE char *value = with_single_spaces(strchr(text, '=') ? strchr(text, '=') + 1 : "");
    if (!*value)
        return refuse(error, "bad-value", "'%.80s' is not KEY=VALUE", text);
    if (!is_sound(name) || is_of_queue(name) != of_queue)
        return refuse(error, "bad-value", "'%.80s' does not name %s", text,
                      of_queue ? "a file in a block device's queue folder"
                               : "a vm.* or fs.* setting");
    if (strchr(value, ','))
        return refuse(error, "bad-value", "'%.80s' has a comma; repeat the option for each value",
                      text);
    EACH_IN_ARRAY(bar, barred)
        if (text_starts_with(name, bar->start))
            return refuse(error, "tunable-refused", "%s is refused, since %s", name, bar->reason);
    struct tuning *tuning = tunings_find(*tunings, name);
    if (!tuning) {
        tuning = APPEND(*tunings);
        tuning->name = xstrdup(name);
    }
    free(tuning->value);
    tuning->value = xstrdup(value);
    return true;
}

bool tunings_check_together(struct tunings tunings, struct error *error)
{
    EACH(tuning, tunings)
        if (tunings_find(tunings, rival_of(tuning->name)))
            return refuse(
                error, "conflicting-options",
                "setting either of %s and %s zeroes the other; give each a --variant of its own",
                tuning->name, rival_of(tuning->name));
    return true;
}

/* `device` is NULL for a sysctl. */
static void add_knob(struct knobs *knobs, const struct tuning *tuning, const char *device)
{
    *APPEND(*knobs) = (struct knob){
        .name = xstrdup(tuning->name),
        .value = text_clone(tuning->value),
        .device = text_clone(device),
        .fingerprint = device ? xstrdup(device_identify(device).fingerprint.text) : NULL,
    };
}

/* With native NVMe multipath, requests queue on the paths. The head device only reads ahead, and
 * splits transfers by a size limit of its own before a path does. */
static void add_knobs_of_device(struct knobs *knobs, const struct tuning *tuning,
                                const struct device *device)
{
    if (!blockstack_queues_on_paths(device) || text_equal(tuning->name, READ_AHEAD)) {
        add_knob(knobs, tuning, device->name);
        return;
    }
    EACH(path, device->paths)
        add_knob(knobs, tuning, *path);
    if (text_equal(tuning->name, QUEUE_PREFIX "max_sectors_kb"))
        add_knob(knobs, tuning, device->name);
}

void knobs_add(struct knobs *knobs, const struct tuning *tuning, struct devices stack)
{
    AUTO_FREE struct devices drives = {0};
    devices_list_drives(stack, &drives);
    if (!is_of_queue(tuning->name)) {
        add_knob(knobs, tuning, NULL);
        return;
    }
    const struct devices meant = text_equal(tuning->name, READ_AHEAD) ? stack : drives;
    EACH(device, meant) {
        if (device->kind == DEVICE_PARTITION)
            knobs_add(knobs, tuning, device->members);
        else
            add_knobs_of_device(knobs, tuning, device);
    }
}

static void add_present(struct knobs *knobs, const struct knob *beside, const char *name)
{
    struct knob knob = *beside;
    knob.name = (char *)name;
    AUTO_FREE char *value = knob_read(&knob);
    if (!value)
        return;
    knob.value = value;
    EACH(other, *knobs)
        if (fields_equal(&knob_fields, other, &knob))
            return;
    fields_copy(&knob_fields, APPEND(*knobs), &knob);
}

void knobs_add_present(struct knobs *knobs, const struct knob *knob)
{
    add_present(knobs, knob, knob->name);
    add_present(knobs, knob, rival_of(knob->name));
    if (!knob->device)
        return;
    EACH_IN_ARRAY(follower, queue_followers)
        add_present(knobs, knob, *follower);
    if (!text_equal(knob->name, SCHEDULER))
        return;
    AUTO(strings) own = sysfs_entries("/sys/class/block/%s/queue/iosched", knob->device);
    EACH(name, own)
        add_present(knobs, knob, label_of(QUEUE_PREFIX "iosched/%s", *name).text);
}

char *knob_path(const struct knob *knob)
{
    if (!is_sound(knob->name) || is_of_queue(knob->name) != (knob->device != NULL))
        return NULL;
    if (knob->device)
        return strchr(knob->device, '/') || *knob->device == '.'
                   ? NULL
                   : xasprintf("/sys/class/block/%s/%s", knob->device, knob->name);
    char *path = xasprintf("/proc/sys/%s", knob->name);
    for (char *dot = path; (dot = strchr(dot, '.'));)
        *dot = '/';
    return path;
}

struct label knob_title(const struct knob *knob)
{
    return label_of("%s%s%s", knob->name, knob->device ? " of " : "", text_or(knob->device, ""));
}

char *knob_read(const struct knob *knob)
{
    AUTO_FREE char *path = knob_path(knob);
    AUTO_FREE char *text = path ? sysfs_choice("%s", path) : NULL;
    return text ? with_single_spaces(text) : NULL;
}

bool knob_is_set(const struct knob *knob)
{
    AUTO_FREE char *present = knob_read(knob);
    return text_equal(present, knob->value);
}

static bool is_whole_number(const char *text)
{
    return !text[strspn(text, "-0123456789")];
}

static bool refuse_missing(const struct knob *knob, const char *path, struct error *error)
{
    const char *leaf = strrchr(path, '/') + 1;
    AUTO(strings) names = sysfs_entries("%.*s", (int)(leaf - path), path);
    return refuse(error, "no-such-tunable", "this kernel has no %s%s%s", knob_title(knob).text,
                  names.count ? "; the nearest is " : "", text_or(text_nearest(leaf, &names), ""));
}

bool knob_check(const struct knob *knob, struct error *error)
{
    AUTO_FREE char *path = knob_path(knob);
    AUTO_FREE char *present = knob_read(knob);
    struct stat status;
    if (!path || stat(path, &status) < 0)
        return refuse_missing(knob, text_or(path, "/"), error);
    if (!present)
        return refuse(
            error, "tunable-refused",
            "%s cannot be read, so aiload could not restore it after the sweep; leave it out",
            knob_title(knob).text);
    if (!(status.st_mode & S_IWUSR))
        return refuse(error, "tunable-refused",
                      "%s is read-only, so a sweep cannot vary it; leave it out",
                      knob_title(knob).text);
    if (is_whole_number(present) && !is_whole_number(knob->value))
        return refuse(error, "bad-value",
                      "%s takes a plain whole number, such as its present %s, and not '%.80s'",
                      knob_title(knob).text, present, knob->value);
    return true;
}

bool knob_write(const struct knob *knob, struct error *error)
{
    AUTO_FREE char *path = knob_path(knob);
    AUTO_CLOSE const int fd = open(text_or(path, ""), O_WRONLY | O_CLOEXEC);
    const int cause = fd < 0 ? errno : file_write_all(fd, knob->value, strlen(knob->value));
    if (!cause)
        return true;
    AUTO_FREE char *shown = path ? sysfs_text("%s", path) : NULL;
    return fail(error, "cannot set %s to %.80s: %s (it reads '%s')", knob_title(knob).text,
                knob->value, strerror(cause), text_or(shown, ""));
}
