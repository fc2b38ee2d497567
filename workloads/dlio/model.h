/* The parts of a DLIO file that become elements of a workload. A refusal is left in `keys`. */
#pragma once

#include "config/base/xml.h"
#include "workloads/dlio/keys.h"

/* Adds <limits> and <training>, and returns the seconds of a step. `accelerator` may be "". */
double model_add_training(xmlNode *root, struct keys *keys, const char *accelerator,
                          struct strings *remarks);

/* `step_s` is 0 in a file that does not train. */
void model_add_checkpoint(xmlNode *root, struct keys *keys, double step_s, struct strings *remarks);
