#include "engine/load/load_kind.h"

extern const struct load_kind paced_kind, training_kind, checkpoint_kind, model_load_kind,
    kv_cache_kind;

const struct load_kind *const load_kinds[LOAD_KIND_COUNT] = {
    [LOAD_PACED] = &paced_kind,           [LOAD_TRAINING] = &training_kind,
    [LOAD_CHECKPOINT] = &checkpoint_kind, [LOAD_MODEL_LOAD] = &model_load_kind,
    [LOAD_KV_CACHE] = &kv_cache_kind,
};
