#pragma once

#include <stdint.h>

struct checkpoint_figures {
    uint64_t count; /* 0 in a point that took none */
    uint64_t bytes; /* of each */
    double seconds, max_seconds, restore_seconds, goodput;
    double halted_seconds; /* by which they lengthened the window */
    double making_share;   /* of the writers' time, that went on making the data */
};

struct stored_checkpoint {
    uint64_t size_bytes, keep;
    double every_s;
};
