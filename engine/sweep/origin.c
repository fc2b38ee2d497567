#include "engine/sweep/origin.h"

#include "config/base/json.h"
#include "config/settings.h"
#include "engine/host/blockstack.h"
#include "engine/host/device_identity.h"
#include "engine/host/mount_identity.h"
#include "engine/host/mountinfo.h"
#include "reports/record/load.h"
#include "workloads/loader.h"

/* The result of any attempt at a cell, with that label unless it is NULL. A sweep that was stored
 * without its origin has only these to go by. */
static struct record *earlier_result(const struct sweep *sweep, const char *label)
{
    AUTO(strings) names = {0};

    if (sweep->output.path)
        folder_list_at(AT_FDCWD, sweep->output.path, &names);
    EACH(name, names) {
        AUTO_FREE char *path = xasprintf("%s/%s", sweep->output.path, *name);
        struct record *record =
            text_starts_with(*name, "cell-") ? record_load(path, NULL, IGNORED) : NULL;
        if (record && (!label || text_stored_as(label, record->label)))
            return record;
        record_release(&record);
    }
    return NULL;
}

static void keep_workload(json_object *state, const char *source, bool built_in)
{
    json_object *workload = js_set(state, "workload", js_new_object());
    js_set_text(workload, "source", source);
    js_set_flag(workload, "built_in", built_in);
}

bool origin_take_up(struct sweep *sweep, struct error *error)
{
    const struct settings *settings = sweep->settings;
    json_object *stored = js_get(sweep->state, "settings");
    AUTO_RECORD struct record *earlier =
        js_get(sweep->state, "workload") ? NULL : earlier_result(sweep, NULL);
    if (earlier)
        keep_workload(sweep->state, earlier->workload.source, earlier->workload.built_in);
    if (settings_given(settings, SETTING(run.workload)) && js_get(sweep->state, "workload") &&
        !workload_check_stored(settings->run.workload, js_text(sweep->state, "workload.source"),
                               js_flag(sweep->state, "workload.built_in"), error))
        return false;
    if (settings->devices.count && settings->devices.count == js_length(js_get(stored, "devices")))
        js_set(stored, "devices", js_new_strings(&settings->devices));
    return true;
}

static bool establish_workload(const struct sweep *sweep, struct error *error)
{
    struct workload workload;
    if (js_get(sweep->state, "workload"))
        return true;
    if (!workload_load(&workload, sweep->settings->run.workload, error))
        return false;
    keep_workload(sweep->state, workload.source, workload.built_in);
    workload_free(&workload);
    return true;
}

/* Appends the folder's mount to `seen`. `label` names the variant whose earlier result may stand in
 * for a mount that was not stored. */
static bool check_folder(const struct sweep *sweep, size_t index, const char *folder,
                         const char *label, struct mounts *seen, struct error *error)
{
    AUTO(mounts) stored = {0};
    fields_load(&mounts_fields, js_get(sweep->state, "mounts"), &stored);
    AUTO_RECORD struct record *earlier =
        label && index >= stored.count ? earlier_result(sweep, label) : NULL;
    const struct mount *was = index < stored.count ? &stored.items[index]
                              : earlier            ? earlier->host.mounts.items
                                                   : NULL;
    struct mount *now = APPEND(*seen);
    *now = mountinfo_describe("", folder);
    if (!mount_check_same(was, now, error))
        return false;
    /* Cells say what they ran with, but slices are described only once. */
    return !was || !sweep_takes_slices(sweep) || text_equal(was->options, now->options) ||
           refuse(error, "mount-changed",
                  "%s was mounted with %s when the sweep began, and now has %s", folder,
                  or_unknown(was->options), or_unknown(now->options));
}

bool origin_check_folder(const struct sweep *sweep, const struct variant *variant,
                         struct error *error)
{
    AUTO(mounts) seen = {0};
    return check_folder(sweep, (size_t)(variant - sweep->matrix.variants.items), variant->folder,
                        NULL, &seen, error);
}

static bool establish_folders(const struct sweep *sweep, struct error *error)
{
    AUTO(mounts) seen = {0};
    for (size_t i = 0; i < sweep->matrix.variants.count; i++)
        if (!check_folder(sweep, i, sweep->matrix.variants.items[i].folder,
                          sweep->matrix.variants.items[i].label, &seen, error))
            return false;
    js_set(sweep->state, "mounts", fields_store(&mounts_fields, &seen));
    return true;
}

