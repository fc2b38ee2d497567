/* Removing objects for good: with all their versions, where the bucket keeps those. */
#pragma once

#include "engine/progress/observer.h"
#include "engine/store/bucket/keys.h"

struct removal {
    const struct bucket *bucket;
    const char *prefix; /* below the root */
    /* Only what this accepts is removed. */
    bool (*is_ours)(const char *key, const void *context);
    const void *context;
    const struct observer *observer; /* may be NULL */

    /* The outcome: */
    uint64_t objects, bytes;                  /* with old versions */
    uint64_t staying_versions, staying_bytes; /* that the server would only hide */
    bool may_keep_versions;                   /* It would not say whether it has any. */
};

bool removal_run(struct removal *removal, struct error *error);
/* For one key of aiload's own. */
bool removal_of_key(const struct bucket *bucket, const char *key, struct error *error);

/* Aborts the unfinished uploads under the prefix that `is_ours` accepts. */
bool removal_abort_uploads(const struct removal *removal, struct error *error);
/* Aborts those that the set's notes name. */
bool removal_abort_noted_uploads(const struct object_set *set, const struct observer *observer,
                                 struct error *error);
#define ALL_JOBS UINT32_MAX
/* Removes what points and populating leave of a job: the scratch files, and the uploads that notes
 * name. The observer may be NULL. */
bool removal_of_scratch(const struct object_set *set, uint32_t job, const struct observer *observer,
                        struct error *error);
/* The same, for work that goes on either way. A failure is said once, and then no more is tried for
 * that set, since a server that is down would take seconds for each job. */
void removal_tidy(struct object_set *set, uint32_t job, const struct observer *observer);
