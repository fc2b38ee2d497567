#include "engine/provision/provision.h"
#include "config/base/json.h"
#include "engine/cli/command.h"
#include "engine/cli/supervisor.h"
#include "engine/host/receipt.h"
#include "engine/provision/teardown.h"
#include "engine/sweep/sweep.h"

/* Valid as a shell script, so that it can be kept or pasted. */
static char *describe(const struct provision_outcome *outcome)
{
    AUTO(strings) lines = {0};
    if (!outcome->receipt.commands.count)
        return xstrdup("# Nothing is left to undo.\n");
    strings_add(&lines, outcome->executed
                            ? "# These commands were run:"
                            : "# Nothing was changed. With --execute, these commands would run:");
    strings_extend(&lines, &outcome->receipt.commands);
    if (outcome->fstab) {
        strings_add(&lines, "# To keep it over a reboot, add to /etc/fstab:");
        strings_addf(&lines, "#   %s", outcome->fstab);
    }
    if (outcome->mdadm_conf) {
        strings_add(&lines, "# and to mdadm.conf:");
        strings_addf(&lines, "#   %s", outcome->mdadm_conf);
    }
    return strings_as_lines(&lines);
}

static const char *only(const struct strings *values)
{
    return values->count ? values->items[0] : NULL;
}

static bool build(const struct settings *settings, struct error *error)
{
    const struct sweep_options *options = &settings->sweep;
    if (!settings->mount)
        return refuse(error, "missing-option",
                      "--mount is required: name the folder to mount the new file system on, as in "
                      "--mount /mnt/test");
    if (options->fs.count > 1 || options->chunk.count > 1 || options->mkfs_options.count > 1 ||
        options->mount_options.count > 1)
        return refuse(error, "conflicting-options",
                      "provision takes --fs, --chunk, --mkfs-options and --mount-options once "
                      "each; to compare several values, use aiload sweep");
    AUTO_FREE char *mount_point = provision_resolve(settings->mount);
    struct recipe recipe = {.mount_point = mount_point,
                            .devices = &settings->operands,
                            .volume = options->volume,
                            .wipe = options->wipe};
    if (!recipe_choose(&recipe, only(&options->fs), only(&options->chunk),
                       only(&options->mkfs_options), only(&options->mount_options), error))
        return false;
    if (settings->operands.count == 1) {
        if (options->chunk.count)
            return refuse(error, "no-effect",
                          "--chunk sets the chunk size of a stripe, and a single device is not "
                          "striped; leave it out, or name more devices");
        if (settings_given(settings, SETTING(sweep.volume)) && options->volume == VOLUME_MD)
            return refuse(error, "no-effect",
                          "--volume md needs two or more devices; leave it out to put the file "
                          "system on the device itself");
    }
    if (!strstr(recipe.mount_options, "atime"))
        console_say("warning: --mount-options replaces noatime, so reads will update access times; "
                    "add noatime to keep it");
    supervisor_start(STOP_WHEN_TIDY);
    AUTO(provision_outcome) outcome = {0};
    if (!provision(&recipe, settings->execute, &supervised_observer, &outcome, error))
        return false;
    return console_emit(settings->json ? fields_format(&provision_outcome_fields, &outcome)
                                       : describe(&outcome),
                        error);
}

static bool take_apart(const struct settings *settings, struct error *error)
{
    AUTO_FREE char *mount_point = provision_resolve(settings->operands.items[0]);
    supervisor_start(STOP_WHEN_TIDY);
    AUTO(provision_outcome) outcome = {.executed = settings->execute};
    /* A mount with a sweep's files at its top is still a mount. */
    AUTO_FREE char *sweep = is_mount_point(mount_point) ? NULL : stored_sweep_folder(mount_point);
    struct strings *commands = &outcome.receipt.commands;
    const bool good =
        sweep ? sweep_tear_down(sweep, outcome.executed, &supervised_observer, commands, error)
              : teardown(mount_point, outcome.executed, &supervised_observer, commands, error);
    if (!good)
        return false;
    AUTO_JSON json_object *object = js_new_object();
    js_set(object, "commands", js_new_strings(commands));
    js_set_flag(object, "executed", outcome.executed);
    return console_emit(settings->json ? js_format(object) : describe(&outcome), error);
}

const struct command_spec provision_command = {
    .name = "provision",
    .id = COMMAND_PROVISION,
    .operands = "--mount DIR DEVICE...",
    .min_operands = 1,
    .summary = "Stripe blank devices, make a file system on them and mount it",
    .details = "Without --execute, aiload only prints the commands. It refuses devices that are in "
               "use, and devices that hold data unless you give --wipe.",
    .examples = "  # Print the commands for XFS on a RAID0 of nine drives\n"
                "  sudo aiload provision --mount /mnt/test /dev/nvme[1-9]n1\n"
                "  # Build and mount ext4 on an LVM stripe of two drives\n"
                "  sudo aiload provision --mount /mnt/test --volume lvm --fs ext4 --execute "
                "/dev/sdb /dev/sdc",
    .main_options = "mount execute",
    .run = build,
};

const struct command_spec teardown_command = {
    .name = "teardown",
    .id = COMMAND_TEARDOWN,
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Undo what provision built, or what a killed sweep left behind",
    .details = "DIR is the mount point, or the sweep's folder. Without --execute, aiload only "
               "prints the commands.",
    .examples = "  # Unmount and destroy the file system and array that provision built\n"
                "  sudo aiload teardown --execute /mnt/test\n"
                "  # Restore the tunables and remove the mount of a sweep that was killed\n"
                "  sudo aiload teardown --execute results/sweep",
    .main_options = "execute",
    .run = take_apart,
};