/* An image's figures include the file system that holds it. */
static bool establish_image_folder(const struct sweep *sweep, struct error *error)
{
    AUTO_FREE char *folder = realpath(sweep->settings->image_dir, NULL);
    if (!folder) /* image_check says so */
        return true;
    AUTO(mounts) seen = {0};
    if (!check_folder(sweep, 0, folder, NULL, &seen, error))
        return fail_at(error, "--image-dir");
    js_set(sweep->state, "mounts", fields_store(&mounts_fields, &seen));
    return true;
}

/* Whether the drives beneath the devices could be those that an earlier cell ran on. */
static bool fit_earlier_cell(const struct sweep *sweep, struct devices stacks)
{
    AUTO_RECORD struct record *earlier = earlier_result(sweep, NULL);
    return !earlier || !earlier->host.mounts.count ||
           mount_drives_are_alike(earlier->host.mounts.items[0].devices, stacks);
}

/* A dry run destroys nothing, so it only passes the request on. */
static bool ask_for_devices(struct sweep *sweep, struct error *error)
{
    AUTO_FREE char *names = strings_join(&sweep->settings->devices, " ");
    refuse(error, "device-unconfirmed",
           "the sweep began on %s, but cannot tell whether that still means the same drives; make "
           "sure, and name the devices again after --resume %s",
           names, sweep->settings->resume);
    strings_addf(&sweep->notices, "warning: %s", error->message);
    return !sweep->settings->execute;
}

static bool refuse_device(const char *path, struct error *error)
{
    return refuse(error, "device-changed",
                  "%s is not the device that the sweep began on, so it is left alone; name the "
                  "sweep's own devices as they are called now, or start a new sweep",
                  path);
}

/* Where fingerprints cannot settle it, the user's word does, unless a cell's inventory differs. */
static bool establish_devices(struct sweep *sweep, bool named, struct error *error)
{
    const struct strings *paths = &sweep->settings->devices;
    AUTO(strings) stored = {0};
    AUTO(strings) lasting = {0};
    AUTO(devices) stacks = {0};
    const char *stranger = NULL;
    js_strings(js_get(sweep->state, "devices.fingerprints"), &stored);
    EACH(path, *paths) {
        AUTO_FREE char *name = device_name_at(*path);
        if (!name)
            return refuse(error, "unusable-device", "%s is not a block device", *path);
        const struct device_identity identity = device_identify(name);
        if (!strings_contain(&stored, identity.fingerprint.text) && (!stranger || identity.lasting))
            stranger = *path;
        if (identity.lasting)
            strings_add(&lasting, identity.fingerprint.text);
        strings_add(&sweep->chosen, identity.fingerprint.text);
        AUTO(device) stack = blockstack_describe("", name);
        fields_copy(&device_fields, APPEND(stacks), &stack); /* as a result would have it */
    }
    JS_EACH(fingerprint, js_get(sweep->state, "devices.lasting"))
        if (stranger && !strings_contain(&sweep->chosen, js_text(fingerprint, "")))
            return refuse_device(stranger, error);
    if (stranger && !named)
        return ask_for_devices(sweep, error);
    if (stranger && !fit_earlier_cell(sweep, stacks))
        return refuse_device(paths->count > 1 ? "one of those named" : stranger, error);
    json_object *devices = js_set(sweep->state, "devices", js_new_object());
    js_set(devices, "fingerprints", js_new_strings(&sweep->chosen));
    js_set(devices, "lasting", js_new_strings(&lasting));
    return true;
}

bool origin_establish(struct sweep *sweep, struct error *error)
{
    const struct settings *settings = sweep->settings;
    if (!establish_workload(sweep, error))
        return false;
    if (sweep->matrix.on_folders)
        return establish_folders(sweep, error);
    if (settings->image_bytes)
        return establish_image_folder(sweep, error);
    return (!sweep_takes_slices(sweep) && sweep_cells_left(sweep) == 0) ||
           establish_devices(sweep, settings->operands.count > 0, error);
}
