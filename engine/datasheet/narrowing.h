/* Sizing a part by what the parts before it have found. A wrong guess costs time, but never caps
 * the answer. */
#pragma once

#include "engine/datasheet/parts.h"
#include "reports/record/record.h"

/* In bytes a second. What has not been measured yet is assumed to be modest. */
struct speeds {
    double read, write;
    double small_read; /* of a mount, in blocks of 64 KiB; NAN if not known */
    double fill;       /* of writing a data set: the slowest that was seen */
    bool are_raw;      /* The first two are from a baseline. */
};
/* A place in `records` may be NULL. If a part had to be stopped, what is still not known is assumed
 * to be very slow. */
struct speeds speeds_of(struct records records, bool is_crawling);

struct part_order {
    enum part_id id;
    const char *workload;
    struct allowance time;
    uint64_t space_bytes; /* 0 for no limit */
    /* part_narrow fills in the rest. Each is 0 where the command's default is to hold. */
    uint64_t dataset_bytes; /* of one job, or of the baseline */
    double warmup_s, runtime_s;
    uint32_t first_load;
    bool reads_each_drive;
    double raw_load;   /* the most that the raw throughput allows, or NAN */
    struct label unit; /* of that load */
    bool is_buffered;  /* for a mount that has refused direct I/O */
};

/* Refuses a part that cannot fit its time or space, in words for the page. */
bool part_narrow(struct part_order *order, struct speeds speeds, const struct mount *mount,
                 struct error *error);
