/* The command line. */
#pragma once

#include "config/settings.h"

/* Reads one command's arguments (argv[0] is its name), then the rc file and --quick beneath them.
 */
bool options_parse(struct settings *settings, int argc, char **argv, struct error *error);

/* NULL where the setting's usual help holds for the command. */
const struct special_help *option_special_help(const struct setting *setting, enum command command);
/* "-d, --results-dir DIR" and its explanation with the default, for help and manuals. `special` may
 * be NULL. */
char *option_synopsis(const struct setting *setting, const struct special_help *special);
char *option_explanation(const struct setting *setting, const struct special_help *special);

/* Appends the words that would give a flag or a single value its present setting. */
void option_spell(const struct settings *settings, const struct setting *setting,
                  struct strings *words);
