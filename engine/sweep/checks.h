/* Whether a sweep can do what it plans, and what its dry run shows. Nothing here changes a device
 * or a tunable. */
#pragma once

#include "engine/sweep/state.h"

/* Appends the devices to build on, or a stand-in for the image, which is made later. */
bool checks_vet_devices(struct sweep *sweep, struct vetted *devices, struct error *error);
/* For a sweep that has been fitted. Notes its commands, changes and warnings in its state. */
bool checks_pass(struct sweep *sweep, struct vetted devices, struct error *error);
