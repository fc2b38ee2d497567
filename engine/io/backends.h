/* Choosing between io_uring and plain calls. */
#pragma once

#include "config/base/error.h"
#include "config/settings_table.h"
#include "engine/io/backend.h"

/* Adds a notice if `auto` has to fall back. */
const struct backend *backend_choose(enum engine_choice choice, struct strings *notices,
                                     struct error *error);
