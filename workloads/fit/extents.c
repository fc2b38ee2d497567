#include "workloads/fit/extents.h"

#define MAX_EXTENTS 128
#define MIN_SETTLED_TRANSFERS 128
/* Transfers at even random leave a gap of this many mean gaps about once in 10^14. */
#define MAX_CHANCE_GAPS 32

static uint64_t gap_before(const struct extents *extents, size_t index)
{
    return extents->items[index].start_bytes - extents->items[index - 1].end_bytes;
}

static void join_to_previous(struct extents *extents, size_t index)
{
    struct byte_range *items = extents->items;
    items[index - 1].end_bytes = MAX(items[index - 1].end_bytes, items[index].end_bytes);
    extents->count--;
    memmove(&items[index], &items[index + 1], (extents->count - index) * sizeof *items);
}

static void join_nearest(struct extents *extents)
{
    size_t nearest = 1;
    for (size_t i = 2; i < extents->count; i++)
        if (gap_before(extents, i) < gap_before(extents, nearest))
            nearest = i;
    join_to_previous(extents, nearest);
}

void extents_add(struct extents *extents, uint64_t start_bytes, uint64_t end_bytes)
{
    size_t at = 0;
    while (at < extents->count && extents->items[at].end_bytes < start_bytes)
        at++;
    if (at == extents->count || end_bytes < extents->items[at].start_bytes) {
        (void)APPEND(*extents);
        struct byte_range *slot = &extents->items[at];
        memmove(slot + 1, slot, (extents->count - 1 - at) * sizeof *slot);
        *slot = (struct byte_range){.start_bytes = start_bytes, .end_bytes = end_bytes};
    }
    struct byte_range *extent = &extents->items[at];
    extent->start_bytes = MIN(extent->start_bytes, start_bytes);
    extent->end_bytes = MAX(extent->end_bytes, end_bytes);
    while (at + 1 < extents->count && extent[1].start_bytes <= extent->end_bytes)
        join_to_previous(extents, at + 1);
    if (extents->count > MAX_EXTENTS)
        join_nearest(extents);
    extents->transfers++;
    if (__builtin_popcountll(extents->transfers) == 1) {
        extents->earlier_bytes = extents->later_bytes;
        extents->later_bytes = extents_bytes(extents);
    }
}

uint64_t extents_bytes(const struct extents *extents)
{
    if (extents->count == 0)
        return 0;
    const uint64_t range_bytes =
        extents->items[extents->count - 1].end_bytes - extents->items[0].start_bytes;
    const double chance_bytes = MAX_CHANCE_GAPS * (double)range_bytes / (double)extents->transfers;
    uint64_t bytes = range_bytes;
    for (size_t i = 1; i < extents->count; i++)
        if ((double)gap_before(extents, i) > chance_bytes)
            bytes -= gap_before(extents, i);
    return bytes;
}

bool extents_have_settled(const struct extents *extents)
{
    if (extents->transfers < MIN_SETTLED_TRANSFERS)
        return false;
    const double ratio = (double)extents->earlier_bytes / (double)extents_bytes(extents);
    return ratio > 0.75 && ratio < 1.25;
}
