/* MPI's default error handler ends the whole job, so no call's result needs checking. */
#include <mpi.h>
#include <signal.h>

#include "config/base/units.h"
#include "engine/cluster/transport.h"
#include "engine/io/clock.h"

/* Ranks in step answer within the first. The second keeps their windows within milliseconds. */
#define SHORTEST_PAUSE_NS (50 * NS_PER_US)
#define LONGEST_PAUSE_NS (5 * NS_PER_MS)

static int rank;
static int size = 1;
static void (*on_waiting)(void);

void transport_start(void)
{
    /* The library's own threads inherit this mask, so signals go to the supervisor alone. */
    sigset_t stops;
    sigset_t before;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stops, &before);
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
}

void transport_stop(void)
{
    MPI_Finalize();
}

enum mpi_library transport_library(void)
{
#ifdef OPEN_MPI
    return LIBRARY_OPEN_MPI;
#else
    return LIBRARY_MPICH;
#endif
}

uint32_t transport_rank(void)
{
    return (uint32_t)rank;
}

uint32_t transport_size(void)
{
    return (uint32_t)size;
}

void transport_on_waiting(void (*still_waiting)(void))
{
    on_waiting = still_waiting;
}

/* MPI's own waits spin on a core, which the file system under test would then lack. */
static void idle_until_done(MPI_Request request)
{
    const uint64_t started_ns = clock_now_ns();
    uint64_t report_ns = started_ns + NS_PER_S;
    for (int done = 0;
         MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;) {
        const uint64_t now_ns = clock_now_ns();
        if (on_waiting && now_ns >= report_ns) {
            on_waiting();
            report_ns = now_ns + NS_PER_S;
        }
        clock_sleep_until(now_ns +
                          MIN(SHORTEST_PAUSE_NS + (now_ns - started_ns) / 4, LONGEST_PAUSE_NS));
    }
}

static void wait_idly(MPI_Request *request)
{
    idle_until_done(*request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

struct bytes *transport_gather(const void *data, size_t data_size)
{
    const int own = (int)data_size;
    AUTO_FREE int *sizes = xcalloc((size_t)size, sizeof *sizes);
    MPI_Request request;
    MPI_Igather(&own, 1, MPI_INT, sizes, 1, MPI_INT, 0, MPI_COMM_WORLD, &request);
    wait_idly(&request);
    if (rank != 0) {
        MPI_Isend(data, own, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
        wait_idly(&request);
        return NULL;
    }
    struct bytes *parts = xcalloc((size_t)size, sizeof *parts);
    parts[0] = (struct bytes){memcpy(xcalloc(data_size + 1, 1), data, data_size), data_size};
    for (int from = 1; from < size; from++) {
        parts[from] = (struct bytes){xcalloc((size_t)sizes[from] + 1, 1), (size_t)sizes[from]};
        MPI_Irecv(parts[from].data, sizes[from], MPI_BYTE, from, 0, MPI_COMM_WORLD, &request);
        wait_idly(&request);
    }
    return parts;
}

struct bytes transport_broadcast(const void *data, size_t data_size)
{
    int length = (int)data_size;
    MPI_Request request;
    MPI_Ibcast(&length, 1, MPI_INT, 0, MPI_COMM_WORLD, &request);
    wait_idly(&request);
    const struct bytes copy = {xcalloc((size_t)length + 1, 1), (size_t)length};
    if (rank == 0)
        memcpy(copy.data, data, copy.size);
    MPI_Ibcast(copy.data, length, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
    wait_idly(&request);
    return copy;
}
