/* Finding the highest valid load. */
#pragma once

#include "engine/run/session.h"
#include "engine/sizing/search_limits.h"

/* For a session that has begun. */
bool search_run(struct session *session, const struct search_limits *limits, struct error *error);

/* The words of the `aiload run` that rehearses ten points up to `load`. */
void search_ladder_words(const struct run_spec *spec, uint32_t load, struct strings *words);
