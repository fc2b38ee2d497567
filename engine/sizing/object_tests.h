/* The baseline of a bucket: GET, PUT, STAT, LIST, DELETE and a mix, on large objects and on small
 * ones, as MinIO's WARP has them. Each client runs one job. */
#pragma once

#include "engine/run/session.h"

/* Chooses the streams, and makes the workload whose files the tests use. */
bool object_tests_prepare(struct baseline_options *baseline, struct strings *notices,
                          struct workload *workload, struct error *error);
bool object_tests_run(struct session *session, struct error *error);
