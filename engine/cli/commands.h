/* The commands, in the order of the help. */
#pragma once

#include "engine/cli/command.h"

extern const struct command_spec *const commands[]; /* ends in NULL */
