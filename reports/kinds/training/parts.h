#pragma once

#include "reports/measure/histogram.h"

/* All clients take the same steps. Where their counts differ at a window's edge, these hold the
 * lowest. */
struct training_tally {
    uint64_t accelerators; /* 0 without training */
    double stepping_share; /* of the window */
    double supply_share;   /* the samples fetched, over those that steps without a stall take */
    double message_share;  /* of the window, that stalls may owe to messages between clients */
    uint64_t steps, corpus_files;
    double samples;          /* of all accelerators, with part of a step counted in part */
    struct histogram stalls; /* before each step */
    uint128_t reading_ns;    /* that the readers spent inside calls */
};

struct training_figures {
    double utilisation;    /* percent */
    uint64_t accelerators; /* 0 in a point that did not train */
    uint64_t steps, corpus_files;
    double samples_per_s, readers_busy_share;
    double sample_ms;     /* that a reader spent on each sample, in however many ops */
    double message_share; /* as in the tally; NAN on one client */
    struct latencies stall_ms;
    bool clients_step_together; /* false on one client, and in version 0.1.0 */
};

struct stored_training {
    char *accelerator;
    uint64_t batch; /* 0 in a workload that does not train */
    uint64_t readers, prefetch, samples_per_file, sample_bytes, files_per_job;
    double compute_s, demand_bytes_per_s;
};
