/* Making jobs' files ready for a point: each one whole, and none of it in the page cache.
 * And after the point, finding out whether they stayed whole. */
#pragma once

#include "engine/dataset/dataset.h"
#include "engine/dataset/footprint.h"
#include "engine/progress/observer.h"

struct job_site {
    uint32_t job;
    const struct dataset *set;
};

struct populate_order {
    const struct workload *workload;
    const struct job_site *jobs;
    size_t job_count;
    struct footprints
        footprints; /* a job that has one is taken to be whole and uncached but for that */
    uint32_t threads;
    bool only_audits; /* looks at the files that are read, and writes nothing */
    bool audits_all;  /* and at the others */
    const struct observer *observer;
    bool (*failed_elsewhere)(void); /* asked at each tick; if so, no more batches are begun */
    const char *point;              /* for the progress line */
};

struct populate_outcome {
    uint64_t written_bytes;
    uint64_t damaged_files; /* recorded as finished, but found missing or damaged */
    char first_damaged[1024];
    uint64_t last_damage_utc_ns; /* in an audit, by the file system's clock */
    double seconds;
};

/* Returns when every file is ready, or audited. After a failure, the finished files are kept. */
bool populate(const struct populate_order *order, struct populate_outcome *outcome,
              struct error *error);
