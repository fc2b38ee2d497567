#include "engine/provision/provision.h"

#include <errno.h>
#include <libgen.h>
#include <libmount/libmount.h>
#include <unistd.h>

#include "engine/host/receipt.h"
#include "engine/host/spawn.h"
#include "engine/provision/vet.h"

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
    AUTO_STRINGS struct strings names = {0};
    if (strstr(path, "/../") || text_ends_with(path, "/.."))
        return refuse(error, "--mount: %s passes through a folder that does not exist", path);
    if (!folder_list_at(AT_FDCWD, path, &names))
        return errno == ENOENT ||
               refuse(error, "--mount: cannot use %s: %s", path, strerror(errno));
    if (is_mount_point(path))
        return refuse(error, "--mount: something is mounted on %s already", path);
    return receipt_check_mounted(path, error) &&
           (names.count == 0 ||
            refuse(error, "--mount: %s is not empty, and a mount would hide its files", path));
}

json_object *provision_warnings(json_object *devices)
{
    json_object *warnings = js_new_array();
    json_object *smallest = js_at(devices, 0);
    json_object *largest = smallest;
    JS_EACH(device, devices) {
        smallest =
            js_count(device, "size_bytes") < js_count(smallest, "size_bytes") ? device : smallest;
        largest =
            js_count(device, "size_bytes") > js_count(largest, "size_bytes") ? device : largest;
        if (js_text(device, "signatures"))
            js_append_textf(warnings, "--wipe destroys %s", js_text(device, "signatures"));
    }
    if (smallest != largest)
        js_append_textf(
            warnings,
            "the devices are unequal in size (%s has %s, %s has %s), so speed will vary with the "
            "offset, or space go unused",
            js_text(smallest, "path"), format_size(js_number(smallest, "size_bytes")).text,
            js_text(largest, "path"), format_size(js_number(largest, "size_bytes")).text);
    return warnings;
}

static json_object *draft_receipt(const struct recipe *recipe, json_object *devices,
                                  const struct build *build)
{
    json_object *receipt = js_new_object();
    js_set_count(receipt, "format", RECEIPT_FORMAT);
    js_set_text(receipt, "created_utc", format_utc(time(NULL)).text);
    js_set_text(receipt, "mount_point", recipe->mount_point);
    js_set_flag(receipt, "made_mount_point", build->makes_mount_point);
    js_set_text(receipt, "fs", recipe->fs);
    js_set_text(receipt, "volume", build->volume);
    js_set_text(receipt, "device", build->device);
    json_object *members = js_set(receipt, "members", js_new_array());
    JS_EACH(device, devices)
        js_append(members, js_copy(js_get(device, "path")));
    js_set(receipt, "commands", script_lines(&build->script));
    return receipt;
}

/* Device names change from boot to boot, so teardown goes by these. */
static void note_identities(json_object *receipt, const struct build *build)
{
    AUTO_FREE char *uuid = device_uuid(build->device);
    js_set_text(receipt, "uuid", uuid);
    json_object *uuids = js_set(receipt, "member_uuids", js_new_array());
    JS_EACH(member, js_get(receipt, "members")) {
        AUTO_FREE char *member_uuid = device_uuid(js_text(member, ""));
        js_append(uuids, js_new_text(member_uuid));
    }
}

static bool carry_out(const struct build *build, const char *mount_point, json_object *receipt,
                      const struct observer *observer, struct error *error)
{
    const struct script *script = &build->script;
    size_t done = 0;
    if (!script_run(script, &done, build->mount_step, observer, error)) {
        script_undo(script, 0, done, observer);
        return false;
    }
    note_identities(receipt, build);
    /* Once beneath the mount, and once on it. */
    if (receipt_write(mount_point, receipt, error) &&
        script_run(script, &done, script->count, observer, error) &&
        receipt_write(mount_point, receipt, error))
        return true;
    if (script_undo(script, build->mount_step, done, observer)) {
        receipt_remove(mount_point);
        script_undo(script, 0, build->mount_step, observer);
    }
    return false;
}

static void add_boot_lines(json_object *receipt, const struct recipe *recipe, bool executed)
{
    AUTO_FREE char *place = mnt_mangle(recipe->mount_point);
    js_set_textf(receipt, "fstab", "UUID=%s %s %s %s,nofail 0 0",
                 js_text_or(receipt, "uuid", "<from mkfs>"), place, recipe->fs,
                 recipe->mount_options);
    js_set_text(receipt, "mdadm_conf", NULL);
    if (!js_text_is(receipt, "volume", "md"))
        return;
    AUTO_STRINGS struct strings words = {0};
    AUTO_FREE char *line = NULL;
    struct error ignored;
    WORDS_ADD(&words, "mdadm", "--detail", "--brief", js_text(receipt, "device"));
    if (executed && spawn_run(&words, &line, &ignored))
        js_set_text(receipt, "mdadm_conf", line);
    else
        js_set_textf(receipt, "mdadm_conf", "ARRAY %s metadata=1.2 UUID=<from mdadm>",
                     js_text(receipt, "device"));
}

static bool check_again(const struct recipe *recipe, json_object *vetted, struct error *error)
{
    if (geteuid() != 0)
        return refuse(error, "--execute needs root; use sudo");
    AUTO_JSON json_object *now = devices_vet(recipe->devices, recipe->wipe, error);
    return now &&
           (json_object_equal(now, vetted) ||
            refuse(error, "the devices changed while they were being checked; nothing was done"));
}

static bool check_chosen(const struct recipe *recipe, json_object *devices, struct error *error)
{
    JS_EACH(device, devices)
        if (recipe->chosen && !strings_contain(recipe->chosen, js_text(device, "fingerprint")))
            return refuse(error, "%s is no longer the device that was chosen; nothing was done",
                          js_text(device, "path"));
    return true;
}

json_object *provision(const struct recipe *recipe, bool execute, const struct observer *observer,
                       struct error *error)
{
    AUTO_JSON json_object *devices = devices_vet(recipe->devices, recipe->wipe, error);
    if (!devices || !check_chosen(recipe, devices, error) ||
        !check_mount_point(recipe->mount_point, error))
        return NULL;
    struct build build;
    recipe_plan(recipe, devices, &build);
    AUTO_JSON json_object *receipt = draft_receipt(recipe, devices, &build);
    AUTO_JSON json_object *warnings = provision_warnings(devices);
    bool good = script_check_programs(&build.script, error);
    JS_EACH(warning, good ? warnings : NULL) {
        AUTO_FREE char *line = xasprintf("warning: %s", js_text(warning, ""));
        observer->notice(line);
    }
    good = good && (!execute || (check_again(recipe, devices, error) &&
                                 carry_out(&build, recipe->mount_point, receipt, observer, error)));
    script_free(&build.script);
    if (!good)
        return NULL;
    js_set_flag(receipt, "executed", execute);
    js_set(receipt, "warnings", json_object_get(warnings));
    add_boot_lines(receipt, recipe, execute);
    return json_object_get(receipt);
}
