/* Stepping through the loads of a run. */
#pragma once

#include "engine/run/session.h"

/* The loads that the record still lacks, and those that a pause spoiled before --resume. */
size_t ladder_points_left(const struct session *session);
/* Warm-up, measuring and checkpoints for those. */
double ladder_seconds_left(const struct session *session);
/* What an automatic warm-up may add to that, in words; NULL for a fixed one. */
char *ladder_warmup_text(const struct session *session);

uint32_t ladder_top(const struct session *session);

/* Measures them, for a session that has begun. */
bool ladder_climb(struct session *session, struct error *error);
