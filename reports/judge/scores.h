/* Which of two variants holds the higher load. A score is often only a lower bound, so this goes by
 * the loads that runs held and the loads at which the storage failed them. */
#pragma once

#include "reports/judge/finding.h"

struct score_range {
    uint64_t lowest_score, highest_score;
    bool at_least; /* some run ended for another reason than the storage */
};

struct score_range score_range_of(const struct group *group);
/* For a sentence: "at least 3 to 4". */
struct label score_range_text(struct score_range range);

/* For a table: "3 to 4+". */
struct label score_range_cell(struct score_range range);

/* Whether the side with the lower mean score met no limit, so that the means tell nothing. */
bool scores_are_capped(const struct matchup *matchup);
struct finding scores_finding(const struct matchup *matchup);
