/* What a data set records about itself: its parameters, and in each job's ledger the finished
 * files. */
#pragma once

#include "engine/store/store.h"

#define MANIFEST_FILE "manifest.json"
#define MANIFEST_FORMAT 1
#define LEDGER_FILE "finished"

/* A ledger holds one of these, little-endian, for each file of the job, in the layout's order. */
struct ledger_entry {
    uint64_t size_bytes; /* 0 until the file is finished */
    uint64_t changed_ns; /* its ctime when it was last known to be whole */
};

enum manifest_state {
    MANIFEST_GOOD,
    MANIFEST_MISSING,
    MANIFEST_DAMAGED,
    MANIFEST_CLOSED, /* perhaps good, but unreadable to this user or this version */
};

struct set_component {
    char *name;
    uint64_t instances, count, per_directory;
};
struct manifest {
    json_object *parameters; /* NULL unless it was read and good */
    char *workload;
    uint64_t bytes_per_job;
    DECLARE_LIST(set_components, struct set_component) components;
};

/* Fills a zeroed manifest if it is good, and otherwise fills `error`. */
enum manifest_state manifest_read(int set_fd, const char *set_path, struct manifest *manifest,
                                  struct error *error);
bool manifest_describes(const struct manifest *manifest, const struct workload *workload);
void manifest_free(struct manifest *manifest);
bool manifest_write(int set_fd, const char *set_path, const struct workload *workload,
                    struct error *error);

/* Adds the finished files of one job's folder. */
void ledger_add_up(int set_fd, const char *job_folder, struct holdings *holdings);
