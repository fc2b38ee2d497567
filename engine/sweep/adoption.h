/* How a user would take each variant into use. */
#pragma once

#include "engine/sweep/state.h"

/* Notes that in the state, with each variant's place on the axes. The dry run has its changes. */
void adoption_note(struct sweep *sweep);
