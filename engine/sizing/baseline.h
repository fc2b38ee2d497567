/* A mount's raw limits, measured by the same engine with one stream to a file and a thread. */
#pragma once

#include "engine/run/session.h"

/* Fills in the baseline's own defaults and makes its workload, before the plan is made. */
bool baseline_prepare(struct run_options *options, struct baseline_options *baseline,
                      struct strings *notices, struct workload *workload, struct error *error);
/* For a session that has begun. */
bool baseline_run(struct session *session, const struct baseline_options *baseline,
                  struct error *error);
