/* The transport over MPI. A call that fails ends the whole job; see check_outcome for when. */
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

#include "config/base/units.h"
#include "engine/cluster/transport.h"
#include "engine/io/clock.h"
#include "engine/io/thread.h"

/* Ranks in step answer within the first. The second keeps their windows within milliseconds. */
#define SHORTEST_PAUSE_NS (50 * NS_PER_US)
#define LONGEST_PAUSE_NS (5 * NS_PER_MS)

#define QUIET_NS (100 * NS_PER_MS)
#define LONGEST_QUIET_NS (2 * NS_PER_S)
#define FINALIZE_PATIENCE_S 30

static int rank;
static int size = 1;
static void (*on_waiting)(void);

/* One thread at a time may be in the library, so no call that is made under this lock blocks. */
static pthread_mutex_t library = PTHREAD_MUTEX_INITIALIZER;
#define IN_TURN(call)                                                                              \
    do {                                                                                           \
        pthread_mutex_lock(&library);                                                              \
        const int outcome = call;                                                                  \
        pthread_mutex_unlock(&library);                                                            \
        check_outcome(outcome);                                                                    \
    } while (0)

static uint64_t loss_patience_ns;

/* A call fails when a rank has gone, and the library's own message would not say which. So the
 * thread that watches the clients gets time to end the run first. */
static void check_outcome(int outcome)
{
    if (outcome == MPI_SUCCESS)
        return;
    clock_sleep_until(clock_now_ns() + loss_patience_ns);
    HOLD(&library);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_call_errhandler(MPI_COMM_WORLD, outcome);
}

/* Each keeps its messages apart from those of the main thread. */
static MPI_Comm beside, pulses;

enum pulse_tag { PULSE, LAST_PULSE };
static struct outgoing_pulse {
    MPI_Request request;
    struct pulse pulse;
} * outgoing; /* by rank; NULL once the transport is stopping */

bool transport_start(void)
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
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_dup(MPI_COMM_WORLD, &beside);
    MPI_Comm_dup(MPI_COMM_WORLD, &pulses);
    outgoing = xcalloc((size_t)size, sizeof *outgoing);
    for (int peer = 0; peer < size; peer++)
        outgoing[peer].request = MPI_REQUEST_NULL;
    return provided >= MPI_THREAD_SERIALIZED;
}

/* MPI wants every message received before it ends. */
static void end_pulses(void)
{
    AUTO_FREE struct outgoing_pulse *sent = outgoing;
    outgoing = NULL;
    for (int peer = 0; peer < size; peer++) {
        if (!transport_pulses_with((uint32_t)peer))
            continue;
        MPI_Request last;
        MPI_Isend(NULL, 0, MPI_BYTE, peer, LAST_PULSE, pulses, &last);
        struct pulse unread;
        for (MPI_Status status = {.MPI_TAG = PULSE}; status.MPI_TAG == PULSE;)
            MPI_Recv(&unread, sizeof unread, MPI_BYTE, peer, MPI_ANY_TAG, pulses, &status);
        MPI_Wait(&last, MPI_STATUS_IGNORE);
        MPI_Wait(&sent[peer].request, MPI_STATUS_IGNORE);
    }
}

static int final_status;

static void give_up_finalizing(int signal_number)
{
    (void)signal_number;
    _exit(final_status);
}

/* Over TCP, MPICH with UCX hangs in MPI_Finalize if one rank gets there while another is still in
 * an earlier call. The first then closes its connections, and never answers the second. So all
 * ranks keep out of the library for a while, which is longer on a slower network. */
