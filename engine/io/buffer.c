#include "engine/io/buffer.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "config/base/units.h"

#define HUGE_PAGE_BYTES (2 * MIB)
/* Below this, a huge page for each thread would mostly be waste. */
#define MIN_FOR_HUGE_PAGES (256 * KIB)
#define GRAIN_BYTES (4 * KIB)

static _Atomic uint64_t huge_pages_wanted, huge_pages_granted;

/* Direct I/O pins a huge page in one step and hands it to the device as one segment. Buffered I/O
 * gains nothing by one that it fills only in part. */
static size_t grain_for(size_t capacity_bytes, bool is_direct)
{
    return capacity_bytes >= (is_direct ? MIN_FOR_HUGE_PAGES : HUGE_PAGE_BYTES) ? HUGE_PAGE_BYTES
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
                              .mapping_bytes = bytes,
                              .wants_huge_pages = grain == HUGE_PAGE_BYTES};
    madvise(mapping, bytes, grain == HUGE_PAGE_BYTES ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return true;
}

/* The kernel may refuse a huge page without a word. It granted one if touching the first byte has
 * made the last page resident too. */
static void fault_in_huge_page(char *start)
{
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char residency = 0;
    *(volatile char *)start = 0;
    huge_pages_wanted++;
    if (mincore(start + HUGE_PAGE_BYTES - page_bytes, page_bytes, &residency) == 0)
        huge_pages_granted += residency & 1;
}

void buffer_prepare(struct buffer *buffer, size_t size_bytes)
{
    if (size_bytes <= buffer->ready_bytes)
        return;
    if (buffer->wants_huge_pages)
        for (size_t page = divide_up(buffer->ready_bytes, HUGE_PAGE_BYTES);
             page < divide_up(size_bytes, HUGE_PAGE_BYTES); page++)
            fault_in_huge_page(buffer->data + page * HUGE_PAGE_BYTES);
    memset(buffer->data + buffer->ready_bytes, 0, size_bytes - buffer->ready_bytes);
    buffer->ready_bytes = size_bytes;
}

void buffer_destroy(struct buffer *buffer)
{
    munmap(buffer->mapping, buffer->mapping_bytes);
}

struct huge_pages buffer_huge_pages(void)
{
    return (struct huge_pages){.wanted = huge_pages_wanted, .granted = huge_pages_granted};
}
