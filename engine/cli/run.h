/* What the search command shares with run. */
#pragma once

#include "engine/cli/outcome.h"

/* The whole of `aiload run`. Sets `*tree` to the result, if there is one. */
bool run_ladder(const struct settings *settings, enum outcome_voice voice, json_object **tree,
                struct error *error);
