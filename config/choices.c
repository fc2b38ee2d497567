#include "config/choices.h"

const char *const io_mode_names[] = {"buffered", "direct", NULL};
const char *const compare_metric_names[] = {
    "response-time", "p99",         "p999",        "from-schedule",   "cpu",
    "score",         "utilisation", "sample-time", "checkpoint-save", "checkpoint-restore",
    "model-load",    "kv-restore",  NULL};
const char *const path_limit_names[] = {"none", "unshared", "buffered", "own-rings", NULL};
