/* A point's checkpoints, which all clients take together, and their figures. */
#pragma once

#include "engine/load/checkpoint.h"
#include "reports/measure/point.h"

struct checkpoints {
    struct checkpointer *own; /* NULL in a point that takes none */
    struct tally *tally;      /* for errors */
    bool is_under_way;
    struct checkpoint_figures figures;
};

/* Starts a pass, unless one is under way. Returns true once it has ended on every client. */
bool all_ranks_carry_on(struct checkpoints *checkpoints, enum checkpoint_pass pass);
