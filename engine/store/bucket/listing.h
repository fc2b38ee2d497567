/* Going through what lies under a prefix, a page at a time, on the main thread. */
#pragma once

#include "engine/store/bucket/request.h"

enum listing_kind {
    LIST_OBJECTS,
    LIST_FOLDERS, /* the objects and folders directly under the prefix */
    LIST_VERSIONS,
    LIST_UPLOADS /* that are unfinished */
};

struct listed {
    char *key; /* below the bucket's root; a folder's ends in a slash */
    char *id;  /* of a version or an upload */
    uint64_t size_bytes;
    time_t modified;
    bool is_delete_marker;
};

struct listing {
    const struct bucket *bucket;
    enum listing_kind kind;
    char *prefix; /* with the root */
    bool has_failed;
    long status;        /* of the last reply */
    time_t server_time; /* likewise */

    xmlDoc *page;
    xmlNode *next;
    char *after_key, *after_id; /* where the next page starts */
    bool is_last_page, is_encoded;
    struct listed item;
};

/* The prefix is below the bucket's root. */
PRINTF_LIKE(3)
struct listing listing_of(const struct bucket *bucket, enum listing_kind kind,
                          const char *prefix_format, ...);
/* The item lasts until the next call. NULL at the end, and after a failure. */
const struct listed *listing_next(struct listing *listing, struct error *error);
void listing_free(struct listing *listing);

/* For those who send the requests themselves: that for the page of objects after `token`, which may
 * be NULL. The prefix has the root. */
struct request listing_request(const struct bucket *bucket, const char *prefix, bool by_folder,
                               const char *token);
/* Sets where the next page starts, or NULL after the last. False if the reply does not say. */
bool listing_read_token(const struct reply *reply, char **token);
