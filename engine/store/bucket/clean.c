#include "engine/store/bucket/clean.h"

#include "engine/store/bucket/contact.h"
#include "engine/store/bucket/diagnosis.h"
#include "engine/store/bucket/lease.h"
#include "engine/store/bucket/listing.h"
#include "engine/store/bucket/object_set.h"
#include "engine/store/bucket/removal.h"

/* Of the objects that are left, so that a large foreign tree does not flood the terminal. */
#define MAX_NAMED 20

struct place {
    struct bucket *bucket;
    struct lease *lease; /* NULL where there is nothing to remove */
    uint64_t staying_versions, staying_bytes;
    bool may_keep_versions;
};
DECLARE_LIST(places, struct place);

static void places_free(struct places *places)
{
    EACH(place, *places)
        lease_give_up(place->lease);
    free(places->items);
}

/* A prefix that holds nothing is not written to, not even for a lease. */
static bool claim(struct place *place, const char *location, const struct store_options *options,
                  struct error *error)
{
    bool has_marker = false;
    place->bucket = contact_bucket(location, options, error);
    if (!place->bucket || !object_set_check_root(place->bucket, &has_marker, error))
        return false;
    AUTO(listing) listing = listing_of(place->bucket, LIST_FOLDERS, "%s", "");
    if (!has_marker && !listing_next(&listing, error))
        return !listing.has_failed;
    place->lease = lease_take(place->bucket, 0, error);
    return place->lease != NULL;
}

static bool is_file(const char *key, const void *set)
{
    struct stream_id stream;
    uint32_t file = 0;
    return keys_locate(set, key, &stream, &file);
}

static bool is_file_or_scratch(const char *key, const void *set)
{
    return is_file(key, set) || keys_is_scratch(set, key);
}

/* The manifest goes last, since it is what shows the rest to be aiload's. */
static bool remove_set(struct place *place, const struct object_set *set,
                       const struct observer *observer, struct clean_outcome *outcome,
                       struct error *error)
{
    AUTO_FREE char *prefix = xasprintf("%s/", set->name);
    struct removal files = {place->bucket, prefix, is_file_or_scratch, set, .observer = observer};
    if (!removal_of_scratch(set, ALL_JOBS, observer, error))
        return false;
    /* The notes have led to every upload, unless someone removed them. Keys that may not list
     * uploads are no reason to leave the objects. */
    removal_abort_uploads(&files, IGNORED);
    if (!removal_run(&files, error) ||
        !removal_of_key(place->bucket, keys_request(set, REQUEST_DELETE, MANIFEST_FILE).key, error))
        return false;
    place->staying_versions += files.staying_versions;
    place->staying_bytes += files.staying_bytes;
    place->may_keep_versions |= files.may_keep_versions;
    *APPEND(outcome->removed) = (struct removed_set){
        xstrdup(place->bucket->location), xstrdup(set->name), files.objects, files.bytes};
    return true;
}

static bool remove_sets(struct place *place, const struct clean_order *order,
                        struct clean_outcome *outcome, struct error *error)
{
    AUTO(strings) names = {0};
    if (!object_set_list_names(place->bucket, &names, error))
        return false;
    EACH(name, names) {
        if (order->only_set && !text_equal(*name, order->only_set))
            continue;
        AUTO(object_set) set = {.bucket = place->bucket, .name = xstrdup(*name)};
        const enum manifest_state state = object_set_read_manifest(&set, error);
        if (state == MANIFEST_CLOSED)
            return false;
        if (state == MANIFEST_GOOD && !remove_set(place, &set, order->observer, outcome, error))
            return false;
    }
    return true;
}

/* The marker stays while anything else does. `left` is NULL if other sets are meant to stay. */
static bool remove_marker(const struct bucket *bucket, struct strings *left, struct error *error)
{
    AUTO(listing) listing = listing_of(bucket, LIST_OBJECTS, "%s", "");
    uint64_t count = 0;
    for (const struct listed *item; count <= MAX_NAMED && (item = listing_next(&listing, error));) {
        if (!*item->key || text_ends_with(item->key, "/") ||
            text_equal(item->key, DATA_ROOT_MARKER) || lease_is_key(item->key))
            continue;
        if (left)
            strings_addf(left, "%s/" DATA_ROOT_NAME "/%s", bucket->location,
                         count < MAX_NAMED ? item->key : " (and more)");
        count++;
    }
    if (listing.has_failed)
        return false;
    return count || removal_of_key(bucket, DATA_ROOT_MARKER, error);
}

static void warn_of_versions(const struct place *place, struct strings *warnings)
{
    const char *location = place->bucket->location;
    if (place->staying_versions)
        strings_addf(
            warnings,
            "%" PRIu64 " old versions (%s) stay under %s/" DATA_ROOT_NAME ", and still cost "
            "money, because the server would not delete them; remove them with keys that "
            "may delete versions, or with a lifecycle rule [versions-stay]",
            place->staying_versions, format_size((double)place->staying_bytes).text, location);
    else if (place->may_keep_versions)
        strings_addf(warnings,
                     "these keys may not list versions, so if the bucket keeps them, all that was "
                     "removed under %s/" DATA_ROOT_NAME " stays as old versions and still costs "
                     "money; look with other keys, or set a lifecycle rule [versions-stay]",
                     location);
}

bool bucket_clean(const struct clean_order *order, struct clean_outcome *outcome,
                  struct error *error)
{
    AUTO(places) places = {0};
    EACH(location, order->locations)
        if (!claim(APPEND(places), *location, order->options, error))
            return false;
    EACH(place, places) {
        if (!place->lease)
            continue;
        if (!remove_sets(place, order, outcome, error) ||
            !remove_marker(place->bucket, order->only_set ? NULL : &outcome->left, error))
            return diagnosis_fails(error, "cannot clean %s, so some of its objects stay",
                                   place->bucket->location);
        warn_of_versions(place, &outcome->warnings);
    }
    return true;
}
