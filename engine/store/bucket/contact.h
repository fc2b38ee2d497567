/* The first requests to a bucket, which find out whether it can be used, and what it is. */
#pragma once

#include "config/base/error.h"
#include "config/choices.h"
#include "engine/store/bucket/bucket.h"

/* For a location that address_resolve gave. It writes nothing. A bucket that has answered once
 * lasts as long as the process, and is not asked again. Only the main thread may call it. */
struct bucket *contact_bucket(const char *location, const struct store_options *options,
                              struct error *error);
/* As an inventory has it. What a server that does not answer would have said is left out. */
struct mount contact_describe(const char *location, const struct store_options *options);
