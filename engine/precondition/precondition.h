/* Bringing the flash under a mount to a steady state: fill, overwrite, rounds, and tidying up. */
#pragma once

#include "engine/precondition/schedule.h"
#include "engine/run/session.h"

/* For a session that has begun. After a failure the files stay, so that the work can go on. */
bool precondition_run(struct session *session, struct schedule *schedule, struct error *error);
