#include "engine/cluster/transport.h"

void transport_start(void)
{
}

void transport_stop(void)
{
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

void transport_on_waiting(void (*still_waiting)(void))
{
    (void)still_waiting;
}
