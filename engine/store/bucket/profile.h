/* Where a bucket's keys, region and server come from: the options, the AWS variables and the AWS
 * files. Nothing is ever asked of a metadata service, and there is no default server. */
#pragma once

#include "config/base/error.h"
#include "config/choices.h"
#include "engine/store/bucket/bucket.h"

/* For a bucket that has its name. */
bool profile_apply(struct bucket *bucket, const struct store_options *options, struct error *error);
