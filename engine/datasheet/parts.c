#include "engine/datasheet/parts.h"

#include <math.h>

/* Of a part's time, for starting it and for removing its files. */
#define OVERHEAD_SHARE 0.06
/* A part may take so many times its share to reach an answer, at the cost of later parts. */
#define MAX_OVERRUN 1.6
/* A small share would otherwise be lost to one hiccup. */
#define MIN_OVERRUN_S 10
/* The baseline is worth more than that, since every later part is sized by it. */
#define MAX_BASELINE_OVERRUN 2.5

const struct part parts[PART_COUNT] = {
    [PART_RAW_LIMITS] = {.name = "raw-limits",
                         .title = "Raw Limits",
                         .command_name = "baseline",
                         .command = COMMAND_BASELINE,
                         .weight = 10,
                         .least_s = 13},
    [PART_AI_JOBS] = {.name = "ai-jobs",
                      .title = "Image Pipelines (AI_Jobs)",
                      .command_name = "search",
                      .command = COMMAND_SEARCH,
                      .workload = "AI_IMAGE",
                      .why_not_on_bucket =
                          "An AI_Job changes its files in place, which a bucket cannot do.",
                      .weight = 17,
                      .least_s = 12},
    [PART_LARGE_FILES] = {.name = "training-large-files",
                          .title = "Training on Large Files",
                          .command_name = "search",
                          .command = COMMAND_SEARCH,
                          .workload = "UNET3D",
                          .weight = 15,
                          .least_s = 25},
    [PART_SMALL_FILES] = {.name = "training-small-files",
                          .title = "Training on Small Files",
                          .command_name = "search",
                          .command = COMMAND_SEARCH,
                          .workload = "RETINANET",
                          .weight = 17,
                          .least_s = 14},
    [PART_CHECKPOINT] = {.name = "checkpoint",
                         .title = "Checkpoints",
                         .command_name = "run",
                         .command = COMMAND_RUN,
                         .workload = "CHECKPOINT",
                         .weight = 8,
                         .least_s = 5},
    [PART_MODEL_LOAD] = {.name = "model-load",
                         .title = "Model Loading",
                         .command_name = "run",
                         .command = COMMAND_RUN,
                         .workload = "LOAD_MMAP",
                         .bucket_workload = "LOAD_STREAM",
                         .weight = 7,
                         .least_s = 4},
    [PART_KV_CACHE] = {.name = "kv-cache",
                       .title = "KV Cache",
                       .command_name = "search",
                       .command = COMMAND_SEARCH,
                       .workload = "KV_LMCACHE",
                       .why_not_on_bucket =
                           "The server that is emulated keeps its KV cache in a file system.",
                       .weight = 26,
                       .least_s = 30},
};

/* The checkpoint is first, since it alone fits itself to storage of any speed. */
const enum part_id part_turns[PART_COUNT] = {PART_CHECKPOINT, PART_RAW_LIMITS,  PART_MODEL_LOAD,
                                             PART_AI_JOBS,    PART_SMALL_FILES, PART_LARGE_FILES,
                                             PART_KV_CACHE};

const char *part_workload(const struct part *part, bool on_bucket)
{
    return on_bucket && part->bucket_workload ? part->bucket_workload : part->workload;
}

/* Where the time is too short for all, the earlier turns get it. */
struct allowance part_allowance(enum part_id id, const bool is_due[PART_COUNT], double left_s)
{
    const struct part *own = &parts[id];
    double spare_s = left_s;
    double weights = 0;
    if (own->least_s > left_s)
        return (struct allowance){0};
    EACH_IN_ARRAY(turn, part_turns) {
        if (!is_due[*turn] || parts[*turn].least_s > spare_s)
            continue;
        spare_s -= parts[*turn].least_s;
        weights += parts[*turn].weight;
    }
    const double share_s = own->least_s + spare_s * own->weight / weights;
    const double overrun = own->command == COMMAND_BASELINE ? MAX_BASELINE_OVERRUN : MAX_OVERRUN;
    return (struct allowance){(1 - OVERHEAD_SHARE) * share_s,
                              fmin(fmax(overrun * share_s, share_s + MIN_OVERRUN_S), left_s)};
}
