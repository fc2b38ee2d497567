#include "config/base/error.h"

#include "config/base/text.h"

void error_set(struct error *error, enum exit_status status, const char *format, ...)
{
    AUTO_FREE char *message = NULL;
    FORMAT_ARGUMENTS(message, format);
    AUTO_FREE char *line = text_one_line(message);
    error->status = status;
    text_copy(error->message, sizeof error->message, line);
}

void error_prefix(struct error *error, const char *format, ...)
{
    AUTO_FREE char *prefix = NULL;
    FORMAT_ARGUMENTS(prefix, format);
    error_set(error, error->status, "%s: %s", prefix, error->message);
}
