/* A data set's own records on a mount: its manifest, and in each job's ledger the finished files.
 */
#pragma once

#include "engine/store/manifest.h"
#include "engine/store/store.h"

#define LEDGER_FILE "finished"

/* A ledger holds one of these, little-endian, for each file of the job, in the layout's order. */
struct ledger_entry {
    uint64_t size_bytes; /* 0 until the file is finished */
    uint64_t changed_ns; /* its ctime when it was last known to be whole */
};

/* Fills a zeroed manifest if it is good, and otherwise fills `error`. */
enum manifest_state manifest_read(int set_fd, const char *set_path, struct manifest *manifest,
                                  struct error *error);
bool manifest_write(int set_fd, const char *set_path, const struct workload *workload,
                    struct error *error);

/* Adds the finished files of one job's folder. */
void ledger_add_up(int set_fd, const char *job_folder, struct holdings *holdings);
