/* Which way each kind of op of a result reached the kernel, in words. */
#pragma once

#include "reports/record/record.h"

/* "read via shared-ring, other ops via plain calls" */
char *paths_text(struct kind_paths paths);
/* NULL for an import. For a result that names no paths, its engine and I/O mode tell. */
char *record_paths_text(const struct record *record);
/* Over all its points: the counts summed, and the highest of the other figures. */
struct shared_ring_figures record_shared_ring(const struct record *record);
