/* Saving and restoring the shards of one client's accelerators, each on a thread of its own. */
#pragma once

#include "engine/kinds/checkpoint/shard.h"

struct pass_outcome {
    double seconds;      /* until the last shard was done; NAN if one failed */
    double making_share; /* of the threads' time, that went on making data */
};

/* NULL if there is no memory for the buffers. */
struct checkpointer *checkpointer_new(const struct point_setup *setup, struct job_sets jobs,
                                      struct error *error);
/* Between passes: the size of the saves to come, of all clients together. */
void checkpointer_resize(struct checkpointer *all, uint64_t bytes);

/* From now on, its writes and reads are ops of the first component. `tally` may be NULL, for ops
 * that only the timeline shows. */
void checkpointer_count_ops(struct checkpointer *all, struct tally *tally);
void checkpointer_take_second(struct checkpointer *all, struct second_tally *second);

/* Starts the pass on every client, unless it is under way. Returns true once it has ended on all,
 * and then gives the slowest client's outcome. A failure is counted among the tally's errors. */
bool all_ranks_poll_pass(struct checkpointer *all, enum checkpoint_pass pass, struct tally *tally,
                         struct pass_outcome *outcome);
/* Adds the calls under way to `oldest`. */
void checkpointer_find_oldest(const struct checkpointer *all, struct oldest_op *oldest);
/* Ends a pass that is under way after its current transfers. Takes NULL too. */
void checkpointer_free(struct checkpointer *all);
