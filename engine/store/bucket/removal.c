#include "engine/store/bucket/removal.h"

#include "engine/io/clock.h"
#include "engine/store/bucket/client.h"
#include "engine/store/bucket/diagnosis.h"
#include "engine/store/bucket/listing.h"

#define KEYS_PER_BATCH 1000 /* the protocol's limit */
#define BATCHES_AT_ONCE 8
/* A listing may skip keys while they are being deleted, so passes go on until one finds none. */
#define MAX_PASSES 10

/* Once through the listing. */
struct pass {
    struct removal *removal;
    xmlNode *batch; /* that is being filled, or NULL */
    uint32_t batch_keys, batches_under_way;
    uint64_t found, objects, bytes; /* The first has the delete markers too. */
    long listing_status;
    uint64_t speaks_ns;
    bool has_failed;
    struct error *error;
};

/* The reply says 200, and names each key that it did not delete. */
static bool check_batch(const struct request *request, struct error *error)
{
    if (!request_succeeded(request))
        return diagnose(request, error);
    AUTO_XML xmlDoc *document = reply_parse(&request->reply);
    XML_EACH(child, xmlDocGetRootElement(document)) {
        AUTO_FREE char *code = xml_is(child, "Error") ? reply_value(child, "Code") : NULL;
        if (!xml_is(child, "Error") || text_is_one_of(code, "NoSuchKey NoSuchVersion"))
            continue;
        AUTO_FREE char *key = reply_value(child, "Key");
        AUTO_FREE char *message = reply_value(child, "Message");
        AUTO_FREE char *said = xasprintf("%s: %s", or_unknown(code), or_unknown(message));
        AUTO_FREE char *quote = diagnosis_quote(request->bucket, said);
        return fail(error, "the server would not delete %s (%s)", or_unknown(key), quote);
    }
    return true;
}

static void on_batch_end(struct request *request)
{
    struct pass *pass = request->owner;
    pass->has_failed |= !check_batch(request, pass->has_failed ? IGNORED : pass->error);
    pass->batches_under_way--;
    request_free(request);
    free(request);
}

/* Once a second, so that removing a few objects passes without a word. */
static void show_progress(const struct removal *removal, uint64_t *speaks_ns)
{
    if (clock_now_ns() < *speaks_ns)
        return;
    *speaks_ns = clock_now_ns() + NS_PER_S;
    if (removal->observer)
        observer_phase(removal->observer, removal->bucket->location, "removing objects");
}

static void wait_for_batches(struct pass *pass, uint32_t left)
{
    show_progress(pass->removal, &pass->speaks_ns);
    while (pass->batches_under_way > left) {
        client_attend(pass->removal->bucket->client, pass->speaks_ns);
        show_progress(pass->removal, &pass->speaks_ns);
    }
}

static void send_batch(struct pass *pass)
{
    const struct removal *removal = pass->removal;
    wait_for_batches(pass, BATCHES_AT_ONCE - 1);
    struct request *request = xcalloc(1, sizeof *request);
    *request = (struct request){removal->bucket,   REQUEST_DELETE,           .posts = true,
                                .needs_md5 = true, .may_take_minutes = true, .on_end = on_batch_end,
                                .owner = pass};
    request_set_document(request, pass->batch);
    request_add_parameter(request, "delete", "");
    xml_release_tree(&pass->batch);
    pass->batch = NULL;
    pass->batch_keys = 0;
    pass->batches_under_way++;
    client_start(removal->bucket->client, request);
}

static void add_to_batch(struct pass *pass, const struct listed *item)
{
    if (!pass->batch) {
        pass->batch = xml_new("Delete");
        xml_add(pass->batch, "Quiet", "true");
    }
    xmlNode *object = xml_add(pass->batch, "Object", NULL);
    xml_addf(object, "Key", "%s%s", pass->removal->bucket->root, item->key);
    if (item->id)
        xml_add(object, "VersionId", item->id);
    pass->found++;
    pass->objects += !item->is_delete_marker;
    pass->bytes += item->size_bytes;
    if (++pass->batch_keys == KEYS_PER_BATCH)
        send_batch(pass);
}

static struct pass make_pass(struct removal *removal, enum listing_kind kind, struct error *error)
{
    struct pass pass = {.removal = removal, .speaks_ns = clock_now_ns() + NS_PER_S, .error = error};
    AUTO(listing) listing = listing_of(removal->bucket, kind, "%s", removal->prefix);
    for (const struct listed *item; (item = listing_next(&listing, error));)
        if (removal->is_ours(item->key, removal->context))
            add_to_batch(&pass, item);
    if (pass.batch)
        send_batch(&pass);
    wait_for_batches(&pass, 0);
    pass.has_failed |= listing.has_failed;
    pass.listing_status = listing.status;
    return pass;
}

/* Returns the last pass, which found nothing unless it failed. */
static struct pass make_passes(struct removal *removal, enum listing_kind kind, struct error *error)
{
    for (uint32_t passes = 1;; passes++) {
        struct pass pass = make_pass(removal, kind, error);
        if (pass.found && !pass.has_failed && passes == MAX_PASSES)
            pass.has_failed =
                !fail(error, "the server still lists objects that it said it had deleted");
        if (pass.has_failed || !pass.found)
            return pass;
        removal->objects += pass.objects;
        removal->bytes += pass.bytes;
    }
}

