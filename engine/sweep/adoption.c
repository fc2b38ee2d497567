#include "engine/sweep/adoption.h"

#include "config/base/words.h"

#include <libmount/libmount.h>

#define MOUNT_POINT "/mnt/data"
#define ANY_DEVICE "YOUR-DEVICE"

static char *fstab_line(const char *source, const char *mount_point, const char *type,
                        const char *options)
{
    AUTO_FREE char *safe_source = mnt_mangle(source);
    AUTO_FREE char *safe_point = mnt_mangle(mount_point);
    AUTO_FREE char *safe_options = mnt_mangle(options);
    return xasprintf("%s %s %s %s 0 0", safe_source, safe_point, type, safe_options);
}

/* It leaves out --execute, so that a pasted line formats nothing. */
static void add_building(struct settings_to_use *use, const struct sweep *sweep,
                         const struct variant *variant)
{
    const struct recipe *recipe = &variant->recipe;
    const struct strings *devices = &sweep->options.devices;
    AUTO(strings) words = {0};
    WORDS_ADD(&words, "sudo", "aiload", "provision", "--mount", MOUNT_POINT, "--fs", recipe->fs,
              "--mount-options", recipe->mount_options);
    if (*recipe->mkfs_options)
        WORDS_ADD(&words, "--mkfs-options", recipe->mkfs_options);
    if (variant->texts[KEY_CHUNK])
        WORDS_ADD(&words, "--chunk", variant->texts[KEY_CHUNK]);
    if (sweep->options.volume == VOLUME_LVM)
        WORDS_ADD(&words, "--volume", "lvm");
    strings_extend(&words, devices);
    if (!devices->count)
        strings_add(&words, "/dev/" ANY_DEVICE);
    strings_add(&use->commands, "# This prints the commands that build the mount. With --execute "
                                "it runs them, and prints the UUID.");
    strings_take(&use->commands, strings_as_command(&words));
    use->fstab = fstab_line("UUID=YOUR-UUID", MOUNT_POINT, recipe->fs, recipe->mount_options);
}

static char *tuning_command(const struct tunable_change *change)
{
    AUTO(strings) first = {0};
    if (!text_starts_with(change->name, QUEUE_PREFIX)) {
        WORDS_ADD(&first, "sudo", "sysctl", "-w");
        strings_addf(&first, "%s=%s", change->name, change->to);
        return strings_as_command(&first);
    }
    AUTO(strings) second = {0};
    WORDS_ADD(&first, "echo", change->to);
    WORDS_ADD(&second, "sudo", "tee");
    strings_addf(&second, "/sys/class/block/%s/%s", text_or(change->device, ANY_DEVICE),
                 change->name);
    AUTO_FREE char *echo = strings_as_command(&first);
    AUTO_FREE char *tee = strings_as_command(&second);
    return xasprintf("%s | %s", echo, tee);
}

/* A bucket is not mounted, and the root file system has its line already. */
static bool is_worth_a_line(const struct mount *mount)
{
    if (!mount->source || !mount->mount_point || !mount->type || !mount->options)
        return false;
    return !mount->bucket.name && !text_equal(mount->mount_point, "/");
}

static struct settings_to_use settings_of(const struct sweep *sweep, size_t number)
{
    const struct variant *variant = &sweep->matrix.variants.items[number];
    struct settings_to_use use = {0};
    const struct mount *mount =
        number < sweep->state.mounts.count ? &sweep->state.mounts.items[number] : NULL;
    if (!variant->folder)
        add_building(&use, sweep, variant);
    else if (mount && is_worth_a_line(mount))
        use.fstab = fstab_line(mount->source, mount->mount_point, mount->type, mount->options);
    if (variant->tunings.count)
        strings_add(&use.commands, "# These last until a reboot. To keep them, use /etc/sysctl.d, "
                                   "or a udev rule for a queue.");
    EACH(change, sweep->state.dry_run.changes)
        if (text_equal(change->variant, variant->label))
            strings_take(&use.commands, tuning_command(change));
    if (variant->texts[KEY_IO])
        strings_addf(&use.commands, "# Have your programs use %s I/O.", io_mode_names[variant->io]);
    return use;
}

void adoption_note(struct sweep *sweep)
{
    for (size_t i = 0; i < MIN(sweep->state.variants.count, sweep->matrix.variants.count); i++) {
        struct variant_state *entry = &sweep->state.variants.items[i];
        tags_free(&entry->choices);
        EACH(choice, sweep->matrix.variants.items[i].choices)
            *APPEND(entry->choices) = (struct tag){xstrdup(choice->key), xstrdup(choice->value)};
        settings_to_use_free(&entry->to_use);
        entry->to_use = settings_of(sweep, i);
    }
}
