#pragma once

#include "config/base/fields.h"

/* In a *round*, every server loads its model once. Each client has the counts of all. The times are
 * those of the part that was measured. */
struct model_load_tally {
    uint64_t rounds;
    double sum_s, min_s, max_s; /* of each server's loads */
    double rounds_s;            /* of the slowest in each round */
    double cpu_s;               /* the part of `sum_s` in which a mean reader was on a CPU */
    double reading_s;           /* loading or verifying */
    double first_rounds_s[100];
};

/* Where less than `bytes` was measured, each time is scaled up. */
struct model_load_figures {
    uint64_t count, rounds;
    uint64_t bytes, measured_bytes; /* of each load; 0 in a point of another kind */
    bool estimated;
    double seconds, min_seconds, max_seconds;
    double all_seconds;           /* until the last server has loaded */
    double bytes_per_s;           /* of one server */
    double measured_share;        /* of the model */
    double between_seconds;       /* of the window, outside the loads */
    double reading_share;         /* of the whole window, in which it loaded or verified */
    double cpu_share;             /* of the loads' time, in which a mean reader was on a CPU */
    struct numbers round_seconds; /* of the first rounds */
};

struct stored_model_load {
    uint64_t size_bytes; /* 0 in a workload of another kind */
    uint64_t measured_bytes, shards;
    char *method;
    uint64_t readers, transfer_bytes, bucket_readers, bucket_transfer_bytes;
    double within_s;
};
