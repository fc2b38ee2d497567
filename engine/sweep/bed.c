#include "engine/sweep/bed.h"

#include "config/base/words.h"
#include "engine/host/drive_counters.h"
#include "engine/host/mountinfo.h"
#include "engine/host/receipt.h"
#include "engine/provision/provision.h"
#include "engine/provision/remount.h"
#include "engine/provision/teardown.h"
#include "engine/sweep/origin.h"

struct recipe bed_recipe(const struct sweep *sweep, const struct variant *variant,
                         const struct strings *devices, const char *mount_point)
{
    struct recipe recipe = variant->recipe;
    recipe.devices = devices;
    recipe.chosen = sweep->chosen.count ? &sweep->chosen : NULL;
    recipe.mount_point = mount_point;
    recipe.volume = sweep->settings->volume;
    recipe.wipe = sweep->may_wipe;
    recipe.keeps_allocation = sweep->settings->image_bytes > 0;
    return recipe;
}

static char *mount_point_of(const struct sweep *sweep)
{
    AUTO_FREE char *inside = xasprintf("%s/mnt", sweep->output.path);
    return provision_resolve(inside);
}

static void say_nothing(const char *line)
{
    (void)line;
}

/* Slices would repeat the same commands every few seconds. */
static struct observer observer_of(const struct sweep *sweep, bool is_repeated)
{
    struct observer observer = *sweep->observer;
    if (is_repeated && sweep->matrix.variants.count && sweep_takes_slices(sweep))
        observer.notice = say_nothing;
    return observer;
}

static bool build(struct sweep *sweep, const struct variant *variant, const char *mount_point,
                  struct error *error)
{
    AUTO(strings) loop = {0};
    strings_add(&loop, sweep->image.device.text);
    const bool on_image = sweep->image.fd >= 0;
    const struct recipe recipe =
        bed_recipe(sweep, variant, on_image ? &loop : &sweep->settings->devices, mount_point);
    AUTO(provision_outcome) outcome = {0};
    const struct observer observer = observer_of(sweep, sweep->bed.build >= sweep->matrix.families);
    const bool is_built = provision(&recipe, true, &observer, &outcome, error);
    /* What turns up on the devices from now on is not what the user agreed to destroy. */
    sweep->may_wipe = on_image;
    sweep->bed.family = is_built ? matrix_family_of(&sweep->matrix, variant) : NULL;
    sweep->bed.build += is_built;
    return is_built;
}

static bool ready_mount(struct sweep *sweep, const struct variant *variant, const char *mount_point,
                        struct error *error)
{
    if (!sweep->bed.family)
        return build(sweep, variant, mount_point, error);
    if (!matrix_remounts(&sweep->matrix, variant))
        return is_mount_point(mount_point) || fail(error, "%s has been unmounted", mount_point);
    const struct observer observer = observer_of(sweep, true);
    AUTO(strings) fingerprints = sweep_fingerprints(sweep);
    return remount_attach(mount_point, variant->recipe.mount_options, &fingerprints, &observer,
                          error);
}

/* A variant that leaves a tunable alone is compared at whatever value that has. */
static void note_in_force(struct tunings *tuned, const struct tuning *tuning, struct devices stack)
{
    if (FIND(noted, *tuned, text_equal(noted->name, tuning->name)))
        return;
    AUTO(knobs) knobs = {0};
    AUTO(strings) values = {0};
    knobs_add(&knobs, tuning, stack);
    EACH(knob, knobs) {
        AUTO_FREE char *value = knob_read(knob);
        strings_add_once(&values, text_or(value, "absent"));
    }
    *APPEND(*tuned) = (struct tuning){xstrdup(tuning->name), strings_join(&values, ", ")};
}

