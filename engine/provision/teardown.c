#include "engine/provision/teardown.h"

#include "config/base/files.h"
#include "engine/host/device_identity.h"
#include "engine/host/mountinfo.h"
#include "engine/host/receipt.h"
#include "engine/host/sysfs.h"
#include "engine/provision/script.h"
#include "engine/provision/vet.h"
#include "engine/store/mount/ownership.h"

static bool check_device(const char *path, const struct receipt *receipt, struct error *error)
{
    struct stat status;
    AUTO_FREE char *uuid = device_uuid(path);
    if (stat(path, &status) < 0 || access(path, R_OK) < 0)
        return refuse(error, "unreadable", "cannot check %s: %m; use sudo", path);
    if (!text_equal(receipt->uuid, uuid))
        return refuse(
            error, "device-changed",
            "the file system on %s is not the one that aiload provision made, so it is left alone",
            path);
    AUTO(strings) mount_points = device_mount_points(status.st_rdev);
    AUTO_FREE char *places = strings_join(&mount_points, " and ");
    if (mount_points.count != 1)
        return refuse(error, "device-in-use", "%s is mounted on %s; unmount all but one first",
                      path, places);
    return true;
}

static bool find_members(const struct device *top, const struct receipt *receipt,
                         struct strings *members, struct error *error)
{
    const struct strings uuids = receipt->member_uuids;
    bool same = top->members.count == uuids.count &&
                text_equal(device_kind_names[top->kind], receipt->volume);
    EACH(member, top->members) {
        strings_addf(members, "/dev/%s", member->name);
        AUTO_FREE char *uuid = device_uuid(members->items[members->count - 1]);
        AUTO(strings) holders = sysfs_entries("/sys/class/block/%s/holders", member->name);
        same = same && strings_contain(&uuids, uuid) && holders.count == 1;
    }
    if (!same)
        return refuse(error, "device-changed",
                      "%s is no longer as aiload provision built it; take it apart by hand",
                      top->name);
    return true;
}

static void plan_volume(const struct device *top, const char *device, const struct strings *members,
                        struct script *script)
{
    if (top->kind == DEVICE_MD) {
        SCRIPT_ADD(script, "mdadm", "--stop", device);
        strings_extend(&SCRIPT_ADD(script, "mdadm", "--zero-superblock")->words, members);
        return;
    }
    const char *volume = text_or(top->volume, "");
    AUTO_FREE char *group = xstrndup(volume, strcspn(volume, "-"));
    AUTO_FREE char *logical = xasprintf("%s/data", group);
    SCRIPT_ADD(script, "lvremove", "--yes", logical);
    SCRIPT_ADD(script, "vgremove", group);
    strings_extend(&SCRIPT_ADD(script, "pvremove")->words, members);
}

static bool plan(const char *mount_point, const struct receipt *receipt, struct script *script,
                 struct error *error)
{
    AUTO(mount) mount = mountinfo_describe(mount_point);
    const struct device *top = mount.devices.items;
    if (mount.devices.count != 1)
        return refuse(error, "device-changed",
                      "%s is no longer on the single device that aiload provision used; take it "
                      "apart by hand",
                      mount_point);
    AUTO_FREE char *device = xasprintf("/dev/%s", top->name);
    AUTO(strings) members = {0};
    const bool has_volume = !text_equal(receipt->volume, "none");
    if (!check_device(device, receipt, error) || !device_check_other_names(top->name, error) ||
        (has_volume && !find_members(top, receipt, &members, error)))
        return false;
    if (text_equal(receipt->volume, "lvm") &&
        !text_equal(strrchr(text_or(receipt->device, "/"), '/'),
                    label_of("/%s", text_or(top->volume, "")).text))
        return refuse(error, "device-changed",
                      "the logical volume under %s has been renamed; take it apart by hand",
                      mount_point);
    EACH(part, has_volume ? top->members : mount.devices)
        strings_add(&script->devices, device_identify(part->name).fingerprint.text);
    SCRIPT_ADD(script, "umount", mount_point);
    SCRIPT_ADD(script, "wipefs", "--all", device);
    if (has_volume)
        plan_volume(top, device, &members, script);
    return ownership_check_whole_mount(mount_point, error) && script_check_programs(script, error);
}

static bool carry_out(const struct script *script, const char *mount_point, bool remove_mount_point,
                      struct error *error)
{
    if (geteuid() != 0)
        return refuse(error, "needs-root", "--execute needs root; use sudo");
    AUTO_FREE char *here = getcwd(NULL, 0);
    if (here && path_beneath(here, mount_point))
        return fail(error,
                    "%s cannot be unmounted while it holds the current directory; cd out of it "
                    "[inside-mount]",
                    mount_point);
    for (size_t i = 0; i < script->count; i++)
        if (!script_run_patiently(script, &script->items[i].words, error))
            return i == 0 ? false
                          : fail(error, "%s; %zu of the %zu steps are done", error->message, i,
                                 script->count);
    receipt_remove(mount_point);
    if (remove_mount_point)
        rmdir(mount_point);
    return true;
}

bool teardown(const char *mount_point, bool execute, const struct observer *observer,
              struct strings *commands, struct error *error)
{
    AUTO(receipt) receipt = {0};
    if (!receipt_check_mounted(mount_point, error) ||
        (!receipt_read(mount_point, &receipt, error) && error->status != STATUS_OK))
        return false;
    if (!text_stored_as(mount_point, receipt.mount_point) || !is_mount_point(mount_point))
        return refuse(error, "not-provisioned",
                      "%s is not a mount that aiload provision built, so it is left alone",
                      mount_point);
    AUTO(script) script = {.observer = observer};
    if (!plan(mount_point, &receipt, &script, error))
        return false;
    script_lines(&script, commands);
    return !execute || carry_out(&script, mount_point, receipt.made_mount_point, error);
}
