/* The user's side: results on standard output; progress, notices and errors on standard error. */
#pragma once

#include "config/base/error.h"
#include "engine/progress/observer.h"

/* Of several clients, only the leader says; but any client gives notice, under its name. */
PRINTF_LIKE(1) void console_say(const char *format, ...);
void console_notice(const char *text);
/* Shows the notices, and forgets them. */
void console_flush_notices(struct strings *notices);

/* A live line on a terminal; elsewhere a plain line for each phase, and now and then. */
void console_progress(const struct progress *progress);

/* Writes `text`, and frees it. All clients call it together, and the leader writes. */
bool console_emit(char *text, struct error *error);
