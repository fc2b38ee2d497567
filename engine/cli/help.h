/* The texts of --help, from the tables of commands and settings. */
#pragma once

#include "engine/cli/command.h"

char *help_overview(void);
char *help_for(const struct command_spec *command);
