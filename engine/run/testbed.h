/* The locked data sets of a plan, and what a point is to do on them. */
#pragma once

#include "engine/load/stream.h"
#include "engine/plan/plan.h"
#include "reports/record/rounds.h"
#include "reports/record/timeline.h"

struct testbed {
    const struct plan *plan;
    const struct observer *observer;
    struct dataset *sets;          /* for each site */
    struct timeline timeline;      /* never opened for slices */
    struct footprints *footprints; /* its own, unless the caller lends it some that outlast it */
    struct footprints own_footprints;
    const char *result_folder;
    size_t points_begun;
    uint32_t direct_alignment_bytes; /* that every site accepts; 0 if none says */
    struct strings tried_sites;
    char *why_no_cache_share;
};

/* What makes a point a slice of a sweep. Slices with one turn issue the same ops. Each variant
 * takes other files for them, or it would read what its partner had just left in a cache below. */
struct slicing {
    uint64_t turn, variant;
    struct flush flush; /* measured */
};

struct point_order {
    const struct workload *workload; /* the plan's, or other ops on the same files */
    uint32_t load;
    uint64_t warmup_ns, runtime_ns;
    /* Unless the first is 0, the warm-up goes on in such rounds until they are steady. */
    uint64_t settling_round_ns, max_warmup_ns;
    bool is_probe; /* of a search: it ends early once it is plainly failing */
    /* The files are whole, and are only written. Checking them would let the drives rest. */
    bool follows_at_once;
    const struct baseline_test *test; /* may be NULL */
    struct slicing *slicing;          /* likewise */
    const char *title;
    double seconds_after; /* expected for the points still to come */
};

/* Finds or makes the sets, and locks them. All clients call it together, and close it either way.
 */
bool testbed_open(struct testbed *testbed, const struct plan *plan, const struct observer *observer,
                  struct error *error);
void testbed_close(struct testbed *testbed);

/* How far it had come before a point, so that one which is measured again leaves no trace. */
struct testbed_mark {
    size_t points_begun;
    uint64_t timeline_bytes;
};

struct testbed_mark testbed_mark(const struct testbed *testbed);
bool testbed_rewind(struct testbed *testbed, struct testbed_mark mark, struct error *error);
