/* Workload files. On success the caller owns the workload and frees it with workload_free. */
#pragma once

#include "config/base/files.h"
#include "workloads/workload.h"

/* Takes the name of a built-in workload, in any case, or the path of a file in our XML or in DLIO's
 * YAML. */
bool workload_load(struct workload *workload, const char *name_or_path, struct error *error);
bool workload_parse(struct workload *workload, const struct bytes *xml, const char *name,
                    struct error *error);
bool workload_parse_text(struct workload *workload, const char *xml, const char *name,
                         struct error *error);

/* From the "source" and "built_in" that a result or sweep keeps, since a file can change or go. */
bool workload_load_stored(struct workload *workload, const char *source, bool built_in,
                          struct error *error);
/* Refuses a workload that was named again beside --resume, and is not the stored one. */
bool workload_check_stored(const char *name_or_path, const char *source, bool built_in,
                           struct error *error);

/* These load a built-in workload, and return its file; or NULL if there is no such one. The second
 * lists in `others` the names that it passed over. */
const char *workload_built_in(size_t index, struct workload *workload);
const char *workload_find_built_in(struct workload *workload, const char *name,
                                   struct strings *others);
