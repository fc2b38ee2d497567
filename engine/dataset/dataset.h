/* One data set on one mount. */
#pragma once

#include "engine/dataset/manifest.h"

#define LOCK_FILE "lock"

struct dataset {
    char *path;
    int dir_fd, lock_fd;
    bool read_only; /* it exists, and this process may not write in it */
    bool unguarded; /* its file system gives no locks */
};

/* Finds the workload's set without writing. Leaves dir_fd at -1 if there is none yet. */
bool dataset_find(struct dataset *set, const char *mount, const struct workload *workload,
                  struct error *error);
/* Finds or creates the set, and locks it until dataset_close. Those with the same `team` number
 * share the lock, as the clients and paths of one run must; 0 shares it with nobody. */
bool dataset_open(struct dataset *set, const char *mount, const struct workload *workload,
                  uint32_t team, struct error *error);
void dataset_close(struct dataset *set);

/* A job's finished files. A stream whose first file is gone is not credited. */
struct holdings dataset_holdings(const struct dataset *set, const struct workload *workload,
                                 uint32_t job);

/* Whether the last file of each set that all jobs share is there. It reads no ledger. */
bool dataset_shows_job(const struct dataset *set, const struct workload *workload, uint32_t job);

/* Takes the lock of a set whose folder is open. */
bool dataset_lock(struct dataset *set, uint32_t team, struct error *error);

struct set_listing {
    char *mount, *name, *workload;
    uint64_t bytes_per_job;
    struct holdings holdings;
};
DECLARE_LIST(set_listings, struct set_listing);
DECLARE_FIELDS(set_listings);

/* Appends each set on the mount. */
bool dataset_list(const char *mount, struct set_listings *sets, struct error *error);
