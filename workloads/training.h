/* The <training> and <checkpoint> elements of a workload file, and the options that change them. */
#pragma once

#include "config/settings_table.h"
#include "workloads/element.h"

/* `readers` has its name already. */
bool training_read(const struct element *at, struct training *training, struct component *readers);
bool training_read_checkpoint(const struct element *at, struct checkpointing *checkpoint);

/* Applies --accelerator, --readers, --prefetch, --checkpoint and --checkpoint-every.
 * Refuses those that the workload has no use for. */
bool training_apply(struct workload *workload, const struct settings *settings,
                    struct error *error);
