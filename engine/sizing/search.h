/* Finding the highest valid load. */
#pragma once

#include "engine/run/session.h"
#include "engine/sizing/search_limits.h"

/* For a session that has begun. */
bool search_run(struct session *session, const struct search_limits *limits, struct error *error);
