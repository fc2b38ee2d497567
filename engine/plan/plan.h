/* What a command is to do, and where: the workload, the back end, and each job's mount. */
#pragma once

#include "engine/host/placement.h"
#include "engine/host/resources.h"
#include "engine/plan/job_map.h"
#include "engine/plan/op_paths.h"
#include "engine/store/store.h"
#include "workloads/load_kind.h"

struct plan {
    struct run_options options; /* the user's, with what a search or a sweep chose in their place */
    struct strings notices;     /* for the command to show, once the work is sure to start */
    const struct store *store;
    struct workload workload;
    uint32_t usual_load; /* the ladder points here if the workload chose its load */
    struct path_choice path_choice;
    struct strings unshared; /* each site whose direct I/O shares no ring, and why */
    struct kind_paths paths; /* these two of all clients */
    const char *engine;
    struct resources resources;
    double allowed_cpus; /* before --numa narrowed them */
    struct placement placement;
    struct site *sites;
    size_t site_count;
    struct mounts mounts; /* the sites' */
    struct job_map job_map;
    size_t *entry_sites;          /* for each of options.mounts that this client has */
    struct counts filesystem_ids; /* for each client and entry */
};

/* Fills a plan that has its options and is otherwise zeroed, but for any notices. Takes over
 * `own_workload`, or loads the one in `resumed`, or if both are NULL the one that the options name.
 * All clients call it together. */
bool plan_make(struct plan *plan, const struct workload *own_workload, const struct record *resumed,
               struct error *error);
/* The paths follow from the I/O mode, so this is the one way to change it. */
void all_ranks_set_io(struct plan *plan, enum io_mode io);

/* The I/O mode; NULL on a store that has no page cache to use or bypass. */
const char *plan_io_name(const struct plan *plan);
/* Whether direct I/O is a choice that only the user may make, given the workload and --cache. */
bool plan_stays_buffered(const struct plan *plan);
/* Applies --cache. Call it again after a change to the data set's size or the I/O mode. */
void plan_choose_eviction(struct plan *plan);

/* How long each point warms up. An automatic warm-up runs in rounds, until those are steady. */
struct warmup {
    uint64_t min_ns, max_ns;
    uint64_t round_ns; /* 0 for a fixed time */
};
struct warmup plan_warmup(const struct plan *plan);

/* Of the free space, for work that chooses its own size: without --max-space, and with it. Others
 * may need the rest, and a file system slows down as it fills. */
#define USUAL_SPACE_SHARE 0.5
#define MAX_SPACE_SHARE 0.9

/* A modest array manages this. It is for forecasts, which say that it was assumed. */
#define ASSUMED_BYTES_PER_S 1e9
/* What writing one point's side files, and reading the last back, add to its time at that rate. */
double plan_side_seconds(const struct plan *plan, double bytes_per_s);

/* Memory, and not the mount's nominal size, bounds a file system that lives there. */
double plan_free_bytes(const struct plan *plan, const struct site *site);
/* How long a point at that load is measured, where `wanted_ns` would do for any other workload. */
uint64_t plan_runtime_at(const struct plan *plan, uint32_t load, uint64_t warmup_ns,
                         uint64_t wanted_ns, bool may_lengthen);
/* A run keeps a --runtime that was typed, even where that is too short. */
static inline bool plan_may_lengthen(const struct plan *plan)
{
    return plan->options.command == COMMAND_SEARCH || !plan->options.keeps_runtime;
}

/* Sites can share a file system, whose space must be counted once. */
bool plan_is_first_on_device(const struct plan *plan, size_t site);
void plan_free(struct plan *plan);

bool plan_runs_job(const struct plan *plan, uint32_t job);
uint32_t plan_own_jobs(const struct plan *plan, uint32_t load);
/* For a job that this client runs. */
size_t plan_site_of(const struct plan *plan, uint32_t job);
/* For any job: the site through which this client sees its files, or NULL. */
const struct site *plan_site_holding(const struct plan *plan, uint32_t job);

/* The distinct folders that the options give this client. All clients call it together. */
bool plan_local_folders(struct run_options options, struct strings *folders, struct error *error);
