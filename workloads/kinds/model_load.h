#pragma once

#include "workloads/workload.h"

/* What one load reads: the whole model, or the part of it that the data set holds. */
uint64_t model_load_measured_bytes(const struct workload *workload);
