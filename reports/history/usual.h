/* Which of the earlier results of a series show what is usual for it. */
#pragma once

#include "reports/judge/matchup.h"

struct left_out {
    char *path, *reason;
};
DECLARE_LIST(left_outs, struct left_out);

/* Takes the others out of the group, whose runs are oldest first, and names each with its reason.
 * One bad night would otherwise widen the scatter, or shift the mean. */
void usual_keep(struct group *earlier, struct question question, struct left_outs *left_out);
