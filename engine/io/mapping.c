#include "engine/io/mapping.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

/* The smallest page. */
#define PIECE_BYTES ((size_t)4096)

static _Thread_local sigjmp_buf *volatile way_out;

/* Any other fault is met again on returning, and then takes its usual course. */
static void on_bus_error(int number)
{
    if (way_out)
        siglongjmp(*way_out, 1);
    signal(number, SIG_DFL);
}

/* SA_NODEFER, since leaving by a jump would keep the signal blocked. */
static void catch_bus_errors(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_bus_error, .sa_flags = SA_NODEFER},
              NULL);
}

static int copy_guarded(void *buffer, const void *mapped, size_t size_bytes)
{
    sigjmp_buf here;
    if (sigsetjmp(here, 0)) {
        way_out = NULL;
        return EIO;
    }
    way_out = &here;
    /* A larger memcpy may run backwards, and its page faults would then defeat the read-ahead. */
    for (size_t at = 0; at < size_bytes; at += PIECE_BYTES)
        memcpy((char *)buffer + at, (const char *)mapped + at, MIN(size_bytes - at, PIECE_BYTES));
    way_out = NULL;
    return 0;
}

int mapping_read(struct io_mapping *mapping, int fd, void *buffer, uint64_t offset_bytes,
                 size_t size_bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_bus_errors);
    /* Private, which FUSE allows in every mode. Pages that are only read are the cache's own. */
    void *data =
        mapping->data ? mapping->data : mmap(NULL, mapping->bytes, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        return errno;
    mapping->data = data;
    return copy_guarded(buffer, mapping->data + offset_bytes, size_bytes);
}
void mapping_end(struct io_mapping *mapping)
{
    if (mapping->data)
        munmap(mapping->data, mapping->bytes);
    mapping->data = NULL;
}
