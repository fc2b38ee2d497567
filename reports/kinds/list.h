/* Each kind of load's own part of a tally, of a point, and of the workload that a result keeps. */
#pragma once

#include "reports/kinds/checkpoint/parts.h"
#include "reports/kinds/training/parts.h"

struct tally_parts {
    struct training_tally training;
};

struct point_parts {
    struct training_figures training;
    struct checkpoint_figures checkpoint;
};
DECLARE_FIELDS(point_parts);

struct workload_parts {
    struct stored_training training;
    struct stored_checkpoint checkpoint;
};
DECLARE_FIELDS(workload_parts);
