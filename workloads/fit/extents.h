/* The parts of a file that transfers have covered. */
#pragma once

#include "workloads/trace/opening.h"

/* In order, and apart. Their number is bounded: the nearest two are joined to make room. */
struct extents {
    struct byte_range *items;
    size_t count;
    uint64_t transfers;
    /* Their total at the last two counts of transfers that were powers of two. */
    uint64_t earlier_bytes, later_bytes;
};

void extents_add(struct extents *extents, uint64_t start_bytes, uint64_t end_bytes);
/* Their total, with the gaps that so few transfers could have left by chance. */
uint64_t extents_bytes(const struct extents *extents);
/* Whether at least the later half of the transfers kept to the parts that the earlier ones covered.
 */
bool extents_have_settled(const struct extents *extents);
