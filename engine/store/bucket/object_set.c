#include "engine/store/bucket/object_set.h"

#include "engine/store/bucket/client.h"
#include "engine/store/bucket/contact.h"
#include "engine/store/bucket/diagnosis.h"
#include "engine/store/bucket/lease.h"
#include "engine/store/bucket/listing.h"
#include "engine/store/bucket/removal.h"
#include "engine/store/bucket/task.h"

/* A key that ends in a slash stands for a folder, and holds nobody's data. */
static bool find_object(const struct bucket *bucket, const char *prefix, bool *is_found,
                        struct error *error)
{
    AUTO(listing) listing = listing_of(bucket, LIST_OBJECTS, "%s", prefix);
    *is_found = false;
    for (const struct listed *item; !*is_found && (item = listing_next(&listing, error));)
        *is_found = *item->key && !text_ends_with(item->key, "/");
    return !listing.has_failed;
}

bool object_set_check_root(const struct bucket *bucket, bool *has_marker, struct error *error)
{
    AUTO(listing) listing = listing_of(bucket, LIST_FOLDERS, "%s", "");
    bool has_foreign = false;
    *has_marker = false;
    for (const struct listed *item; !*has_marker && (item = listing_next(&listing, error));) {
        AUTO_FREE char *set_name = keys_set_of(item->key);
        *has_marker = text_equal(item->key, DATA_ROOT_MARKER);
        if (*has_marker || has_foreign || set_name || !*item->key || lease_is_key(item->key))
            continue;
        if (!find_object(bucket, item->key, &has_foreign, error))
            return false;
    }
    if (listing.has_failed)
        return false;
    if (has_foreign && !*has_marker)
        return refuse(error, "foreign-files",
                      "%s/" DATA_ROOT_NAME
                      " holds objects but was not made by aiload, so it is left "
                      "alone; use another prefix",
                      bucket->location);
    return true;
}

bool object_set_list_names(const struct bucket *bucket, struct strings *names, struct error *error)
{
    AUTO(listing) listing = listing_of(bucket, LIST_FOLDERS, "%s", "");
    for (const struct listed *item; (item = listing_next(&listing, error));) {
        AUTO_FREE char *name = keys_set_of(item->key);
        if (name)
            strings_add_once(names, name);
    }
    return !listing.has_failed;
}

static char *path_of(const struct object_set *set)
{
    return xasprintf("%s/" DATA_ROOT_NAME "/%s", set->bucket->location, set->name);
}

enum manifest_state object_set_read_manifest(struct object_set *set, struct error *error)
{
    AUTO(request) request = keys_request(set, REQUEST_GET, MANIFEST_FILE);
    if (!client_perform(set->bucket->client, &request)) {
        diagnose(&request, error);
        return text_equal(request.reply.code, "NoSuchKey") ? MANIFEST_MISSING : MANIFEST_CLOSED;
    }
    AUTO_FREE char *folder = path_of(set);
    AUTO_FREE char *path = xasprintf("%s/" MANIFEST_FILE, folder);
    const struct bytes body = {request.reply.body.size ? request.reply.body.data : "",
                               request.reply.body.size};
    manifest_free(&set->manifest);
    return manifest_parse(&body, path, &set->manifest, error);
}

void object_set_free(struct object_set *set)
{
    manifest_free(&set->manifest);
    versions_free(&set->versions);
    free(set->manifest_text);
    free(set->name);
}

static bool check_manifest(struct dataset *set, const struct workload *workload,
                           struct error *error)
{
    struct object_set *objects = set->handle;
    const enum manifest_state state = object_set_read_manifest(objects, error);
    set->exists = state == MANIFEST_GOOD;
    if (state == MANIFEST_CLOSED)
        return false;
    if (set->exists && !manifest_describes(&objects->manifest, workload))
        return refuse(error, "unusable-set",
                      "%s was made with other parameters; remove that data set with aiload clean",
                      set->path);
    bool has_objects = false;
    if (!set->exists &&
        !find_object(objects->bucket, label_of("%s/", objects->name).text, &has_objects, error))
        return false;
    if (has_objects)
        return refuse(error, "unusable-set",
                      "%s has objects but no sound " MANIFEST_FILE
                      ", so aiload cannot tell that they "
                      "are its own; remove them with your own tools, or use another prefix",
                      set->path);
    return true;
}

static bool locate(struct dataset *set, const struct site *site, const struct workload *workload,
                   bool *has_marker, struct error *error)
{
    *set = (struct dataset){0};
    struct bucket *bucket = contact_bucket(site->path, site->options, error);
    if (!bucket)
        return false;
    struct object_set *objects = xcalloc(1, sizeof *objects);
    *objects = (struct object_set){.bucket = bucket,
                                   .name = xstrdup(keys_set_name(workload, bucket->encrypts).text)};
    *set = (struct dataset){.path = path_of(objects),
                            .handle = objects,
                            .capabilities = site->capabilities,
                            .range_bytes = PART_BYTES};
    return object_set_check_root(bucket, has_marker, error);
}

