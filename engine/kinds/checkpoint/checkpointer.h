/* Saving and restoring the shards of one client's accelerators, each on a thread of its own. */
#pragma once

#include "engine/load/issue.h"

struct checkpointer;

/* The last three are of the latest save. Verifying has its own, since read-ahead would go on during
 * it and shorten the restore. */
enum checkpoint_pass { PASS_SAVE, PASS_EVICT, PASS_RESTORE, PASS_VERIFY };

struct pass_outcome {
    double seconds;      /* until the last shard was done; NAN if one failed */
    double making_share; /* of the threads' time, that went on making data */
};

/* NULL if there is no memory for the buffers. */
struct checkpointer *checkpointer_new(const struct point_setup *setup, struct job_sets jobs,
                                      struct error *error);
void checkpointer_start(struct checkpointer *all, enum checkpoint_pass pass);
bool checkpointer_is_done(const struct checkpointer *all);
/* Adds the calls under way to `oldest`. */
void checkpointer_find_oldest(const struct checkpointer *all, struct oldest_op *oldest);
/* Once it is. A failure is counted among the tally's errors. */
struct pass_outcome checkpointer_finish(struct checkpointer *all, struct tally *tally);
/* Ends a pass that is under way after its current transfers. Takes NULL too. */
void checkpointer_free(struct checkpointer *all);
