#pragma once

#include "engine/run/session.h"

/* Prints a finished session's result, even if `good` is false, and returns the final `good`. */
bool outcome_show(const struct session *session, bool good, struct error *error);
