#include "reports/judge/write_back.h"

#include "config/base/json.h"

/* The kernel's defaults, for an inventory that lacks them. XFS pushes its log as often. */
#define USUAL_EXPIRY_S 30
#define USUAL_WAKING_S 5

/* The starts of their names. An option that is the default shows as the absence of these. */
static const char *const deferring[] = {
    "noatime",           "relatime",   "nodiratime",     "lazytime",
    "commit=",           "discard",    "nodiscard",      "sync",
    "dirsync",           "wsync",      "data=",          "nobarrier",
    "barrier",           "nodelalloc", "flushoncommit",  "logbsize=",
    "logbufs=",          "vm.dirty",   "vm.laptop_mode", "fs.xfs.xfssyncd",
    "queue/wbt_lat_usec"};

/* As KEY=VALUE, or a bare option. */
static struct strings settings_of(const struct record *run)
{
    struct strings settings = {0};
    EACH(mount, run->host.mounts)
        strings_split(&settings, text_or(mount->options, ""), ",");
    EACH(tunable, run->tuned)
        strings_addf(&settings, "%s=%s", tunable->key, text_or(tunable->value, ""));
    return settings;
}

static double seconds_or(json_object *tree, const char *centiseconds_path, double usual_s)
{
    const double seconds = js_number(tree, centiseconds_path) / 100;
    return isnan(seconds) ? usual_s : seconds;
}

double write_back_seconds(const struct record *run)
{
    AUTO(strings) settings = settings_of(run);
    double seconds = fmax(USUAL_EXPIRY_S,
                          seconds_or(run->tree, "host.vm.dirty_expire_centisecs", USUAL_EXPIRY_S));
    EACH(setting, settings) {
        if (text_starts_with(*setting, "commit="))
            seconds = fmax(seconds, strtod(strchr(*setting, '=') + 1, NULL));
        if (text_starts_with(*setting, "fs.xfs.xfssyncd_centisecs="))
            seconds = fmax(seconds, strtod(strchr(*setting, '=') + 1, NULL) / 100);
    }
    return seconds + seconds_or(run->tree, "host.vm.dirty_writeback_centisecs", USUAL_WAKING_S);
}

static void add_unmatched(const struct strings *own, const struct strings *other,
                          struct strings *names)
{
    EACH(setting, *own) {
        AUTO_FREE char *name = xstrndup(*setting, strcspn(*setting, "="));
        EACH_IN_ARRAY(start, deferring)
            if (text_starts_with(*setting, *start) && !strings_contain(other, *setting))
                strings_add_once(names, name);
    }
}

void write_back_differences(const struct record *a, const struct record *b, struct strings *names)
{
    AUTO(strings) first = settings_of(a);
    AUTO(strings) second = settings_of(b);
    add_unmatched(&first, &second, names);
    add_unmatched(&second, &first, names);
}
