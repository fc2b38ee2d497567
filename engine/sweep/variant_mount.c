#include "engine/sweep/variant_mount.h"

#include "config/base/words.h"
#include "engine/host/drive_counters.h"
#include "engine/host/receipt.h"
#include "engine/provision/provision.h"
#include "engine/provision/remount.h"
#include "engine/provision/teardown.h"
#include "engine/store/store.h"
#include "engine/sweep/identity.h"

struct recipe variant_recipe(const struct sweep *sweep, const struct variant *variant,
                             const char *mount_point)
{
    struct recipe recipe = variant->recipe;
    recipe.devices = &sweep->options.devices;
    recipe.chosen = sweep->chosen.count ? &sweep->chosen : NULL;
    recipe.mount_point = mount_point;
    recipe.volume = sweep->options.volume;
    recipe.wipe = sweep->options.wipe;
    recipe.keeps_allocation = sweep->options.image_bytes > 0;
    return recipe;
}

/* Those of the devices that the sweep is stored for, and of those that it uses now. */
static struct strings fingerprints_of(const struct sweep *sweep)
{
    struct strings fingerprints = {0};
    strings_extend(&fingerprints, &sweep->state.devices.fingerprints);
    strings_extend(&fingerprints, &sweep->chosen);
    return fingerprints;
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
    if (is_repeated && sweep->takes_slices)
        observer.notice = say_nothing;
    return observer;
}

static bool build(struct sweep *sweep, const struct variant *variant, const char *mount_point,
                  struct error *error)
{
    struct recipe recipe = variant_recipe(sweep, variant, mount_point);
    const bool on_image = sweep->image.fd >= 0;
    AUTO(strings) image = {0};
    strings_add(&image, sweep->image.device.text);
    if (on_image)
        recipe.devices = &image;
    /* This build has its --wipe in `recipe`. What turns up on the devices after it is not what the
     * user agreed to destroy. */
    sweep->options.wipe = on_image;
    AUTO(provision_outcome) outcome = {0};
    const struct observer observer =
        observer_of(sweep, sweep->mount.build >= sweep->matrix.families);
    if (!provision(&recipe, true, &observer, &outcome, error))
        return false;
    sweep->mount.family = variant->family;
    sweep->mount.build++;
    return true;
}

static bool ready_folder(struct sweep *sweep, const struct variant *variant, const char *folder,
                         struct error *error)
{
    if (variant->folder)
        return identity_check_folder(sweep, variant, error);
    if (!sweep->mount.family)
        return build(sweep, variant, folder, error);
    if (variant->remounts) {
        const struct observer observer = observer_of(sweep, true);
        AUTO(strings) fingerprints = fingerprints_of(sweep);
        return remount_attach(folder, variant->recipe.mount_options, &fingerprints, &observer,
                              error);
    }
    if (!is_mount_point(folder))
        return fail(error, "%s has been unmounted", folder);
    return true;
}

/* A variant that leaves a tunable alone is compared at whatever value that has. */
static void note_in_force(struct tunings *tuned, const struct tuning *tuning, struct devices stack)
{
    EACH(noted, *tuned)
        if (text_equal(noted->name, tuning->name))
            return;
    AUTO(knobs) knobs = {0};
    AUTO(strings) values = {0};
    knobs_add(&knobs, tuning, stack);
    EACH(knob, knobs) {
        AUTO_FREE char *value = knob_read(knob);
        strings_add_once(&values, text_or(value, "absent"));
    }
    *APPEND(*tuned) =
        (struct tuning){.name = xstrdup(tuning->name), .value = strings_join(&values, ", ")};
}

bool variant_begin_turn(struct sweep *sweep, const struct variant *variant, struct error *error)
{
    AUTO_FREE char *folder = variant->folder ? xstrdup(variant->folder) : mount_point_of(sweep);
    if (!ready_folder(sweep, variant, folder, error))
        return false;
    sweep->mount.folder = xstrdup(folder);
    sweep->mount.options = variant->recipe.mount_options;
    AUTO(mount) mount = store_describe(folder, &sweep->run.store);
    if (!retune_apply(sweep->output.path, variant->tunings, mount.devices, &sweep->mount.locks,
                      error))
        return false;
    EACH(other, sweep->matrix.variants)
        EACH(tuning, other->tunings)
            note_in_force(&sweep->mount.tuned, tuning, mount.devices);
    return true;
}

bool variant_end_turn(struct sweep *sweep, const struct variant *variant, struct flush *flush,
                      struct error *error)
{
    AUTO_FREE char *folder = sweep->mount.folder;
    AUTO(strings) commands = {0};
    const bool restored = retune_restore(sweep->output.path, true, &commands, error);
    retune_unlock(&sweep->mount.locks);
    tunings_free(&sweep->mount.tuned);
    sweep->mount.folder = NULL;
    if (!restored)
        return false;
    if (!folder || !variant->remounts)
        return true;
    /* XFS, for one, answers a sync from its log, and writes the inodes only when it unmounts. */
    AUTO(mount) mount = store_describe(folder, &sweep->run.store);
    const struct mounts counted = {&mount, 1};
    const double before_bytes = drives_written_bytes(counted);
    double seconds = 0;
    const bool good = remount_detach(folder, &seconds, error);
    flush->seconds += seconds;
    flush->bytes += drives_written_bytes(counted) - before_bytes;
    return good;
}

bool variant_destroy_file_system(struct sweep *sweep, struct error *error)
{
    if (!sweep->mount.family)
        return true;
    AUTO(strings) commands = {0};
    sweep->mount.family = NULL;
    if (!variant_tear_down(sweep, true, &commands, error))
        return fail(error,
                    "cannot tear the file system down, so the sweep stops: %s. Once the cause is "
                    "gone, --resume goes on from here",
                    error->message);
    return true;
}

bool variant_tear_down(const struct sweep *sweep, bool execute, struct strings *commands,
                       struct error *error)
{
    AUTO_FREE char *mount_point = mount_point_of(sweep);
    AUTO(strings) fingerprints = fingerprints_of(sweep);
    AUTO_FREE char *unmounted = remount_find(mount_point, &fingerprints);
    const struct observer observer =
        observer_of(sweep, sweep->mount.build > sweep->matrix.families);
    /* Only in a mounted file system can teardown see that there are nobody else's files. After a
     * kill the last options are not known, and any will do for that. */
    if (unmounted) {
        const char *options = text_or(sweep->mount.options, "defaults");
        strings_take(commands, remount_command(mount_point, options, unmounted));
        if (!execute) {
            AUTO_FREE char *quoted = strings_as_command(&(struct strings){&mount_point, 1});
            strings_addf(commands, "aiload teardown --execute %s", quoted);
            return true;
        }
        if (!remount_attach(mount_point, options, &fingerprints, &observer, error))
            return false;
    }
    if (is_mount_point(mount_point))
        return teardown(mount_point, execute, &observer, commands, error);
    if (execute)
        receipt_remove(mount_point);
    return true;
}
