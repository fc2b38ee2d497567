#include "config/base/error.h"

static void set_message(struct error *error, const char *message)
{
    AUTO_FREE char *line = text_one_line(message);
    text_copy(error->message, sizeof error->message, line);
}

void error_set(struct error *error, enum exit_status status, const char *format, ...)
{
    FORMATTED(message, format);
    set_message(error, message);
    error->status = status;
    *error->code = 0;
}

void error_set_refusal(struct error *error, const char *code, const char *format, ...)
{
    FORMATTED(message, format);
    set_message(error, message);
    error->status = STATUS_REFUSED;
    text_copy(error->code, sizeof error->code, code);
}

void error_prefix(struct error *error, const char *format, ...)
{
    FORMATTED(prefix, format);
    AUTO_FREE char *message = xasprintf("%s: %s", prefix, error->message);
    set_message(error, message);
}
