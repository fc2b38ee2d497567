#include "engine/sweep/identity.h"

#include "engine/host/blockstack.h"
#include "engine/host/device_identity.h"
#include "engine/host/mount_identity.h"
#include "engine/store/store.h"
#include "reports/record/loader.h"
#include "workloads/loader.h"

/* The result of any attempt at a cell, with that label unless it is NULL. A sweep that was stored
 * without its workload or mounts has only these to go by. */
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

bool identity_check_workload(struct sweep *sweep, const char *named, struct error *error)
{
    struct sweep_workload *stored = &sweep->state.workload;
    AUTO_RECORD struct record *earlier = stored->source ? NULL : earlier_result(sweep, NULL);
    if (earlier) {
        stored->source = text_clone(earlier->workload.source);
        stored->built_in = earlier->workload.built_in;
    }
    if (!named || !stored->source)
        return true;
    return workload_check_stored(named, stored->source, stored->built_in, error);
}

/* Appends the folder's mount to `seen`. `label` names the variant whose earlier result may stand in
 * for a mount that was not stored. */
static bool check_folder(const struct sweep *sweep, size_t index, const char *folder,
                         const char *label, struct mounts *seen, struct error *error)
{
    const struct mount *was = NULL;
    AUTO_RECORD struct record *earlier = NULL;
    if (index < sweep->state.mounts.count)
        was = &sweep->state.mounts.items[index];
    else if (label)
        earlier = earlier_result(sweep, label);
    if (earlier)
        was = earlier->host.mounts.items;
    struct mount *now = APPEND(*seen);
    *now = store_describe(folder, &sweep->run.store);
    if (!mount_check_same(was, now, error))
        return false;
    /* Cells say what they ran with, but slices are described only once. */
    if (was && sweep->takes_slices && !text_equal(was->options, now->options))
        return refuse(error, "mount-changed",
                      "%s was mounted with %s when the sweep began, and now has %s; mount it as "
                      "before, or start a new sweep",
                      folder, or_unknown(was->options), or_unknown(now->options));
    return true;
}

bool identity_check_folder(const struct sweep *sweep, const struct variant *variant,
                           struct error *error)
{
    AUTO(mounts) seen = {0};
    return check_folder(sweep, (size_t)(variant - sweep->matrix.variants.items), variant->folder,
                        NULL, &seen, error);
}

static bool establish_mounts(struct sweep *sweep, struct error *error)
{
    AUTO(mounts) seen = {0};
    EACH(variant, sweep->matrix.variants)
        if (variant->folder &&
            !check_folder(sweep, seen.count, variant->folder, variant->label, &seen, error))
            return false;
    /* An image's figures include the file system that holds it. */
    if (sweep->options.image_bytes) {
        AUTO_FREE char *folder = realpath(sweep->options.image_dir, NULL);
        if (!folder) /* image_check will refuse it. */
            return true;
        if (!check_folder(sweep, 0, folder, NULL, &seen, error))
            return fail_at(error, "--image-dir");
    }
    mounts_free(&sweep->state.mounts);
    fields_copy(&mounts_fields, &sweep->state.mounts, &seen);
    return true;
}

static void add_stack(const struct sweep *sweep, struct devices *stack, const char *folder)
{
    AUTO(mount) mount = store_describe(folder, &sweep->run.store);
    fields_copy(&devices_fields, stack, &mount.devices);
}

struct devices identity_stack(const struct sweep *sweep)
{
    struct devices stack = {0};
    EACH(variant, sweep->matrix.variants)
        if (variant->folder)
            add_stack(sweep, &stack, variant->folder);
    if (sweep->options.image_bytes)
        add_stack(sweep, &stack, sweep->options.image_dir);
    EACH(path, sweep->options.devices) {
        AUTO_FREE char *name = device_name_at(*path);
        if (!name)
            continue;
        AUTO(device) device = blockstack_describe(name);
        fields_copy(&device_fields, APPEND(stack), &device); /* as a result would have it */
    }
    return stack;
}

/* Whether the drives beneath the devices could be those that an earlier cell ran on. */
static bool matches_earlier_cell(const struct sweep *sweep)
{
    AUTO_RECORD struct record *earlier = earlier_result(sweep, NULL);
    if (!earlier || !earlier->host.mounts.count)
        return true;
    AUTO(devices) stack = identity_stack(sweep);
    return mount_drives_are_alike(earlier->host.mounts.items[0].devices, stack);
}

static bool refuse_device(const char *path, struct error *error)
{
    return refuse(error, "device-changed",
                  "%s is not the device that the sweep began on, so it is left alone; name the "
                  "sweep's own devices as they are called now, or start a new sweep",
                  path);
}

/* Where fingerprints cannot settle it, the user's word does, unless a cell's inventory differs. */
static bool establish_devices(struct sweep *sweep, struct error *error)
{
    struct sweep_devices *stored = &sweep->state.devices;
    AUTO(strings) lasting = {0};
    const char *unknown = NULL; /* a device whose fingerprint is not stored */
    EACH(path, sweep->options.devices) {
        AUTO_FREE char *name = device_name_at(*path);
        if (!name)
            return refuse(error, "unusable-device", "%s is not a block device", *path);
        const struct device_identity identity = device_identify(name);
        const char *fingerprint = identity.fingerprint.text;
        if (!strings_contain(&stored->fingerprints, fingerprint) && (!unknown || identity.lasting))
            unknown = *path;
        if (identity.lasting)
            strings_add(&lasting, fingerprint);
        strings_add(&sweep->chosen, fingerprint);
    }
    if (unknown) {
        EACH(fingerprint, stored->lasting)
            if (!strings_contain(&sweep->chosen, *fingerprint))
                return refuse_device(unknown, error);
        if (!sweep->options.names_devices) {
            AUTO_FREE char *names = strings_join(&sweep->options.devices, " ");
            refuse(
                error, "device-unconfirmed",
                "the sweep began on %s, but aiload cannot tell whether those names still mean the "
                "same drives; check them with lsblk, and name the devices again after --resume %s",
                names, sweep->options.resume);
            /* A dry run destroys nothing, so it only passes the request on. */
            strings_addf(&sweep->notices, "warning: %s", error->message);
            return !sweep->options.execute;
        }
        if (!matches_earlier_cell(sweep))
            return refuse_device(sweep->chosen.count > 1 ? "one of those named" : unknown, error);
    }
    strings_free(&stored->fingerprints);
    strings_free(&stored->lasting);
    strings_extend(&stored->fingerprints, &sweep->chosen);
    strings_extend(&stored->lasting, &lasting);
    return true;
}

bool identity_establish(struct sweep *sweep, struct error *error)
{
    struct sweep_workload *stored = &sweep->state.workload;
    if (!stored->source) {
        struct workload workload;
        if (!workload_load(&workload, sweep->run.workload, error))
            return false;
        stored->source = xstrdup(workload.source);
        stored->built_in = workload.built_in;
        strings_extend(&sweep->notices, &workload.remarks);
        workload_free(&workload);
    }
    if (!sweep->options.devices.count)
        return establish_mounts(sweep, error);
    if (!sweep->takes_slices && sweep_cells_left(sweep) == 0)
        return true;
    return establish_devices(sweep, error);
}
