/* Overwriting a testbed's files in place and in order, with a thread for each job. */
#pragma once

#include "engine/run/testbed.h"

struct overwrite_order {
    const struct testbed *testbed;
    uint32_t jobs;
    uint32_t write_bytes;
    /* Positions within each job's files, which are taken as one ring. */
    uint64_t from_bytes, to_bytes;
    const char *title;
    double seconds_after; /* expected for the work that follows */

    /* Called now and then, and at any end, with a position that every job has passed. */
    bool (*save_position)(void *context, uint64_t position_bytes, struct error *error);
    void *context;
};

bool overwrite(const struct overwrite_order *order, struct error *error);
