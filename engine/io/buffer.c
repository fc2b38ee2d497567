#include "engine/io/buffer.h"

#include <sys/mman.h>

#include "config/base/units.h"

#define HUGE_PAGE_BYTES (2 * MIB)
/* Below this, a huge page for each thread would mostly be waste. */
#define LEAST_FOR_HUGE_PAGES (256 * KIB)
#define GRAIN_BYTES (4 * KIB)

/* Direct I/O pins a huge page in one step and hands it to the device as one segment. Buffered I/O
 * gains nothing by one that it fills only in part. */
static size_t grain_for(size_t capacity_bytes, bool is_direct)
{
    return capacity_bytes >= (is_direct ? LEAST_FOR_HUGE_PAGES : HUGE_PAGE_BYTES) ? HUGE_PAGE_BYTES
                                                                                  : GRAIN_BYTES;
}

size_t buffer_footprint(size_t capacity_bytes, bool is_direct)
{
    return divide_up(capacity_bytes, grain_for(capacity_bytes, is_direct)) *
           grain_for(capacity_bytes, is_direct);
}

size_t buffer_address_bytes(size_t capacity_bytes, bool is_direct)
{
    return buffer_footprint(capacity_bytes, is_direct) +
           grain_for(capacity_bytes, is_direct); /* room to align it */
}

bool buffer_create(struct buffer *buffer, size_t capacity_bytes, bool is_direct)
{
    const size_t grain = grain_for(capacity_bytes, is_direct);
    const size_t bytes = buffer_address_bytes(capacity_bytes, is_direct);
    void *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    *buffer = (struct buffer){.data = (char *)mapping + (-(uintptr_t)mapping & (grain - 1)),
                              .mapping = mapping,
                              .mapping_bytes = bytes};
    madvise(mapping, bytes, grain == HUGE_PAGE_BYTES ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return true;
}

void buffer_prepare(struct buffer *buffer, size_t size_bytes)
{
    if (size_bytes <= buffer->ready_bytes)
        return;
    memset(buffer->data + buffer->ready_bytes, 0, size_bytes - buffer->ready_bytes);
    buffer->ready_bytes = size_bytes;
}

void buffer_destroy(struct buffer *buffer)
{
    munmap(buffer->mapping, buffer->mapping_bytes);
}
