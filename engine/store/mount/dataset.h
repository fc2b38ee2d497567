/* One data set on one mount. */
#pragma once

#include <sched.h>

#include "engine/store/mount/ledger.h"

#define LOCK_FILE "lock"

/* The handle of a set on a mount. */
struct set_descriptors {
    int folder, lock; /* -1 while not open */
    /* The kernel counts the users of a descriptor in each call, so CPUs that shared one would
     * contend for that count. */
    int folder_of_cpu[MAX_FOLDER_COPIES];
    uint32_t copies;
};

static inline int dataset_fd(const struct dataset *set)
{
    return ((const struct set_descriptors *)set->handle)->folder;
}

/* The same folder, for ops that are timed. The set is open. */
static inline int dataset_fd_of_cpu(const struct dataset *set)
{
    const struct set_descriptors *descriptors = set->handle;
    if (!descriptors->copies)
        return descriptors->folder;
    return descriptors->folder_of_cpu[(uint32_t)sched_getcpu() % descriptors->copies];
}

/* Takes over the descriptor of a set's folder, which is -1 if there is none. */
struct dataset dataset_at(const char *mount, const char *name, int folder_fd);
/* Finds the workload's set without writing. */
bool dataset_find(struct dataset *set, const char *mount, const struct workload *workload,
                  struct error *error);
/* Finds or creates the set, and locks it until dataset_close. Those with the same `team` number
 * share the lock, as the clients and paths of one run must; 0 shares it with nobody. */
bool dataset_open(struct dataset *set, const char *mount, const struct workload *workload,
                  uint32_t team, struct error *error);
void dataset_unlock(struct dataset *set);
void dataset_close(struct dataset *set);

/* A job's finished files. A stream whose first file is gone is not credited. */
struct holdings dataset_holdings(const struct dataset *set, const struct workload *workload,
                                 uint32_t job);

/* Whether the last file of each set that all jobs share is there. It reads no ledger. */
bool dataset_has_shared_files(const struct dataset *set, const struct workload *workload,
                              uint32_t job);

/* Takes the lock of a set whose folder is open. */
bool dataset_lock(struct dataset *set, uint32_t team, struct error *error);

/* Appends each set on the mount. */
bool dataset_list(const char *mount, struct set_listings *sets, struct error *error);
