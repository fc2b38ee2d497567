#include "engine/store/mount/manifest.h"

#include "config/base/json.h"
#include "config/limits.h"
#include "engine/store/mount/data_root.h"
#include "workloads/stored.h"

static DEFINE_FIELDS(set_component, FIELDS(set_component, name, instances, count, per_directory));

static DEFINE_FIELDS(manifest, FIELDS(manifest, workload, bytes_per_job),
                     LIST(manifest, components, set_component));

enum manifest_state manifest_read(int set_fd, const char *set_path, struct manifest *manifest,
                                  struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/" MANIFEST_FILE, set_path);
    AUTO_CLOSE const int fd = data_root_open_file(set_fd, MANIFEST_FILE, O_RDONLY);
    if (fd < 0) {
        const int cause = errno;
        refuse(error, "unreadable", "cannot read %s: %s", path, data_root_error_text(cause));
        return cause == ENOENT ? MANIFEST_MISSING : MANIFEST_CLOSED;
    }
    AUTO_JSON json_object *stored = js_read_fd(fd, path, MAX_INPUT_BYTES, error);
    const uint64_t format = js_count(stored, "format");
    if (format > MANIFEST_FORMAT) {
        refuse(error, "newer-format",
               "%s has format %" PRIu64 ", which is newer than this aiload reads", path, format);
        return MANIFEST_CLOSED;
    }
    if (format == 0 || js_length(js_get(stored, "parameters.components")) == 0) {
        if (stored)
            refuse(error, "unusable-set", "%s is not an aiload manifest", path);
        return MANIFEST_DAMAGED;
    }
    manifest->parameters = js_copy(js_get(stored, "parameters"));
    fields_load(&manifest_fields, manifest->parameters, manifest);
    return MANIFEST_GOOD;
}

bool manifest_describes(const struct manifest *manifest, const struct workload *workload)
{
    AUTO_JSON json_object *wanted = layout_parameters(workload);
    return json_object_equal(manifest->parameters, wanted);
}

void manifest_free(struct manifest *manifest)
{
    fields_free(&manifest_fields, manifest);
    json_object_put(manifest->parameters);
    manifest->parameters = NULL;
}

bool manifest_write(int set_fd, const char *set_path, const struct workload *workload,
                    struct error *error)
{
    AUTO_JSON json_object *manifest = js_new_object();
    js_set_count(manifest, "format", MANIFEST_FORMAT);
    js_set(manifest, "parameters", layout_parameters(workload));
    AUTO_FREE char *text = js_format(manifest);
    return file_replace_at(set_fd, set_path, MANIFEST_FILE, text, error);
}

void ledger_add_up(int set_fd, const char *job_folder, struct holdings *holdings)
{
    AUTO_CLOSE const int job_fd = data_root_open_folder(set_fd, job_folder, false);
    AUTO_CLOSE const int fd = job_fd < 0 ? -1 : data_root_open_file(job_fd, LEDGER_FILE, O_RDONLY);
    if (fd < 0)
        return;
    holdings->jobs++;
    struct ledger_entry entries[4096];
    for (uint64_t offset = 0;; offset += sizeof entries) {
        const ssize_t got = file_read_at(fd, entries, sizeof entries, offset);
        if (got <= 0)
            return;
        for (size_t i = 0; i < (size_t)got / sizeof *entries; i++) {
            holdings->files += entries[i].size_bytes > 0;
            holdings->bytes += entries[i].size_bytes;
        }
    }
}