bool object_set_find(struct dataset *set, const struct site *site, const struct workload *workload,
                     struct error *error)
{
    bool has_marker = false;
    return locate(set, site, workload, &has_marker, error) && check_manifest(set, workload, error);
}

/* Takes over the text. */
static bool put_text(struct request request, char *text, struct error *error)
{
    request.text = text;
    request.starts_object = true;
    const bool is_put = client_perform(request.bucket->client, &request);
    if (!is_put)
        diagnose(&request, error);
    request_free(&request);
    return is_put;
}

static bool put_marker_and_manifest(const struct object_set *set, struct error *error)
{
    return put_text(request_of(set->bucket, REQUEST_PUT, DATA_ROOT_MARKER), xstrdup(""), error) &&
           put_text(keys_request(set, REQUEST_PUT, MANIFEST_FILE), xstrdup(set->manifest_text),
                    error);
}

bool object_set_open(struct dataset *set, const struct site *site, const struct workload *workload,
                     const struct path_choice *choice, uint32_t team, struct error *error)
{
    (void)choice;
    bool has_marker = false;
    if (!locate(set, site, workload, &has_marker, error))
        return false;
    struct object_set *objects = set->handle;
    objects->lease = lease_take(objects->bucket, team, error);
    if (!objects->lease || !check_manifest(set, workload, error))
        return false;
    objects->manifest_text = manifest_text(workload);
    if (!(set->exists && has_marker) &&
        !(put_marker_and_manifest(objects, error) && check_manifest(set, workload, error)))
        return false;
    return removal_of_scratch(objects, ALL_JOBS, NULL, error);
}

/* A clean that took the prefix over has removed the manifest, without which no later one could
 * remove what was written since. */
void object_set_close(struct dataset *set)
{
    if (!set->path)
        return;
    struct object_set *objects = set->handle;
    if (!lease_give_up(objects->lease) && objects->manifest_text)
        put_marker_and_manifest(objects, IGNORED);
    object_set_free(objects);
    free(objects);
    free(set->path);
    *set = (struct dataset){0};
}

static struct counts jobs_of(const struct object_set *set)
{
    struct counts jobs = {0};
    AUTO(listing) listing = listing_of(set->bucket, LIST_FOLDERS, "%s/job-", set->name);
    for (const struct listed *item; (item = listing_next(&listing, IGNORED));) {
        const char *folder = item->key + strlen(set->name) + 1;
        uint64_t job = 0;
        if (layout_is_numbered(folder, "job-", "/", MAX_JOBS, &job))
            *APPEND(jobs) = job;
    }
    return jobs;
}

struct counts object_set_list_jobs(const struct dataset *set)
{
    return set->exists ? jobs_of(set->handle) : (struct counts){0};
}

static void add_up(const struct object_set *set, uint32_t job, struct holdings *holdings)
{
    AUTO(listing) listing =
        listing_of(set->bucket, LIST_OBJECTS, "%s/%s/", set->name, layout_job_folder(job).text);
    struct stream_id stream;
    uint32_t file = 0;
    holdings->jobs++;
    for (const struct listed *item; (item = listing_next(&listing, IGNORED));) {
        if (!keys_locate(set, item->key, &stream, &file))
            continue;
        holdings->files++;
        holdings->bytes += item->size_bytes;
    }
}

struct holdings object_set_holdings(const struct dataset *set, const struct workload *workload,
                                    uint32_t job)
{
    (void)workload;
    struct holdings holdings = {0};
    add_up(set->handle, job, &holdings);
    return holdings;
}

bool object_set_has_shared_files(const struct dataset *set, const struct workload *workload,
                                 uint32_t job)
{
    const struct object_set *objects = set->handle;
    for (uint16_t c = 0; c < workload->component_count; c++) {
        const struct file_set *files = &workload->components[c].files;
        if (files->sharing != SHARED_BY_ALL)
            continue;
        char path[LAYOUT_PATH_SIZE];
        layout_file_path(workload, (struct stream_id){job, c, 0}, files->count - 1, path);
        AUTO(request) request = keys_request(objects, REQUEST_HEAD, path);
        if (!client_perform(objects->bucket->client, &request))
            return false;
    }
    return true;
}

bool object_set_list_all(const char *location, const struct store_options *options,
                         struct set_listings *sets, struct error *error)
{
    struct bucket *bucket = contact_bucket(location, options, error);
    AUTO(strings) names = {0};
    if (!bucket || !object_set_list_names(bucket, &names, error))
        return false;
    EACH(name, names) {
        AUTO(object_set) set = {.bucket = bucket, .name = xstrdup(*name)};
        const enum manifest_state state = object_set_read_manifest(&set, error);
        if (state == MANIFEST_CLOSED)
            return false;
        if (state != MANIFEST_GOOD)
            continue;
        struct holdings holdings = {0};
        AUTO(counts) jobs = jobs_of(&set);
        EACH(job, jobs)
            add_up(&set, (uint32_t)*job, &holdings);
        *APPEND(*sets) = (struct set_listing){xstrdup(location), xstrdup(*name),
                                              text_clone(set.manifest.workload),
                                              set.manifest.bytes_per_job, holdings};
    }
    return true;
}
