#include "engine/provision/provision.h"
#include "config/base/json.h"
#include "config/settings.h"
#include "engine/cli/command.h"
#include "engine/cli/console.h"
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

static bool check_stripe_options(const struct settings *settings, struct error *error)
{
    if (settings->operands.count > 1)
        return true;
    if (settings->sweep.chunk.count)
        return refuse(error, "no-effect",
                      "--chunk sets the unit of a stripe, and one device makes no stripe; "
                      "leave it out, or name more devices");
    if (settings_given(settings, SETTING(sweep.volume)) && settings->sweep.volume == VOLUME_MD)
        return refuse(error, "no-effect",
                      "--volume md needs two or more devices; leave it out to put the file "
                      "system on the device itself");
    return true;
}

static bool build(const struct settings *settings, struct error *error)
{
    if (!settings->mount)
        return refuse(error, "missing-option",
                      "--mount DIR is required: where should the new file system go?");
    if (settings->sweep.fs.count > 1 || settings->sweep.chunk.count > 1 ||
        settings->sweep.mkfs_options.count > 1 || settings->sweep.mount_options.count > 1)
        return refuse(
            error, "conflicting-options",
            "provision takes --fs, --chunk, --mkfs-options and --mount-options once each");
    AUTO_FREE char *mount_point = provision_resolve(settings->mount);
    struct recipe recipe = {.mount_point = mount_point,
                            .devices = &settings->operands,
                            .volume = settings->sweep.volume,
                            .wipe = settings->sweep.wipe};
    if (!recipe_choose(&recipe, only(&settings->sweep.fs), only(&settings->sweep.chunk),
                       only(&settings->sweep.mkfs_options), only(&settings->sweep.mount_options),
                       error))
        return false;
    if (!check_stripe_options(settings, error))
        return false;
    if (!strstr(recipe.mount_options, "atime"))
        console_say("warning: --mount-options replaces noatime, so reads will update access times; "
                    "add noatime to keep it");
    supervisor_start(STOP_WHEN_TIDY);
    AUTO(provision_outcome) outcome = {0};
    return provision(&recipe, settings->execute, &supervised_observer, &outcome, error) &&
           console_emit(settings->json ? fields_format(&provision_outcome_fields, &outcome)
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
    if (!(sweep ? sweep_tear_down : teardown)(text_or(sweep, mount_point), settings->execute,
                                              &supervised_observer, &outcome.receipt.commands,
                                              error))
        return false;
    AUTO_JSON json_object *object = js_new_object();
    js_set(object, "commands", js_new_strings(&outcome.receipt.commands));
    js_set_flag(object, "executed", outcome.executed);
    return console_emit(settings->json ? js_format(object) : describe(&outcome), error);
}

const struct command_spec provision_command = {
    "provision",
    COMMAND_PROVISION,
    "--mount DIR DEVICE...",
    1,
    SIZE_MAX,
    "Print the commands that build the array and mount; --execute runs them",
    "  sudo aiload provision --mount /mnt/test /dev/nvme[1-9]n1\n"
    "  sudo aiload provision --mount /mnt/test --volume lvm --fs ext4 --execute /dev/sdb /dev/sdc",
    build};

const struct command_spec teardown_command = {"teardown",
                                              COMMAND_TEARDOWN,
                                              "DIR",
                                              1,
                                              1,
                                              "Print the commands that undo what provision built, "
                                              "or a killed sweep left; --execute runs them",
                                              "  sudo aiload teardown --execute /mnt/test\n"
                                              "  sudo aiload teardown --execute results/sweep",
                                              take_apart};
