/* Which way each kind of op of a result reached the kernel, in words. */
#pragma once

#include "reports/record/record.h"

/* "read by shared-ring, the rest by call". NULL for an import. A result that does not say was
 * made before there were shared rings, so its engine and I/O mode tell. */
char *record_paths_text(const struct record *record);
