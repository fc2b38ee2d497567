/* A read-only sequential pass over each drive beneath a mount, to find a slow one. */
#pragma once

#include "engine/run/session.h"

/* Refuses if there is no such drive, or one cannot be read. */
bool members_check(const struct plan *plan, struct error *error);
/* Fills the record's "members", reading each for the length of a window or to its end. */
bool members_measure(struct session *session, struct error *error);
