/* A kind of load, while a point runs. Nothing outside engine/kinds knows one kind from another. */
#pragma once

#include "engine/load/pool.h"
#include "reports/measure/measurement.h"

/* A probe ends early only when it is so far out, and for so long, that the rest of its window could
 * not save it. */
#define CLEAR_SHORTFALL_PERCENT 10
#define MIN_FAILING_SECONDS 2

DECLARE_LIST(pools, struct pool *);
DECLARE_LIST(window_seconds, struct second_tally);

/* One kind's part in one point, on this client. */
struct load {
    const struct load_kind *kind;
    const struct point_setup *setup;
    struct job_sets jobs;
    struct tally *tally; /* for errors that no stream makes */
    void *state;         /* the kind's own */
};

/* The jobs of one NUMA node. */
struct node_share {
    struct job_sets jobs;
    int node;
};

/* Any function may be NULL. The main thread calls them, on every client in the same order, so they
 * may use all_ranks_ functions. */
struct load_kind {
    /* The row that takes this one's place for such a workload; NULL if there is no other. */
    const struct load_kind *(*row_for)(const struct workload *workload);
    bool skips_probes; /* a search leaves it out until it confirms a load */

    bool (*start)(struct load *load, struct error *error);
    /* Appends the pools for a node's jobs, with their streams. */
    void (*add_streams)(struct load *load, const struct node_share *share, struct pools *pools);

    /* Once the pools have begun on every client; and before they are freed, even if they never
     * began. */
    void (*begin)(struct load *load, const struct window *window);
    void (*stop)(struct load *load);
    void (*follow)(struct load *load, const struct window *window); /* after each change to it */

    /* The window opens only once the warm-up is over and this holds. */
    bool (*is_warm)(struct load *load, uint64_t now_ns);
    /* Whether a probe has plainly failed by now, so that it may end early. */
    bool (*is_failing)(struct load *load, const struct window *window, uint64_t now_ns);
    /* A halt is a time in which the window's clock stands still, as for a checkpoint. Only the kind
     * that has side files (workloads/load_kind.h) may work in one. These two are called again and
     * again, and return true once their work has ended, well or badly. */
    bool (*work_in_halt)(struct load *load);
    bool (*work_after_window)(struct load *load);
    /* For a task (workloads/load_kind.h). It is called again and again, from the start of the
     * warm-up, and returns true once the window may close. */
    bool (*work)(struct load *load, bool is_measured);
    struct label (*describe_work)(const struct load *load); /* as the phase of a progress line */
    /* Adds the ops that it has completed outside its pools since the last call. */
    void (*take_second)(struct load *load, struct second_tally *components);
    /* What a progress line says while it waits for is_warm, work_in_halt and work_after_window. */
    const char *warming_phase, *halt_phase, *after_phase;
    const char *halt_name; /* in the timeline */
    /* Adds the calls that it has under way outside its pools. */
    void (*find_oldest)(const struct load *load, struct oldest_op *oldest);

    /* After the window, adds what its streams do not count. Their counts are not yet in the
     * measurement's tally. */
    void (*fill)(struct load *load, const struct window *window, struct window_seconds seconds,
                 struct measurement *measurement);
    /* After its pools have been freed. */
    void (*free)(struct load *load);
};

extern const struct load_kind *const load_kinds[LOAD_KIND_COUNT];

/* A share of `total`, for a node's part of the jobs. */
static inline uint64_t share_of(const struct load *load, const struct node_share *share,
                                uint64_t total)
{
    return divide_up(total * share->jobs.count, load->jobs.count);
}
