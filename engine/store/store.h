/* A store: what aiload does to the storage under test, as one table of functions. A mounted file
 * system is one, and a bucket another. */
#pragma once

#include "config/choices.h"
#include "engine/host/filesystem.h"
#include "engine/io/backend.h"
#include "engine/progress/observer.h"
#include "engine/store/footprint.h"
#include "reports/measure/op_path.h"
#include "reports/system/mount.h"

/* What one thread writes at a time while populating: a whole stripe of eight 512 KiB chunks. */
#define POPULATE_CHUNK_BYTES (4 * MIB)

/* Where the limit on descriptors is this high, an open set may hold one more for each CPU. */
#define AMPLE_DESCRIPTORS 16384
#define MAX_FOLDER_COPIES 16

/* A place under test, such as a folder. Two mounts of one folder are two sites, since the load is
 * to go through both. */
struct site {
    char *path;
    struct filesystem filesystem;
    const struct mount *mount;
    const struct store_options *options;
    enum io_mode io;
    struct capabilities capabilities;
    uint64_t folder_id;
    uint64_t filesystem_id; /* equal wherever the same free space is drawn on */
};

/* One workload's files at one site. */
struct dataset {
    char *path;   /* NULL until it is found or opened */
    void *handle; /* the store's own */
    bool exists;
    bool read_only;          /* it exists, and this process may not write in it */
    bool unguarded;          /* it could not be locked */
    struct direct_io direct; /* where the site has direct I/O */
    struct capabilities capabilities;
    int open_flags;       /* for each op that opens a file */
    uint32_t range_bytes; /* if a loader fetches files in ranges of this size, and not by reads */
};

struct job_set {
    uint32_t job;
    const struct dataset *set;
};
DECLARE_LIST(job_sets, struct job_set);

/* How ops may reach the storage in this run. */
struct path_choice {
    const struct backend *backend; /* performs the threads' ops */
    bool has_rings, can_share_ring, verifies;
    enum path_limit limit;
};

struct holdings {
    uint64_t jobs, files, bytes;
};

struct populate_order {
    const struct workload *workload;
    struct job_sets jobs;
    /* Of a job that has a footprint, only the files in it are checked and evicted. */
    struct footprints footprints;
    uint32_t threads;
    bool only_audits; /* looks at the files that are read, and writes nothing */
    bool audits_all;  /* and at the others */
    const struct observer *observer;
    bool (*failed_elsewhere)(void); /* asked at each tick; if so, no more batches are begun */
    const char *point;              /* for the progress line */
};

struct populate_outcome {
    uint64_t written_bytes;
    uint64_t damaged_files; /* recorded as finished, but found missing or damaged */
    char first_damaged[1024];
    uint64_t last_damage_utc_ns; /* in an audit, by the file system's clock */
    double seconds;
};

struct set_listing {
    char *mount, *name, *workload;
    uint64_t bytes_per_job;
    struct holdings holdings;
};
DECLARE_LIST(set_listings, struct set_listing);
DECLARE_FIELDS(set_listings);

struct clean_order {
    struct strings locations;
    const char *only_set; /* as for layout_set_is_chosen */
    const struct store_options *options;
    const struct observer *observer;
};

struct removed_set {
    char *mount, *name;
    uint64_t files, bytes;
};
struct clean_outcome {
    DECLARE_LIST(removed_sets, struct removed_set) removed;
    struct strings left; /* paths that are not ours */
    struct strings warnings;
    bool keeps_versions; /* Old versions of what was removed are known to stay. It is not stored. */
};
DECLARE_FIELDS(clean_outcome);

/* A failure to populate has this code where the store said that it is full. */
#define STORE_FULL_CODE "store-full"

/* One point, for an estimate of its requests. */
struct usage_forecast {
    const struct workload *workload;
    uint32_t jobs;
    double missing_jobs; /* whose files are to be written first */
    uint64_t warmup_ns, runtime_ns;
};

/* Only the last three members may be NULL. */
struct store {
    const char *scheme; /* with which its locations start, in any case */

    /* The one name for a location. The caller frees it. */
    char *(*resolve)(const char *location, struct error *error);
    /* What the location is on now, by which a sweep knows it again. */
    struct mount (*describe)(const char *location, const struct store_options *options);
    /* Fills in the site's file system, and describes it. Writes nothing. */
    bool (*survey)(struct site *site, struct mount *description, struct error *error);
    /* The caller has set `choice->limit`. Adds a notice if `auto` cannot have what it prefers. */
    bool (*choose_backend)(struct path_choice *choice, enum engine_choice engine,
                           struct strings *notices, struct error *error);
    /* Sets the site's capabilities for its I/O mode. Returns why it shares no ring, or NULL. */
    const char *(*choose_paths)(struct site *site, const struct path_choice *choice);

    /* Both fill a set, which the caller closes either way. The first writes nothing, and refuses a
     * set that the workload could not use. The second creates the set if need be, removes what a
     * killed run left, and locks it. Those with the same `team` number share the lock. */
    bool (*find_set)(struct dataset *set, const struct site *site, const struct workload *workload,
                     struct error *error);
    bool (*open_set)(struct dataset *set, const struct site *site, const struct workload *workload,
                     const struct path_choice *choice, uint32_t team, struct error *error);
    void (*close_set)(struct dataset *set);

    /* The numbers of the jobs that have files in the set. The caller frees them. */
    struct counts (*list_jobs)(const struct dataset *set);
    /* A job's finished files. */
    struct holdings (*holdings)(const struct dataset *set, const struct workload *workload,
                                uint32_t job);
    /* Whether the files that another client made for all jobs to share can be seen from here. */
    bool (*sees_shared_files)(const struct dataset *set, const struct workload *workload,
                              uint32_t job);
    /* Returns when every file is whole and uncached, or audited. Finished files outlast a failure.
     */
    bool (*populate)(const struct populate_order *order, struct populate_outcome *outcome,
                     struct error *error);

    /* For the files that a point makes and removes again. */
    bool (*prepare_scratch)(const struct dataset *set, const struct workload *workload,
                            uint32_t job, struct error *error);
    void (*clear_scratch)(const struct dataset *set, uint32_t job, const struct observer *observer);
    uint64_t (*leftover_bytes)(const struct dataset *set); /* that open_set would remove */

    /* NULL if the kernel's counters show which reads reach the storage. The caller frees it. */
    char *(*why_no_cache_share)(const struct site *site, const struct dataset *set,
                                const char *file);
    /* Makes all that was written durable. */
    bool (*flush)(const struct dataset *set, struct error *error);

    bool (*list_sets)(const char *location, const struct store_options *options,
                      struct set_listings *sets, struct error *error);
    /* Removes nothing if any set is in use. */
    bool (*clean)(const struct clean_order *order, struct clean_outcome *outcome,
                  struct error *error);

    /* Refuses a workload that needs what the store lacks, before the store is reached. */
    bool (*check_workload)(const struct workload *workload, struct error *error);
    /* For a store that charges by the request: all that this process has sent it so far, and what a
     * point would send. */
    struct bucket_traffic (*count_traffic)(void);
    struct requests (*estimate_requests)(const struct usage_forecast *forecast);
};

/* The last takes any location, and NULL follows it. */
extern const struct store *const stores[];

const struct store *store_for(const char *location);

static inline struct mount store_describe(const char *location, const struct store_options *options)
{
    return store_for(location)->describe(location, options);
}

/* Each of the locations, as an inventory has them. */
struct mounts store_describe_all(const struct strings *locations,
                                 const struct store_options *options);
