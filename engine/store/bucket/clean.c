#include "engine/store/bucket/clean.h"

#include "engine/store/bucket/contact.h"
#include "engine/store/bucket/diagnosis.h"
#include "engine/store/bucket/lease.h"
#include "engine/store/bucket/listing.h"
#include "engine/store/bucket/object_set.h"
#include "engine/store/bucket/removal.h"
#include "workloads/stored.h"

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

/* The manifest goes last, since it is what shows the rest to be aiload's. If old versions stay, so
 * does the manifest, and a clean with other keys can finish the work. */
static bool remove_set(struct place *place, const struct object_set *set,
                       const struct observer *observer, struct clean_outcome *outcome,
                       struct error *error)
{
    AUTO_FREE char *prefix = xasprintf("%s/", set->name);
    struct removal files = {place->bucket, prefix, is_file_or_scratch, set, .observer = observer};
    /* Keys that may not abort uploads are no reason to leave the files, but the notes must stay. */
    if (!removal_abort_noted_uploads(set, observer, error)) {
        files.is_ours = is_file;
        removal_run(&files, IGNORED);
        return false;
    }
    /* The notes have led to every upload, unless someone removed them. */
    removal_abort_uploads(&files, IGNORED);
    if (!removal_run(&files, error))
        return false;
    const bool is_gone = !files.staying_versions && !files.may_keep_versions;
    if (is_gone &&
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
        if (!layout_set_is_chosen(*name, order->only_set))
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

static bool is_marker_or_lease(const char *key, const void *unused)
{
    (void)unused;
    return text_equal(key, DATA_ROOT_MARKER) || lease_is_key(key);
}

/* The marker stays while anything else does. `left` is NULL if other sets are meant to stay. */
static bool remove_marker(const struct bucket *bucket, struct strings *left, struct error *error)
{
    AUTO(listing) listing = listing_of(bucket, LIST_OBJECTS, "%s", "");
    uint64_t count = 0;
    for (const struct listed *item; count <= MAX_NAMED && (item = listing_next(&listing, error));) {
        if (!*item->key || text_ends_with(item->key, "/") || is_marker_or_lease(item->key, NULL))
            continue;
        if (left)
            strings_addf(left, "%s/" DATA_ROOT_NAME "/%s", bucket->location,
                         count < MAX_NAMED ? item->key : " (and more)");
        count++;
    }
    if (listing.has_failed)
        return false;
    if (count)
        return true;
    if (text_equal(bucket->facts.versioning, "off"))
        return removal_of_key(bucket, DATA_ROOT_MARKER, error);
    /* Keys that could not delete versions may have left those of their leases. */
    return removal_run(&(struct removal){bucket, "", .is_ours = is_marker_or_lease}, error);
}

static void warn_of_versions(const struct place *place, struct strings *warnings)
{
    const char *location = place->bucket->location;
    const struct label what =
        place->may_keep_versions
            ? label_of("the old versions of all that was removed")
            : label_of("%" PRIu64 " old versions (%s)", place->staying_versions,
                       format_size((double)place->staying_bytes).text);
    if (place->staying_versions || place->may_keep_versions)
        strings_addf(warnings,
                     "%s stay under %s/" DATA_ROOT_NAME " and still cost money, because the server "
                     "would only hide the objects; clean again with keys that may list and delete "
                     "versions, or set a lifecycle rule [versions-stay]",
                     what.text, location);
}

/* Without its manifest, a set that other tools have deleted cannot be shown to be aiload's. */
static void warn_of_hidden_sets(const struct bucket *bucket, struct strings *warnings)
{
    if (text_equal(bucket->facts.versioning, "off"))
        return;
    AUTO(listing) listing = listing_of(bucket, LIST_VERSIONS, "%s", "");
    uint64_t count = 0;
    double bytes = 0;
    for (const struct listed *item; (item = listing_next(&listing, IGNORED));) {
        AUTO_FREE char *set_name = keys_set_of(item->key);
        count += set_name && !item->is_delete_marker;
        bytes += set_name ? (double)item->size_bytes : 0;
    }
    if (count)
        strings_addf(warnings,
                     "%" PRIu64 " old versions (%s) stay under %s/" DATA_ROOT_NAME
                     " and still cost money, because other tools deleted their data set; remove "
                     "them with those tools, or set a lifecycle rule [versions-stay]",
                     count, format_size(bytes).text, bucket->location);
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
        bool is_clean = remove_sets(place, order, outcome, error);
        if (is_clean && !place->staying_versions && !place->may_keep_versions)
            is_clean = remove_marker(place->bucket, order->only_set ? NULL : &outcome->left, error);
        if (!is_clean)
            return diagnosis_fails(error, "cannot clean %s, so some of its objects stay",
                                   place->bucket->location);
        warn_of_versions(place, &outcome->warnings);
        outcome->keeps_versions |= place->staying_versions ||
                                   (place->may_keep_versions && place->bucket->facts.versioning);
    }
    if (!order->only_set && !outcome->left.count && !outcome->warnings.count)
        EACH(place, places)
            warn_of_hidden_sets(place->bucket, &outcome->warnings);
    return true;
}
