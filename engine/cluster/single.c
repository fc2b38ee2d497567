#include "engine/cluster/transport.h"
#include <unistd.h>

bool transport_start(void)
{
    return true;
}

void transport_stop(int exit_status)
{
    (void)exit_status;
}

enum mpi_library transport_library(void)
{
    return LIBRARY_NONE;
}

uint32_t transport_rank(void)
{
    return 0;
}

uint32_t transport_size(void)
{
    return 1;
}

struct bytes transport_broadcast(const void *data, size_t size)
{
    return (struct bytes){memcpy(xcalloc(size + 1, 1), data, size), size};
}

struct bytes *transport_gather(const void *data, size_t size)
{
    struct bytes *parts = xcalloc(1, sizeof *parts);
    *parts = transport_broadcast(data, size);
    return parts;
}

void transport_outlast_loss(uint64_t patience_ns)
{
    (void)patience_ns;
}

void transport_on_waiting(void (*still_waiting)(void))
{
    (void)still_waiting;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): mpi.c writes to them. */
void transport_max_beside(int64_t *values, size_t count)
{
    (void)values;
    (void)count;
}

void transport_send_pulse(uint32_t to, const struct pulse *pulse)
{
    (void)to;
    (void)pulse;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): likewise. */
bool transport_take_pulse(uint32_t *from, struct pulse *pulse)
{
    (void)from;
    (void)pulse;
    return false;
}

void transport_abort(enum exit_status status)
{
    _exit((int)status);
}
