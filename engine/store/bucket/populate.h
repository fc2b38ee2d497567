/* Uploading the files that a set in a bucket lacks. */
#pragma once

#include "engine/store/store.h"

/* A larger file is uploaded in parts. */
#define LARGEST_WHOLE_UPLOAD_BYTES (64 * MIB)

bool bucket_populate(const struct populate_order *order, struct populate_outcome *outcome,
                     struct error *error);
