#include "engine/provision/provision.h"

#include <libgen.h>
#include <libmount/libmount.h>

#include "config/base/files.h"
#include "config/base/words.h"
#include "engine/host/receipt.h"
#include "engine/host/spawn.h"

DEFINE_FIELDS(provision_outcome, INLINE(provision_outcome, receipt, receipt),
              FIELD(provision_outcome, executed), INLINE(provision_outcome, warnings, warning_list),
              FIELDS(provision_outcome, fstab, mdadm_conf));

char *provision_resolve(const char *path)
{
    char *real = realpath(path, NULL);
    if (real || text_equal(path, "."))
        return real ? real : xstrdup(path);
    AUTO_FREE char *for_parent = xstrdup(path);
    AUTO_FREE char *for_name = xstrdup(path);
    AUTO_FREE char *parent = provision_resolve(dirname(for_parent));
    return xasprintf("%s/%s", text_equal(parent, "/") ? "" : parent, basename(for_name));
}

static bool check_mount_point(const char *path, struct error *error)
{
    AUTO(strings) names = {0};
    if (strstr(path, "/../") || text_ends_with(path, "/.."))
        return refuse(error, "unusable-folder",
                      "--mount: %s passes through a folder that does not exist; create it, or give "
                      "a simpler path",
                      path);
    if (!folder_list_at(AT_FDCWD, path, &names)) {
        if (errno == ENOENT)
            return true;
        return refuse(error, "unusable-folder", "--mount: cannot use %s: %m", path);
    }
    if (is_mount_point(path))
        return refuse(
            error, "already-mounted",
            "--mount: something is mounted on %s already; unmount it, or name another folder",
            path);
    if (!receipt_check_mounted(path, error))
        return false;
    if (names.count)
        return refuse(error, "foreign-files",
                      "--mount: %s is not empty, and a mount would hide its files; name an empty "
                      "or new folder",
                      path);
    return true;
}

void provision_warnings(struct vetted devices, struct warning_list *warnings)
{
    const struct vetted_device *smallest = devices.items;
    const struct vetted_device *largest = smallest;
    EACH(device, devices) {
        smallest = device->size_bytes < smallest->size_bytes ? device : smallest;
        largest = device->size_bytes > largest->size_bytes ? device : largest;
        if (device->signatures)
            add_warning(warnings, "wipes-data", "--wipe destroys %s", device->signatures);
    }
    if (smallest != largest)
        add_warning(warnings, "unequal-devices",
                    "the devices are unequal in size (%s has %s, %s has %s), so either the speed "
                    "will vary across the volume or some space will be unused",
                    smallest->path, format_size((double)smallest->size_bytes).text, largest->path,
                    format_size((double)largest->size_bytes).text);
}

static struct receipt draft_receipt(const struct recipe *recipe, struct vetted devices,
                                    const struct build *build)
{
    struct receipt receipt = {.format = RECEIPT_FORMAT,
                              .created_utc = xstrdup(format_utc(time(NULL)).text),
                              .mount_point = xstrdup(recipe->mount_point),
                              .made_mount_point = build->makes_mount_point,
                              .fs = xstrdup(recipe->fs),
                              .volume = xstrdup(build->volume),
                              .device = xstrdup(build->device)};
    EACH(device, devices)
        strings_add(&receipt.members, device->path);
    script_lines(&build->script, &receipt.commands);
    return receipt;
}

/* Device names change from boot to boot, so teardown goes by these. */
static void note_identities(struct receipt *receipt)
{
    receipt->uuid = device_uuid(receipt->device);
    EACH(member, receipt->members) {
        AUTO_FREE char *uuid = device_uuid(*member);
        if (uuid)
            strings_add(&receipt->member_uuids, uuid);
    }
}

static bool carry_out(struct build *build, struct receipt *receipt, struct error *error)
{
    struct script *script = &build->script;
    const char *mount_point = receipt->mount_point;
    if (!script_run(script, build->mount_step, error)) {
        script_undo(script, 0);
        return false;
    }
    note_identities(receipt);
    /* Once beneath the mount, and once on it. */
    if (receipt_write(mount_point, receipt, error) && script_run(script, script->count, error) &&
        receipt_write(mount_point, receipt, error))
        return true;
    if (script_undo(script, build->mount_step)) {
        receipt_remove(mount_point);
        script_undo(script, 0);
    }
    return false;
}

static void add_boot_lines(struct provision_outcome *outcome, const struct recipe *recipe)
{
    const struct receipt *receipt = &outcome->receipt;
    AUTO_FREE char *place = mnt_mangle(recipe->mount_point);
    outcome->fstab = xasprintf("UUID=%s %s %s %s,nofail 0 0", text_or(receipt->uuid, "<from mkfs>"),
                               place, recipe->fs, recipe->mount_options);
    if (!text_equal(receipt->volume, "md"))
        return;
    AUTO(strings) words = {0};
    WORDS_ADD(&words, "mdadm", "--detail", "--brief", receipt->device);
    if (!outcome->executed || !spawn_run(&words, &outcome->mdadm_conf, IGNORED))
        outcome->mdadm_conf = xasprintf("ARRAY %s metadata=1.2 UUID=<from mdadm>", receipt->device);
}

static bool check_again(const struct recipe *recipe, struct vetted before, struct error *error)
{
    if (geteuid() != 0)
        return refuse(error, "needs-root", "--execute needs root; use sudo");
    AUTO(vetted) now = {0};
    if (!devices_vet(recipe->devices, recipe->wipe, &now, error))
        return false;
    if (!fields_equal(&vetted_fields, &now, &before))
        return refuse(error, "device-changed",
                      "the devices changed while they were being checked, so nothing was done; "
                      "check their names with lsblk, and try again");
    return true;
}

static bool check_chosen(const struct recipe *recipe, struct vetted devices, struct error *error)
{
    EACH(device, devices)
        if (recipe->chosen && !strings_contain(recipe->chosen, device->fingerprint))
            return refuse(error, "device-changed",
                          "%s is no longer the device that was chosen, so nothing was done; check "
                          "its name with lsblk, and try again",
                          device->path);
    return true;
}

static void build_free(struct build *build)
{
    script_free(&build->script);
}

bool provision(const struct recipe *recipe, bool execute, const struct observer *observer,
               struct provision_outcome *outcome, struct error *error)
{
    AUTO(vetted) devices = {0};
    if (!devices_vet(recipe->devices, recipe->wipe, &devices, error) ||
        !check_chosen(recipe, devices, error) || !check_mount_point(recipe->mount_point, error))
        return false;
    AUTO(build) build = {0};
    recipe_plan(recipe, devices, &build);
    build.script.observer = observer;
    outcome->receipt = draft_receipt(recipe, devices, &build);
    outcome->executed = execute;
    if (!script_check_programs(&build.script, error))
        return false;
    provision_warnings(devices, &outcome->warnings);
    EACH(warning, outcome->warnings.sentences)
        observer_say(observer, "warning: %s", *warning);
    if (execute &&
        (!check_again(recipe, devices, error) || !carry_out(&build, &outcome->receipt, error)))
        return false;
    add_boot_lines(outcome, recipe);
    return true;
}
