/* An automatic warm-up: it takes the seconds one by one, and says when it is over. */
#pragma once

#include "reports/measure/steadiness.h"

struct settling {
    uint64_t round_s;
    uint64_t seconds; /* taken so far */
    struct second_tally round;
    double mean_ms[MAX_SETTLING_ROUNDS];
    bool is_over;
    struct steadiness steadiness; /* of the last five rounds */
};

void settling_add_second(struct settling *settling, const struct second_tally *second);