void transport_stop(int exit_status)
{
    final_status = exit_status;
    signal(SIGALRM, give_up_finalizing);
    alarm(FINALIZE_PATIENCE_S);
    HOLD(&library);
    const uint64_t began_ns = clock_now_ns();
    end_pulses();
    MPI_Comm_free(&beside);
    MPI_Comm_free(&pulses);
    MPI_Barrier(MPI_COMM_WORLD);
    const uint64_t took_ns = clock_now_ns() - began_ns;
    if (size > 1)
        clock_sleep_until(clock_now_ns() + MIN(QUIET_NS + 2 * took_ns, LONGEST_QUIET_NS));
    MPI_Finalize();
    alarm(0);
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

void transport_outlast_loss(uint64_t patience_ns)
{
    HOLD(&library);
    loss_patience_ns = patience_ns;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(beside, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(pulses, MPI_ERRORS_RETURN);
}

static bool is_done(MPI_Request *request)
{
    int done = 0;
    IN_TURN(MPI_Test(request, &done, MPI_STATUS_IGNORE));
    return done;
}

/* MPI's own waits spin on a core, which the file system under test would then lack. */
static void idle_until_done(MPI_Request *request, void (*each_second)(void))
{
    const uint64_t started_ns = clock_now_ns();
    uint64_t report_ns = started_ns + NS_PER_S;
    while (!is_done(request)) {
        const uint64_t now_ns = clock_now_ns();
        if (each_second && now_ns >= report_ns) {
            each_second();
            report_ns = now_ns + NS_PER_S;
        }
        clock_sleep_until(now_ns +
                          MIN(SHORTEST_PAUSE_NS + (now_ns - started_ns) / 4, LONGEST_PAUSE_NS));
    }
}

static void wait_idly(MPI_Request *request)
{
    idle_until_done(request, on_waiting);
}

struct bytes *transport_gather(const void *data, size_t data_size)
{
    const int own = (int)data_size;
    AUTO_FREE int *sizes = xcalloc((size_t)size, sizeof *sizes);
    MPI_Request request;
    IN_TURN(MPI_Igather(&own, 1, MPI_INT, sizes, 1, MPI_INT, 0, MPI_COMM_WORLD, &request));
    wait_idly(&request);
    if (rank != 0) {
        IN_TURN(MPI_Isend(data, own, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request));
        wait_idly(&request);
        return NULL;
    }
    struct bytes *parts = xcalloc((size_t)size, sizeof *parts);
    parts[0] = (struct bytes){memcpy(xcalloc(data_size + 1, 1), data, data_size), data_size};
    for (int from = 1; from < size; from++) {
        parts[from] = (struct bytes){xcalloc((size_t)sizes[from] + 1, 1), (size_t)sizes[from]};
        IN_TURN(
            MPI_Irecv(parts[from].data, sizes[from], MPI_BYTE, from, 0, MPI_COMM_WORLD, &request));
        wait_idly(&request);
    }
    return parts;
}

struct bytes transport_broadcast(const void *data, size_t data_size)
{
    int length = (int)data_size;
    MPI_Request request;
    IN_TURN(MPI_Ibcast(&length, 1, MPI_INT, 0, MPI_COMM_WORLD, &request));
    wait_idly(&request);
    const struct bytes copy = {xcalloc((size_t)length + 1, 1), (size_t)length};
    if (rank == 0)
        memcpy(copy.data, data, copy.size);
    IN_TURN(MPI_Ibcast(copy.data, length, MPI_BYTE, 0, MPI_COMM_WORLD, &request));
    wait_idly(&request);
    return copy;
}

void transport_max_beside(int64_t *values, size_t count)
{
    MPI_Request request;
    IN_TURN(
        MPI_Iallreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_MAX, beside, &request));
    idle_until_done(&request, NULL);
}

void transport_send_pulse(uint32_t to, const struct pulse *pulse)
{
    HOLD(&library);
    int has_left = 0;
    if (outgoing)
        MPI_Test(&outgoing[to].request, &has_left, MPI_STATUS_IGNORE);
    if (!has_left)
        return;
    outgoing[to].pulse = *pulse;
    if (MPI_Isend(&outgoing[to].pulse, (int)strlen(pulse->complaint) + 1, MPI_BYTE, (int)to, PULSE,
                  pulses, &outgoing[to].request) != MPI_SUCCESS)
        outgoing[to].request = MPI_REQUEST_NULL;
}

bool transport_take_pulse(uint32_t *from, struct pulse *pulse)
{
    HOLD(&library);
    int has_come = 0;
    MPI_Status status;
    if (outgoing)
        MPI_Iprobe(MPI_ANY_SOURCE, PULSE, pulses, &has_come, &status);
    if (!has_come || MPI_Recv(pulse, sizeof *pulse, MPI_BYTE, status.MPI_SOURCE, PULSE, pulses,
                              MPI_STATUS_IGNORE) != MPI_SUCCESS)
        return false;
    *from = (uint32_t)status.MPI_SOURCE;
    return true;
}

void transport_abort(enum exit_status status)
{
    pthread_mutex_lock(&library);
    if (outgoing)
        MPI_Abort(MPI_COMM_WORLD, (int)status);
    _exit((int)status);
}
