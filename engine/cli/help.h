#pragma once

#include "engine/cli/commands.h"

char *help_overview(void);
char *help_for(const struct command_spec *command);
