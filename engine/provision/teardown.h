/* Taking apart what provision built. */
#pragma once

#include "config/base/error.h"
#include "engine/progress/observer.h"

/* Appends the commands, and runs them if `execute`. They follow from the live system, checked
 * against the receipt; none is ever taken from it. */
bool teardown(const char *mount_point, bool execute, const struct observer *observer,
              struct strings *commands, struct error *error);
