/* The one error convention: a function that can fail returns false (or NULL) and fills an error. */
#pragma once

#include "config/base/text.h"

enum exit_status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,    /* went wrong while working */
    STATUS_REFUSED = 2,   /* wrong call or bad input; no work was done */
    STATUS_INVALID = 3,   /* finished, with a negative verdict */
    STATUS_UNDECIDED = 4, /* finished, and the gate could tell neither way */
    STATUS_SIGNAL = 128,
};

struct error {
    enum exit_status status;
    char code[32]; /* of a refusal, or of a failure that a caller acts on; otherwise empty */
    char message[2048];
};

/* A message is one line that names the object, the cause and, where there is one, the remedy. */
PRINTF_LIKE(3)
void error_set(struct error *error, enum exit_status status, const char *format, ...);
/* The code names the cause, for scripts and tests. It stays the same when the message is reworded.
 */
PRINTF_LIKE(3)
void error_set_refusal(struct error *error, const char *code, const char *format, ...);
PRINTF_LIKE(2) void error_prefix(struct error *error, const char *format, ...);

static inline bool error_raised(void)
{
    return false;
}

/* These yield false, so that `return fail(...)` reads as one step. */
#define fail(error, ...) (error_set(error, STATUS_FAILED, __VA_ARGS__), error_raised())
#define refuse(error, ...) (error_set_refusal(error, __VA_ARGS__), error_raised())
#define fail_at(error, ...) (error_prefix(error, __VA_ARGS__), error_raised())
#define fail_interrupted(error) (error_set(error, STATUS_SIGNAL, "interrupted"), error_raised())

/* For a call whose failure needs no explaining. */
#define IGNORED (&(struct error){0})
