#include "config/base/error.h"

void error_set(struct error *error, enum exit_status status, const char *format, ...)
{
    FORMATTED(message, format);
    AUTO_FREE char *line = text_one_line(message);
    error->status = status;
    text_copy(error->message, sizeof error->message, line);
}

void error_prefix(struct error *error, const char *format, ...)
{
    FORMATTED(prefix, format);
    error_set(error, error->status, "%s: %s", prefix, error->message);
}
