/* What one figure says of a variant against the reference. judge.c weighs these against each other.
 */
#pragma once

#include "reports/judge/matchup.h"

/* Two figures are the same if neither can be this much larger than the other, unless --until says
 * otherwise. */
#define SAME_WITHIN_PERCENT 5

enum verdict { VERDICT_UNKNOWN, VERDICT_SAME, VERDICT_BETTER, VERDICT_WORSE, VERDICT_REFERENCE };
extern const char *const verdict_names[];

struct finding {
    enum figure_kind figure;
    enum verdict verdict; /* if this figure were the only one */
    enum verdict leaning; /* better or worse, where it points that way without showing it */
    /* How much worse the variant can be, in percent. A gain is negative, and a doubt that cannot be
     * put in numbers is infinite. */
    double min_loss, max_loss;
    bool is_of_capacity; /* it is about the load that is held, which outranks how fast */
    bool is_drifting;    /* it would have a verdict but for a drift */
    struct contrast contrast;
    struct counts loads; /* of runs, where the figure was taken at some of their loads */
    char *statement;     /* a clause about the variant: "its response time is 20% higher" */
    char *advice;        /* a sentence on what would narrow the loss down, or NULL */
};
DECLARE_LIST(findings, struct finding);
DECLARE_FIELDS(finding);
DECLARE_FIELDS(findings);

/* Reads the interval. `is_narrow` tells whether one that holds 0 means "the same". */
struct finding finding_from_contrast(const struct matchup *matchup, enum figure_kind figure,
                                     struct contrast contrast, bool is_narrow);
/* An unknown one without an interval, which leaves open any loss and any gain. */
struct finding finding_without_interval(enum figure_kind figure);
/* Likewise, but one that leans to worse leaves open only a loss, and to better only a gain. */
struct finding finding_of_doubt(enum figure_kind figure, enum verdict leaning);
/* These replace the text that it had. */
PRINTF_LIKE(2) void finding_state(struct finding *finding, const char *format, ...);
PRINTF_LIKE(2) void finding_advise(struct finding *finding, const char *format, ...);

/* Whether an interval in percent lies within SAME_WITHIN_PERCENT, whichever side is the reference.
 */
bool interval_is_narrow(struct interval percent);
/* Worse for better and better for worse. Any other stays as it is. */
enum verdict verdict_mirrored(enum verdict verdict);
/* A percentage without its sign, to as many digits as mean anything. */
struct label percent_size(double percent);
struct label signed_percent(double percent);

static inline bool verdict_differs(enum verdict verdict)
{
    return verdict == VERDICT_BETTER || verdict == VERDICT_WORSE;
}
