/* Placing workers on NUMA nodes. */
#pragma once

#include "config/base/error.h"

#define NO_NODE (-1)

struct placement {
    int *nodes;          /* that jobs are spread over */
    uint32_t *node_cpus; /* allowed on each of them */
    uint32_t count;      /* 0 leaves placement to the kernel */
    double cpus;         /* allowed on those nodes */
    const char *why_not;
};

/* `request` is "auto", "off" or a list such as "0,2-3". */
bool placement_choose(struct placement *placement, const char *request, struct strings *notices,
                      struct error *error);

/* Fills `shares` with each job's index in `nodes`. A node gets jobs in proportion to its CPUs, and
 * a job keeps its node as the load grows. */
void placement_deal(const struct placement *placement, uint32_t *shares, uint32_t job_count);

/* Keeps the calling thread on the node's allowed CPUs, and prefers its memory. */
void placement_enter(int node);
/* Asks the kernel whether the calling thread, and the memory at `address` if any, are there. */
bool placement_holds(int node, void *address);
