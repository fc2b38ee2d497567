/* The one place where a verdict is decided. Sentences, tables, ranks and the gate only read it. */
#pragma once

#include "reports/judge/finding.h"

/* What a verdict rests on. With any but the first, it is unknown. */
enum ground {
    GROUND_FIGURE,    /* the deciding finding */
    GROUND_TRADE_OFF, /* one figure is clearly better, and another clearly worse */
    GROUND_METHOD,    /* the two were not measured alike */
    GROUND_PUBLISHED  /* one is a result of another benchmark */
};

struct judgement {
    enum verdict verdict;
    enum ground ground;
    struct findings findings;
    /* These point into `findings`. The reference's judgement has neither. */
    const struct finding *deciding;
    const struct finding *opposing; /* what speaks most against a better or worse; or NULL */
    struct strings unlike_methods;  /* "I/O mode", for each way in which the methods differ */
};

/* The caller frees it. */
struct judgement judge(const struct matchup *matchup);
void judgement_free(struct judgement *judgement);

/* The ground as `decided_by` names it. NULL for the reference. */
const char *judgement_ground_name(const struct judgement *judgement);
/* NULL if that figure had no say. */
const struct finding *judgement_finding(const struct judgement *judgement, enum figure_kind figure);
/* The finding that leaves the largest loss open. */
const struct finding *judgement_largest_doubt(const struct judgement *judgement);
