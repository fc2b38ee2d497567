#pragma once

#include <stdbool.h>
#include <stdint.h>

struct checkpoint_figures {
    uint64_t count; /* 0 in a point that took none */
    uint64_t bytes; /* of each */
    double seconds, max_seconds, restore_seconds, goodput;
    double halted_seconds; /* by which they lengthened the window */
    double making_share;   /* of the writers' time, that went on making the data */
    double save_bytes_per_s, restore_bytes_per_s;
    /* The rest only without training. Where less than `bytes` was measured, each time is scaled up.
     */
    uint64_t measured_bytes;
    bool estimated;
    double min_seconds, min_restore_seconds, max_restore_seconds;
};

struct stored_checkpoint {
    uint64_t size_bytes, keep;
    double every_s;
    uint64_t repeats, largest_part_bytes; /* 0 in training */
};
