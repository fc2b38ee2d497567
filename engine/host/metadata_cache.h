/* The kernel's caches of dentries and inodes, which belong to the whole machine. */
#pragma once

#include "config/base/error.h"

/* Refuses if this process may not drop them, and drops nothing. */
bool metadata_cache_check(struct error *error);
bool metadata_cache_drop(struct error *error);
