#include "engine/sweep/origin.h"

#include "engine/host/blockstack.h"
#include "engine/host/device_identity.h"
#include "engine/host/mount_identity.h"
#include "engine/host/mountinfo.h"
#include "engine/provision/vet.h"
#include "reports/record/record.h"
#include "workloads/loader.h"

/* The result of any attempt at a cell, with that label unless it is NULL. A sweep that was stored
 * without its origin has only these to go by. */
static json_object *earlier_result(const struct sweep *sweep, const char *label)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_JSON json_object *wanted = js_new_text(label);
    if (sweep->store.folder)
        folder_list_at(AT_FDCWD, sweep->store.folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        struct error ignored;
        AUTO_FREE char *path = xasprintf("%s/%s", sweep->store.folder, names.items[i]);
        AUTO_JSON json_object *record =
            text_starts_with(names.items[i], "cell-") ? record_load(path, &ignored) : NULL;
        if (record && (!label || json_object_equal(js_get(record, "label"), wanted)))
            return json_object_get(record);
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
    struct settings *settings = sweep->settings;
    json_object *stored = js_get(sweep->state, "settings");
    AUTO_JSON json_object *earlier =
        js_get(sweep->state, "workload") ? NULL : earlier_result(sweep, NULL);
    if (earlier)
        keep_workload(sweep->state, js_text(earlier, "workload.source"),
                      js_flag(earlier, "workload.built_in"));
    if (settings_given(settings, SETTING_WORKLOAD) && js_get(sweep->state, "workload")) {
        if (!workload_check_stored(settings->workload, js_get(sweep->state, "workload"), error))
            return false;
        settings->origins[SETTING_WORKLOAD] =
            FROM_DEFAULT; /* however it was spelt, it is the same */
    }
    if (settings->devices.count && settings->devices.count == js_length(js_get(stored, "devices")))
        js_set(stored, "devices", js_new_strings(&settings->devices));
    return true;
}

static bool establish_workload(const struct sweep *sweep, struct error *error)
{
    struct workload workload;
    if (js_get(sweep->state, "workload"))
        return true;
    if (!workload_load(&workload, sweep->settings->workload, error))
        return false;
    keep_workload(sweep->state, workload.source, workload.built_in);
    workload_free(&workload);
    return true;
}

static bool check_folder(const struct sweep *sweep, size_t index, const char *folder,
                         struct error *error)
{
    AUTO_JSON json_object *now = mountinfo_describe("", folder);
    return mount_check_same(js_at(js_get(sweep->state, "mounts"), index), now, error);
}

bool origin_check_folder(const struct sweep *sweep, const struct variant *variant,
                         struct error *error)
{
    return check_folder(sweep, (size_t)(variant - sweep->matrix.variants), variant->folder, error);
}

static bool establish_folders(const struct sweep *sweep, struct error *error)
{
    AUTO_JSON json_object *mounts = js_new_array();
    for (size_t i = 0; i < sweep->matrix.count; i++) {
        const struct variant *variant = &sweep->matrix.variants[i];
        json_object *stored = js_at(js_get(sweep->state, "mounts"), i);
        AUTO_JSON json_object *earlier = stored ? NULL : earlier_result(sweep, variant->label);
        json_object *now = js_append(mounts, mountinfo_describe("", variant->folder));
        if (!mount_check_same(stored ? stored : js_at(js_get(earlier, "host.mounts"), 0), now,
                              error))
            return false;
    }
    js_set(sweep->state, "mounts", json_object_get(mounts));
    return true;
}

/* An image's figures include the file system that holds it. */
static bool establish_image_folder(const struct sweep *sweep, struct error *error)
{
    AUTO_FREE char *folder = realpath(sweep->settings->image_dir, NULL);
    if (!folder) /* image_check says so */
        return true;
    if (!check_folder(sweep, 0, folder, error))
        return fail_at(error, "--image-dir");
    js_append(js_set(sweep->state, "mounts", js_new_array()), mountinfo_describe("", folder));
    return true;
}

/* Whether the drives beneath the devices could be those that an earlier cell ran on. */
static bool fit_earlier_cell(const struct sweep *sweep, json_object *stacks)
{
    AUTO_JSON json_object *earlier = earlier_result(sweep, NULL);
    json_object *stored = js_get(js_at(js_get(earlier, "host.mounts"), 0), "devices");
    return !stored || mount_drives_are_alike(stored, stacks);
}

/* A dry run destroys nothing, so it only passes the request on. */
static bool ask_for_devices(const struct sweep *sweep, struct error *error)
{
    AUTO_FREE char *names = strings_join(&sweep->settings->devices, " ");
    refuse(error,
           "the sweep began on %s, but cannot tell whether that still means the same "
           "drives; make sure, and name the devices again after --resume %s",
           names, sweep->settings->resume);
    strings_addf(&sweep->settings->notices, "warning: %s", error->message);
    return !sweep->settings->execute;
}

static bool refuse_device(const char *path, struct error *error)
{
    return refuse(error,
                  "%s is not the device that the sweep began on, so it is left alone; name the "
                  "sweep's own devices as they are called now, or start a new sweep",
                  path);
}

/* Where fingerprints cannot settle it, the user's word does, unless a cell's inventory differs. */
static bool establish_devices(struct sweep *sweep, bool named, struct error *error)
{
    const struct strings *paths = &sweep->settings->devices;
    AUTO_STRINGS struct strings stored = {0};
    AUTO_STRINGS struct strings lasting = {0};
    AUTO_JSON json_object *stacks = js_new_array();
    const char *stranger = NULL;
    js_strings(js_get(sweep->state, "devices.fingerprints"), &stored);
    for (size_t i = 0; i < paths->count; i++) {
        AUTO_FREE char *name = device_name_at(paths->items[i]);
        if (!name)
            return refuse(error, "%s is not a block device", paths->items[i]);
        const struct device_identity identity = device_identify(name);
        if (!strings_contain(&stored, identity.fingerprint.text) && (!stranger || identity.lasting))
            stranger = paths->items[i];
        if (identity.lasting)
            strings_add(&lasting, identity.fingerprint.text);
        strings_add(&sweep->chosen, identity.fingerprint.text);
        js_append(stacks, blockstack_describe("", name));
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
    if (settings->dirs.count)
        return establish_folders(sweep, error);
    if (settings->image_bytes)
        return establish_image_folder(sweep, error);
    return sweep_cells_left(sweep) == 0 ||
           establish_devices(sweep, settings->operands.count > 0, error);
}