static bool count_staying(struct removal *removal, struct error *error)
{
    AUTO(listing) listing = listing_of(removal->bucket, LIST_VERSIONS, "%s", removal->prefix);
    for (const struct listed *item; (item = listing_next(&listing, error));) {
        if (item->is_delete_marker || !removal->is_ours(item->key, removal->context))
            continue;
        removal->staying_versions++;
        removal->staying_bytes += item->size_bytes;
    }
    return !listing.has_failed;
}

bool removal_run(struct removal *removal, struct error *error)
{
    if (text_equal(removal->bucket->facts.versioning, "off"))
        return !make_passes(removal, LIST_OBJECTS, error).has_failed;
    const struct pass of_versions = make_passes(removal, LIST_VERSIONS, error);
    if (!of_versions.has_failed)
        return true;
    const long status = of_versions.listing_status;
    if (status != 200 && status != 403 && status != 501)
        return false;

    /* Keys that may not delete versions can still hide the objects. */
    if (make_passes(removal, LIST_OBJECTS, error).has_failed)
        return false;
    removal->may_keep_versions = status != 200;
    return status != 200 || count_staying(removal, error);
}

static bool is_that_key(const char *key, const void *wanted)
{
    return text_equal(key, wanted);
}

bool removal_of_key(const struct bucket *bucket, const char *key, struct error *error)
{
    if (!text_equal(bucket->facts.versioning, "off"))
        return removal_run(&(struct removal){bucket, key, is_that_key, .context = key}, error);
    AUTO(request) request = request_of(bucket, REQUEST_DELETE, "%s", key);
    if (!client_perform(bucket->client, &request))
        return diagnose(&request, error);
    return true;
}

bool removal_abort_uploads(const struct removal *removal, struct error *error)
{
    const struct bucket *bucket = removal->bucket;
    AUTO(listing) listing = listing_of(bucket, LIST_UPLOADS, "%s", removal->prefix);
    for (const struct listed *item; (item = listing_next(&listing, error));) {
        if (!item->id || !removal->is_ours(item->key, removal->context))
            continue;
        AUTO(request) request = request_of(bucket, REQUEST_DELETE, "%s", item->key);
        request_add_parameter(&request, "uploadId", item->id);
        if (!client_perform(bucket->client, &request) && request.reply.status != 404)
            return diagnose(&request, error);
    }
    return !listing.has_failed;
}

static bool is_scratch(const char *key, const void *set)
{
    return keys_is_scratch(set, key);
}

/* MinIO lists an upload only to one who knows its whole key, which is why there are notes. */
static bool abort_noted_upload(const struct object_set *set, const char *note, struct error *error)
{
    AUTO_FREE char *path = keys_noted_path(set, note);
    if (!path)
        return true;
    const struct request upload = keys_request(set, REQUEST_PUT, path);
    return removal_abort_uploads(
        &(struct removal){set->bucket, upload.key, is_that_key, .context = upload.key}, error);
}

static bool abort_noted_uploads(const struct removal *scratch, const struct object_set *set,
                                bool *has_any, struct error *error)
{
    AUTO(listing) listing = listing_of(set->bucket, LIST_OBJECTS, "%s", scratch->prefix);
    uint64_t speaks_ns = clock_now_ns() + NS_PER_S;
    for (const struct listed *item; (item = listing_next(&listing, error)); *has_any = true) {
        show_progress(scratch, &speaks_ns);
        if (!abort_noted_upload(set, item->key, error))
            return false;
    }
    return !listing.has_failed;
}

bool removal_abort_noted_uploads(const struct object_set *set, const struct observer *observer,
                                 struct error *error)
{
    AUTO_FREE char *prefix = xasprintf("%s/" SCRATCH_FOLDER, set->name);
    const struct removal scratch = {set->bucket, prefix, .observer = observer};
    return abort_noted_uploads(&scratch, set, &(bool){false}, error);
}

bool removal_of_scratch(const struct object_set *set, uint32_t job, const struct observer *observer,
                        struct error *error)
{
    AUTO_FREE char *prefix = job == ALL_JOBS ? xasprintf("%s/" SCRATCH_FOLDER, set->name)
                                             : xasprintf("%s/" SCRATCH_FOLDER "%s/", set->name,
                                                         layout_job_folder(job).text);
    struct removal removal = {set->bucket, prefix, is_scratch, set, .observer = observer};
    bool has_any = false;
    if (!abort_noted_uploads(&removal, set, &has_any, error))
        return false;
    if (!has_any && text_equal(set->bucket->facts.versioning, "off"))
        return true;
    return removal_run(&removal, error);
}

void removal_tidy(struct object_set *set, uint32_t job, const struct observer *observer)
{
    struct error error;
    if (set->is_untidy || removal_of_scratch(set, job, observer, &error))
        return;
    set->is_untidy = true;
    observer_say(observer,
                 "warning: scratch objects or unfinished uploads may stay under %s, until the next "
                 "run or aiload clean: %s [scratch-stays]",
                 set->bucket->location, error.message);
}
