/* sfs_rc-style files of KEY=value lines. */
#pragma once

#include "config/settings.h"

bool rc_load(struct settings *settings, const char *path, struct error *error);
/* `text` is cut up in place; `path` names it in messages. */
bool rc_parse(struct settings *settings, char *text, const char *path, struct error *error);
