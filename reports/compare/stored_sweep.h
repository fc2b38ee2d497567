/* A sweep's folder, as it is read. docs/formats.md has its files. */
#pragma once

#include "reports/compare/standing.h"

#define SWEEP_FILE "sweep.json"
#define SWEEP_FORMAT 1

/* The sweep's folder, resolved, if `path` is one or the sweep.json in it. Otherwise NULL, as for
 * a folder that holds a result as well. */
char *stored_sweep_folder(const char *path);
/* Its sweep.json. */
json_object *stored_sweep_read(const char *folder, struct error *error);
/* As its settings ask it. */
struct question stored_sweep_question(json_object *state);
/* Appends the record that describes each variant of a sweep with --until, as far as it has them. */
void stored_sweep_descriptions(json_object *state, struct records *records);

/* Appends the results of the cells that are done, the reference's first. Refuses a sweep of slices.
 */
bool stored_sweep_results(const char *folder, struct records *records, struct error *error);
/* Compares what it has so far, by `metric` unless that is NULL. The comparison also gets "cells",
 * "all_done", "all_valid" and "builds". */
json_object *stored_sweep_compare(const char *folder, const enum compare_metric *metric,
                                  struct error *error);
