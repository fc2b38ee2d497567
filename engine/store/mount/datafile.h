/* Checking, evicting and writing one file of a data set. Functions return 0 or an errno value. */
#pragma once

#include "engine/io/buffer.h"
#include "engine/store/mount/ledger.h"
#include "workloads/payload.h"

struct datafile {
    int dir_fd;
    const char *name;
    uint64_t size_bytes;
    struct payload_place place;
    struct ledger_entry *entry;
    bool gets_written; /* by the workload */
};

/* One thread's means of writing. */
struct writer {
    struct buffer buffer;
    struct payload_source payload;
    const struct observer *observer;
    _Atomic uint64_t written_bytes;
    _Atomic uint64_t last_step_ns;
    _Atomic bool is_syncing;
};

/* Drops the file from the page cache, and clears its entry unless it is whole.
 * ELOOP means that something which is not ours has its name. */
int datafile_check(struct writer *writer, const struct datafile *file);

/* After a point: whether the file has been removed, cut, hollowed or replaced since its check.
 * One that cannot be looked at is not called damaged, since its reads will have failed. */
bool datafile_was_damaged(struct writer *writer, const struct datafile *file);
/* Its ctime; UINT64_MAX if that is not known. */
uint64_t datafile_changed_ns(int dir_fd, const char *name);
/* Writes it anew, leaving none of it cached, and fills in its entry. ECANCELED when told to stop.
 */
int datafile_write(struct writer *writer, const struct datafile *file);
