/* What preconditioning is to write on a mount, and how far an earlier attempt has come. */
#pragma once

#include "engine/host/flash_note.h"
#include "workloads/workload.h"

/* These are SNIA's: twice the capacity, 128 KiB at a time, and then rounds of a minute. */
#define PRECONDITION_PASSES 2
#define PRECONDITION_WRITE_BYTES (128 * KIB)
#define PRECONDITION_ROUND_NS (60 * NS_PER_S)

struct schedule {
    struct mount mount;
    struct flash_note note;
    bool continues;           /* the note and the files are those of unfinished work */
    uint64_t held_bytes;      /* of the files, already written */
    size_t drives;            /* at least 1 */
    double drive_write_bytes; /* that make one write of all the drives */
};

/* Writes nothing. Refuses a mount that must not be filled. The caller frees the schedule either
 * way, and on success the workload, in which each stream is one job. */
bool schedule_make(struct schedule *schedule, const char *folder, const char *results_dir,
                   struct workload *workload, struct error *error);
void schedule_free(struct schedule *schedule);

/* Of all the files. */
uint64_t schedule_fill_bytes(const struct schedule *schedule);
/* What each stream must overwrite, to bring the total to twice the capacity. */
uint64_t schedule_overwrite_bytes(const struct schedule *schedule);
/* What the fill and the overwriting have still to write. */
double schedule_bytes_left(const struct schedule *schedule);
