/* All that aiload asks of MPI. single.c is the same for one process.
 * Every rank must make the same calls in the same order, from its main thread. */
#pragma once

#include "config/base/files.h"

void transport_start(void);
void transport_stop(void);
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
