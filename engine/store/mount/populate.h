/* Making jobs' files ready for a point: each one whole, and none of it in the page cache.
 * And after the point, finding out whether they stayed whole. */
#pragma once

#include "engine/store/mount/dataset.h"

/* Returns when every file is ready, or audited. After a failure, the finished files are kept. */
bool populate(const struct populate_order *order, struct populate_outcome *outcome,
              struct error *error);
