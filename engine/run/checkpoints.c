#include "engine/run/checkpoints.h"

#include "engine/cluster/cluster.h"

static void count_save(struct checkpoint_figures *figures, double seconds, double making_share)
{
    const double count = (double)++figures->count;
    figures->seconds += (seconds - figures->seconds) / count;
    figures->making_share += (making_share - figures->making_share) / count;
    figures->max_seconds = isnan(figures->seconds) ? NAN : fmax(figures->max_seconds, seconds);
}

bool all_ranks_carry_on(struct checkpoints *checkpoints, enum checkpoint_pass pass)
{
    if (!checkpoints->is_under_way) {
        all_ranks_least(0); /* so that they compete for the storage from the start */
        checkpointer_start(checkpoints->own, pass);
    }
    checkpoints->is_under_way = all_ranks_any(!checkpointer_is_done(checkpoints->own));
    if (checkpoints->is_under_way)
        return false;
    const struct pass_outcome own = checkpointer_finish(checkpoints->own, checkpoints->tally);
    const double seconds = all_ranks_any(isnan(own.seconds)) ? NAN : all_ranks_most(own.seconds);
    if (pass == PASS_SAVE)
        count_save(&checkpoints->figures, seconds, all_ranks_most(own.making_share));
    if (pass == PASS_RESTORE)
        checkpoints->figures.restore_seconds = seconds;
    return true;
}
