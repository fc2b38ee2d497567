/* The way that each kind of op takes to the storage, as a result names it. */
#pragma once

#include "config/choices.h"
#include "reports/record/record.h"

/* A run that is resumed keeps the paths that it began with. */
enum path_limit paths_limit_of(const struct record *resumed);

/* Adds this client's, as "kind path", for all_ranks_name_paths. */
void paths_list(const struct workload *workload, struct capabilities capabilities,
                struct strings *pairs);
/* Where mounts or clients differ, a kind gets all its paths, joined by " and ". */
struct kind_paths all_ranks_name_paths(const struct strings *pairs);
bool paths_use(struct kind_paths paths, enum op_path path);
