#include "engine/store/bucket/keys.h"

#include "workloads/stored.h"

#define ENCRYPTED_SUFFIX "-sse"
#define MAX_SET_NAME_BYTES 90

struct label keys_set_name(const struct workload *workload, bool is_encrypted)
{
    return label_of("%.90s%s", layout_set_name(workload).text,
                    is_encrypted ? ENCRYPTED_SUFFIX : "");
}

char *keys_set_of(const char *key)
{
    const size_t length = strcspn(key, "/");
    AUTO_FREE char *name = xstrndup(key, length);
    if (text_ends_with(name, ENCRYPTED_SUFFIX))
        name[length - strlen(ENCRYPTED_SUFFIX)] = 0;
    const bool is_set = key[length] && length <= MAX_SET_NAME_BYTES && layout_is_set_name(name);
    return is_set ? xstrndup(key, length) : NULL;
}

/* Scratch files lie apart, so that one listing finds all that a killed run left. */
struct request keys_request(const struct object_set *set, enum request_kind kind, const char *path)
{
    return request_of(set->bucket, kind, "%s/%s%s", set->name,
                      strstr(path, "/_") ? SCRATCH_FOLDER : "", path);
}

struct request keys_note_request(const struct object_set *set, enum request_kind kind,
                                 const char *path)
{
    return request_of(set->bucket, kind, "%s/" SCRATCH_FOLDER "%s" UPLOAD_NOTE_SUFFIX, set->name,
                      path);
}

static bool locate_path(const struct manifest *manifest, const char *path, struct stream_id *stream,
                        uint32_t *file)
{
    AUTO(strings) parts = strings_of(path, "/");
    uint64_t job = 0;
    uint64_t instance = 0;
    uint64_t folder = 0;
    uint64_t number = 0;
    if (parts.count != 4 || strstr(path, "//") || !layout_is_job_folder(parts.items[0], &job))
        return false;
    EACH(component, manifest->components) {
        if (!layout_is_numbered(parts.items[1], label_of("%s-", text_or(component->name, "")).text,
                                "", component->instances, &instance))
            continue;
        if (!layout_is_numbered(parts.items[2], "dir-", "", UINT32_MAX, &folder) ||
            !layout_is_numbered(parts.items[3], "file-", ".dat", component->count, &number))
            return false;
        *stream = (struct stream_id){
            (uint32_t)job, (uint16_t)(component - manifest->components.items), (uint16_t)instance};
        *file = (uint32_t)number;
        return folder == number / MAX(component->per_directory, 1u);
    }
    return false;
}

/* The rest of the key after the set's name and `folder`; NULL if it lies elsewhere. */
static const char *path_in(const struct object_set *set, const char *folder, const char *key)
{
    const size_t length = strlen(set->name);
    if (strncmp(key, set->name, length) != 0 || key[length] != '/' ||
        !text_starts_with(key + length + 1, folder))
        return NULL;
    const char *path = key + length + 1 + strlen(folder);
    return *path == '/' || text_ends_with(path, "/") ? NULL : path;
}

bool keys_locate(const struct object_set *set, const char *key, struct stream_id *stream,
                 uint32_t *file)
{
    const char *path = path_in(set, "", key);
    return path && locate_path(&set->manifest, path, stream, file);
}

static bool is_scratch_path(const char *path)
{
    AUTO(strings) parts = strings_of(path, "/");
    uint64_t job = 0;
    return parts.count == 3 && !strstr(path, "//") && layout_is_job_folder(parts.items[0], &job) &&
           layout_is_scratch_folder(parts.items[1]) && layout_is_scratch_file(parts.items[2]);
}

char *keys_noted_path(const struct object_set *set, const char *key)
{
    const char *note = path_in(set, SCRATCH_FOLDER, key);
    if (!note || !text_ends_with(note, UPLOAD_NOTE_SUFFIX))
        return NULL;
    AUTO_FREE char *path = xstrndup(note, strlen(note) - strlen(UPLOAD_NOTE_SUFFIX));
    struct stream_id stream;
    uint32_t file = 0;
    return is_scratch_path(path) || locate_path(&set->manifest, path, &stream, &file)
               ? xstrdup(path)
               : NULL;
}

bool keys_is_scratch(const struct object_set *set, const char *key)
{
    const char *path = path_in(set, SCRATCH_FOLDER, key);
    AUTO_FREE char *noted = keys_noted_path(set, key);
    return noted || (path && is_scratch_path(path));
}
