/* Each kind of load's own part of a tally, of a point, and of the workload that a result keeps. */
#pragma once

#include "reports/kinds/checkpoint/parts.h"
#include "reports/kinds/kv_cache/parts.h"
#include "reports/kinds/model_load/parts.h"
#include "reports/kinds/training/parts.h"

struct tally_parts {
    struct training_tally training;
    struct model_load_tally model_load;
    struct kv_tally kv_cache;
};

struct point_parts {
    struct training_figures training;
    struct checkpoint_figures checkpoint;
    struct model_load_figures model_load;
    struct kv_cache_figures kv_cache;
};
DECLARE_FIELDS(point_parts);

struct workload_parts {
    struct stored_training training;
    struct stored_checkpoint checkpoint;
    struct stored_model_load model_load;
    struct stored_kv_cache kv_cache;
};
DECLARE_FIELDS(workload_parts);

/* What a plan works out for a load, without the storage. */
struct plan_parts {
    struct kv_forecast kv_cache;
};
DECLARE_FIELDS(plan_parts);
