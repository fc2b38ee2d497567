/* The store of an S3 bucket. */
#include "config/mounts.h"
#include "engine/store/bucket/address.h"
#include "engine/store/bucket/clean.h"
#include "engine/store/bucket/client.h"
#include "engine/store/bucket/contact.h"
#include "engine/store/bucket/estimate.h"
#include "engine/store/bucket/lease.h"
#include "engine/store/bucket/object_set.h"
#include "engine/store/bucket/populate.h"
#include "engine/store/bucket/removal.h"
#include "engine/store/bucket/task.h"
#include "workloads/load_kind.h"

static const struct backend bucket_backend = {.name = "libcurl", .exchanger = &bucket_exchanger};

/* NULL if a bucket can do it. */
static const char *what_it_needs(enum op_kind kind)
{
    switch (kind) {
    case OP_WRITE:
    case OP_RANDOM_WRITE:
        return "overwrites part of a file";
    case OP_APPEND:
        return "adds to a file";
    case OP_RENAME:
        return "renames a file";
    case OP_MMAP_READ:
        return "maps a file into memory";
    default:
        return NULL;
    }
}

static bool check_workload(const struct workload *workload, struct error *error)
{
    const char *why_not = workload_demands(workload).why_not_on_bucket;
    if (why_not)
        return refuse(error, "op-not-on-bucket",
                      "%s cannot run on a bucket, because it %s; give another --workload, such as "
                      "LOAD_STREAM, or a folder",
                      workload->name, why_not);
    AUTO(strings) lacking = {0};
    EACH_COMPONENT(component, workload)
        EACH_OP(op, component)
            if (!component->only_counts && what_it_needs(op->kind))
                strings_add_once(&lacking, label_of("'%s', which %s", op_kinds[op->kind].name,
                                                    what_it_needs(op->kind))
                                               .text);
    if (!lacking.count)
        return true;
    AUTO_FREE char *list = strings_join(&lacking, ", or ");
    return refuse(error, "op-not-on-bucket",
                  "%s cannot run on a bucket, because a bucket cannot do the op %s; give another "
                  "--workload, such as RETINANET, UNET3D or CHECKPOINT, or use aiload baseline",
                  workload->name, list);
}

/* A bucket does not say how much room it has. */
static bool survey(struct site *site, struct mount *description, struct error *error)
{
    if (!contact_bucket(site->path, site->options, error))
        return false;
    site->filesystem = (struct filesystem){.free_bytes = INFINITY, .free_inodes = INFINITY};
    *description = contact_describe(site->path, site->options);
    return true;
}

static bool choose_backend(struct path_choice *choice, enum engine_choice engine,
                           struct strings *notices, struct error *error)
{
    (void)engine, (void)notices, (void)error;
    choice->backend = &bucket_backend;
    return true;
}

static const char *choose_paths(struct site *site, const struct path_choice *choice)
{
    (void)choice;
    site->capabilities = (struct capabilities){.sends_requests = true};
    return NULL;
}

/* A key needs no folder. */
static bool prepare_scratch(const struct dataset *set, const struct workload *workload,
                            uint32_t job, struct error *error)
{
    (void)set, (void)workload, (void)job, (void)error;
    return true;
}

static void clear_scratch(const struct dataset *set, uint32_t job, const struct observer *observer)
{
    struct object_set *objects = set->handle;
    if (!lease_is_lost(objects->lease)) /* They may be another run's by now. */
        removal_tidy(objects, job, observer);
}

/* They matter only beside the free space. */
static uint64_t leftover_bytes(const struct dataset *set)
{
    (void)set;
    return 0;
}

static char *why_no_cache_share(const struct site *site, const struct dataset *set,
                                const char *file)
{
    (void)site, (void)set, (void)file;
    return xstrdup(
        "no cache on this host holds a bucket's objects, and the server's cannot be seen");
}

/* A server answers a PUT only once it has stored the object. */
static bool flush(const struct dataset *set, struct error *error)
{
    (void)set, (void)error;
    return true;
}

const struct store bucket_store = {
    .scheme = BUCKET_SCHEME,
    .resolve = address_resolve,
    .describe = contact_describe,
    .survey = survey,
    .choose_backend = choose_backend,
    .choose_paths = choose_paths,
    .find_set = object_set_find,
    .open_set = object_set_open,
    .close_set = object_set_close,
    .list_jobs = object_set_list_jobs,
    .holdings = object_set_holdings,
    .sees_shared_files = object_set_has_shared_files,
    .populate = bucket_populate,
    .prepare_scratch = prepare_scratch,
    .clear_scratch = clear_scratch,
    .leftover_bytes = leftover_bytes,
    .why_no_cache_share = why_no_cache_share,
    .flush = flush,
    .list_sets = object_set_list_all,
    .clean = bucket_clean,
    .check_workload = check_workload,
    .count_traffic = client_traffic,
    .estimate_requests = estimate_requests,
};
