/* What a command is to do, and where: the workload, the back end, and each job's mount. */
#pragma once

#include "engine/host/filesystem.h"
#include "engine/host/placement.h"
#include "engine/host/resources.h"
#include "engine/plan/job_map.h"
#include "engine/plan/paths.h"

/* A folder under test. Entries with the same path share a site. Two mounts of one folder are two
 * sites, since the load is to go through both. */
struct site {
    char *path;
    struct filesystem filesystem;
    const struct mount *mount;
    struct means means;
    uint64_t folder_id;
    uint64_t filesystem_id; /* equal wherever the same free space is drawn on */
};

struct plan {
    struct run_spec spec;
    struct workload workload;
    struct path_choice path_choice;
    struct strings unshared; /* each site whose direct I/O shares no ring, and why */
    const struct backend *backend;
    struct kind_paths paths; /* these two of all clients */
    const char *engine;
    struct resources resources;
    double allowed_cpus; /* before --numa narrowed them */
    struct placement placement;
    struct site *sites;
    size_t site_count;
    struct mounts mounts; /* the sites' */
    struct job_map job_map;
    size_t *entry_sites;          /* for each of settings->mounts that this client has */
    struct counts filesystem_ids; /* for each client and entry */
};

/* Takes over `spec`. Takes over `own_workload` too, or loads the one in `resumed`, or if both are
 * NULL the one that the settings name. All clients call it together. */
bool plan_make(struct plan *plan, struct run_spec spec, const struct workload *own_workload,
               const struct record *resumed, struct error *error);

/* The paths follow from the I/O mode, so this is the one way to change it. */
void all_ranks_set_io(struct plan *plan, enum io_mode io);

/* Whether direct I/O is a choice that only the user may make, given the workload and --cache. */
bool plan_stays_buffered(const struct plan *plan);
/* Applies --cache. Call it again after a change to the data set's size or the I/O mode. */
void plan_choose_eviction(struct plan *plan);

/* The shortest window that can judge a training workload; 0 for any other. */
uint64_t least_training_ns(const struct workload *workload);

/* A modest array manages this. It is for forecasts, which say that it was assumed. */
#define ASSUMED_BYTES_PER_S 1e9
/* What one point's checkpoints, and the restoring of the last, add to its time at that rate. */
double plan_checkpoint_seconds(const struct plan *plan, double bytes_per_s);

/* Sites can share a file system, whose space must be counted once. */
bool plan_is_first_on_device(const struct plan *plan, size_t site);
void plan_free(struct plan *plan);

bool plan_runs_job(const struct plan *plan, uint32_t job);
uint32_t plan_own_jobs(const struct plan *plan, uint32_t load);
/* For a job that this client runs. */
size_t plan_site_of(const struct plan *plan, uint32_t job);
/* For any job: the site through which this client sees its files, or NULL. */
const struct site *plan_site_holding(const struct plan *plan, uint32_t job);

/* The distinct folders that the settings give this client. All clients call it together. */
bool plan_local_folders(const struct settings *settings, struct strings *folders,
                        struct error *error);
