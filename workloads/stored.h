/* A workload as a result keeps it, and its layout as a data set does. */
#pragma once

#include "config/base/fields.h"
#include "workloads/workload.h"

json_object *workload_to_json(const struct workload *workload);

/* All that decides what a set's files hold, and the folder name derived from it. */
json_object *layout_parameters(const struct workload *workload);
struct label layout_set_name(const struct workload *workload);
bool layout_is_set_name(const char *name);
/* No workload's name can start with this. */
#define TEMPORARY_SET_PREFIX "_datasheet-"
#define ALL_TEMPORARY_SETS TEMPORARY_SET_PREFIX "*"
/* `choice` is a set's name, ALL_TEMPORARY_SETS, or NULL for any set. */
bool layout_set_is_chosen(const char *name, const char *choice);
/* Whether a set's name is the one that these parameters give. */
bool layout_name_fits(const char *name, json_object *parameters);
