/* What a command is to do, and where: the workload, the back end, and each job's mount. */
#pragma once

#include "engine/host/filesystem.h"
#include "engine/host/placement.h"
#include "engine/host/resources.h"
#include "engine/io/backend.h"
#include "engine/plan/job_map.h"
#include "workloads/layout.h"

/* A folder under test. Entries with the same path share a site. Two mounts of one folder are two
 * sites, since the load is to go through both. */
struct site {
    char *path;
    struct filesystem filesystem;
    json_object *mount; /* as an inventory has it */
    uint64_t folder_id;
    uint64_t filesystem_id; /* equal wherever the same free space is drawn on */
};

struct plan {
    struct settings *settings;
    struct workload workload;
    const struct backend *backend;
    struct resources resources;
    double allowed_cpus; /* before --numa narrowed them */
    struct placement placement;
    struct site *sites;
    size_t site_count;
    struct job_map job_map;
    size_t *entry_sites;      /* for each of settings->mounts that this client has */
    uint64_t *filesystem_ids; /* for each client and entry */
};

/* Takes over `own_workload`, or loads the one in `resumed`, or if both are NULL the one that the
 * settings name. All clients call it together. */
bool plan_make(struct plan *plan, struct settings *settings, const struct workload *own_workload,
               json_object *resumed, struct error *error);
json_object *plan_take_inventory(const struct plan *plan);
/* Sites can share a file system, whose space must be counted once. */
bool plan_is_first_on_device(const struct plan *plan, size_t site);
void plan_free(struct plan *plan);

bool plan_runs_job(const struct plan *plan, uint32_t job);
uint32_t plan_own_jobs(const struct plan *plan, uint32_t load);
/* For a job that this client runs. */
size_t plan_site_of(const struct plan *plan, uint32_t job);
/* For any job: the site through which this client sees its files, or NULL. */
const struct site *plan_site_holding(const struct plan *plan, uint32_t job);

/* When FUSE answers a ring's read short, some kernels fetch the rest from the wrong offset.
 * --verify would blame that on the storage. */
static inline bool plan_reads_plainly(const struct plan *plan, const struct site *site)
{
    return plan->backend == &uring_backend && plan->settings->verify && site->filesystem.is_fuse;
}

/* The distinct folders that the settings give this client. All clients call it together. */
bool plan_local_folders(const struct settings *settings, struct strings *folders,
                        struct error *error);
