/* Removing aiload's own objects, versions and uploads from buckets, and nothing else. */
#pragma once

#include "engine/store/store.h"

bool bucket_clean(const struct clean_order *order, struct clean_outcome *outcome,
                  struct error *error);
