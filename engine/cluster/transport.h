/* All that aiload asks of MPI. single.c is the same for one process.
 * Every rank must make the same calls in the same order, from its main thread, unless a comment
 * here says otherwise. */
#pragma once

#include "config/base/files.h"

/* False if the MPI library cannot be called from several threads in turn. */
bool transport_start(void);
/* If the library hangs, this ends the process with that status. */
void transport_stop(int exit_status);
enum mpi_library { LIBRARY_NONE, LIBRARY_MPICH, LIBRARY_OPEN_MPI }; /* others follow MPICH */
enum mpi_library transport_library(void);
uint32_t transport_rank(void);
uint32_t transport_size(void);

/* Rank 0 gets a new array with a copy from each rank, to be freed one by one; the others get NULL.
 */
struct bytes *transport_gather(const void *data, size_t size);
/* Every rank gets a new copy of rank 0's data. */
struct bytes transport_broadcast(const void *data, size_t size);

/* Called about once a second while this rank waits for the others. */
void transport_on_waiting(void (*still_waiting)(void));

/* From now on, a rank that has gone makes the others wait this long before the library ends them.
 */
void transport_outlast_loss(uint64_t patience_ns);

/* Changes each value to the greatest that any rank has in that place. This is for one other thread,
 * whose calls have an order of their own. */
void transport_max_beside(int64_t *values, size_t count);

/* Signs of life, which pass between rank 0 and each other rank. One other thread may send and take
 * them at any time, and never waits. A pulse is dropped if the last one has not left yet. */
struct pulse {
    char complaint[512]; /* why the sender cannot go on; usually empty */
};

static inline bool transport_pulses_with(uint32_t other)
{
    return (transport_rank() == 0) != (other == 0);
}

void transport_send_pulse(uint32_t to, const struct pulse *pulse);
bool transport_take_pulse(uint32_t *from, struct pulse *pulse);

/* From any thread: has the launcher end every rank. */
_Noreturn void transport_abort(enum exit_status status);
