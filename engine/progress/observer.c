#include "engine/progress/observer.h"

#include <math.h>

void observer_say(const struct observer *observer, const char *format, ...)
{
    FORMATTED(line, format);
    observer->notice(line);
}

void observer_phase(const struct observer *observer, const char *point, const char *phase)
{
    observer->progress(&(struct progress){point, phase, NAN, NAN, NAN, NAN, NAN, NULL});
}
