/* The parts of a DLIO file that become elements of a workload. A refusal is left in `keys`. */
#pragma once

#include "config/base/xml.h"
#include "workloads/dlio/keys.h"

/* Adds <limits> and <training>. `accelerator` may be "". */
void model_add_training(xmlNode *root, struct keys *keys, const char *accelerator,
                        struct strings *remarks);

void model_add_checkpoint(xmlNode *root, struct keys *keys, bool trains, struct strings *remarks);
