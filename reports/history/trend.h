/* The newest result of a series against those before it. docs/formats.md has the keys. */
#pragma once

#include "reports/compare/comparison.h"
#include "reports/history/usual.h"

/* Of a series, the newest this many are the standard. */
#define MAX_EARLIER_RESULTS 20

struct change {
    char *what, *from, *to;
};
DECLARE_LIST(changes, struct change);
DECLARE_FIELDS(change);

struct trend {
    char *label, *workload, *path; /* of the newest */
    enum figure_kind metric;
    uint64_t earlier; /* the results that it was judged against */
    char *last_path;  /* the newest of those that was set up otherwise, or else the oldest */
    struct left_outs left_out;
    double percent, percent_low, percent_high, scatter_percent;
    char *decided_by, *sentence;
    struct changes changes; /* since `last_path` */
    bool has_ended;         /* others have run much more recently; not stored */
    /* Its label names the newest in a sentence. Without enough earlier results it has no findings.
     */
    struct compared_variant newest;
};
DECLARE_LIST(trends, struct trend);
extern const struct field_table trend_fields;

/* `series` is oldest first, and ends with the result to judge. It leaves `changes` empty. */
struct trend trend_of(struct records series, struct question question);
void trend_free(struct trend *trend);

static inline bool trend_is_judged(const struct trend *trend)
{
    return trend->newest.judgement.findings.count > 0;
}

/* As gate_passes says. A series that is too short is undecided. */
bool trends_pass_gate(struct trends trends, double limit_percent, struct error *why);