static bool tune(struct sweep *sweep, const struct variant *variant, struct error *error)
{
    AUTO(mount) mount = mountinfo_describe(sweep->bed.folder);
    AUTO(knobs) wanted = retune_knobs(variant->tunings, mount.devices);
    if (!retune_apply(sweep->output.path, wanted, &sweep->bed.locks, error))
        return false;
    EACH(other, sweep->matrix.variants)
        EACH(tuning, other->tunings)
            note_in_force(&sweep->bed.tuned, tuning, mount.devices);
    return true;
}

bool bed_enter(struct sweep *sweep, const struct variant *variant, struct error *error)
{
    AUTO_FREE char *folder = variant->folder ? xstrdup(variant->folder) : mount_point_of(sweep);
    if (!(variant->folder ? origin_check_folder(sweep, variant, error)
                          : ready_mount(sweep, variant, folder, error)))
        return false;
    sweep->bed.folder = xstrdup(folder);
    sweep->bed.mount_options = variant->recipe.mount_options;
    return tune(sweep, variant, error);
}

/* XFS, for one, answers a sync from its log, and writes the inodes themselves only now. */
static bool unmount(const char *mount_point, struct flush *flush, struct error *error)
{
    AUTO(mount) mount = mountinfo_describe(mount_point);
    const double before_bytes = drives_written_bytes((struct mounts){&mount, 1});
    double seconds = 0;
    const bool good = remount_detach(mount_point, &seconds, error);
    flush->seconds += seconds;
    flush->bytes += drives_written_bytes((struct mounts){&mount, 1}) - before_bytes;
    return good;
}

bool bed_leave(struct sweep *sweep, const struct variant *variant, struct flush *flush,
               struct error *error)
{
    AUTO_FREE char *folder = sweep->bed.folder;
    AUTO(strings) commands = {0};
    const bool restored = retune_restore(sweep->output.path, true, &commands, error);
    retune_unlock(&sweep->bed.locks);
    tunings_free(&sweep->bed.tuned);
    sweep->bed.folder = NULL;
    return restored &&
           (!folder || !matrix_remounts(&sweep->matrix, variant) || unmount(folder, flush, error));
}

bool bed_make_way(struct sweep *sweep, const struct variant *next, struct error *error)
{
    if (!sweep->bed.family || (next && variants_can_share(next, sweep->bed.family)))
        return true;
    AUTO(strings) commands = {0};
    sweep->bed.family = NULL;
    return bed_clear(sweep, true, &commands, error) ||
           fail(error, "cannot tear the file system down, so the sweep stops: %s", error->message);
}

bool bed_has_leftover(const struct sweep *sweep)
{
    AUTO_FREE char *mount_point = mount_point_of(sweep);
    AUTO(strings) fingerprints = sweep_fingerprints(sweep);
    AUTO_FREE char *device = remount_find(mount_point, &fingerprints);
    return device || is_mount_point(mount_point);
}

static void add_command(struct strings *commands, const char *const *words)
{
    AUTO(strings) list = {0};
    words_add(&list, words);
    strings_take(commands, strings_as_command(&list));
}

/* Only once it is mounted can teardown see that it holds nobody else's files. */
bool bed_clear(const struct sweep *sweep, bool execute, struct strings *commands,
               struct error *error)
{
    AUTO_FREE char *mount_point = mount_point_of(sweep);
    AUTO(strings) fingerprints = sweep_fingerprints(sweep);
    AUTO_FREE char *device = remount_find(mount_point, &fingerprints);
    /* After a kill the last options are not known, and any will do to take it apart. */
    const char *options = text_or(sweep->bed.mount_options, "defaults");
    if (device)
        strings_take(commands, remount_command(mount_point, options, device));
    if (device && !execute) {
        add_command(commands,
                    (const char *const[]){"aiload", "teardown", "--execute", mount_point, NULL});
        return true;
    }
    const struct observer observer = observer_of(sweep, sweep->bed.build > sweep->matrix.families);
    if (device && !remount_attach(mount_point, options, &fingerprints, &observer, error))
        return false;
    if (is_mount_point(mount_point))
        return teardown(mount_point, execute, &observer, commands, error);
    if (execute)
        receipt_remove(mount_point);
    return true;
}
