/* What the measuring commands print at their end. */
#pragma once

#include "engine/run/session.h"

enum outcome_voice { OUTCOME_PRINTED, OUTCOME_SILENT };

/* Prints a finished session's result, even if `good` is false, and returns the final `good`. */
bool outcome_show(const struct session *session, bool good, enum outcome_voice voice,
                  struct error *error);
void outcome_say_how_to_continue(const char *command, const char *folder);
/* Quotes the folder, so that the command can be copied. */
void outcome_say_command(const char *purpose, const char *command, const char *folder);
