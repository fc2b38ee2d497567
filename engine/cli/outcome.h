#pragma once

#include "engine/run/session.h"

enum outcome_voice { OUTCOME_PRINTED, OUTCOME_SILENT };

/* The whole of `aiload run`. Leaves the record in `*record` if there is one. */
bool run_ladder(struct settings *settings, enum outcome_voice voice, json_object **record,
                struct error *error);

/* Prints a finished session's result, even if `good` is false, and returns the final `good`. */
bool outcome_show(const struct session *session, bool good, enum outcome_voice voice,
                  struct error *error);
void outcome_say_how_to_continue(const char *command, const char *folder);

/* Prints it, and applies --fail-if-worse. */
bool comparison_show(const struct settings *settings, json_object *comparison, struct error *error);
