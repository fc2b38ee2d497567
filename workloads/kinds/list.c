#include "workloads/load_kind.h"

extern const struct kind_spec paced_spec, training_spec, checkpoint_spec, model_load_spec,
    kv_cache_spec;

const struct kind_spec *const kind_specs[LOAD_KIND_COUNT] = {
    [LOAD_PACED] = &paced_spec,           [LOAD_TRAINING] = &training_spec,
    [LOAD_CHECKPOINT] = &checkpoint_spec, [LOAD_MODEL_LOAD] = &model_load_spec,
    [LOAD_KV_CACHE] = &kv_cache_spec,
};
