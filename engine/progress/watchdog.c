#include "engine/progress/watchdog.h"

#include "config/base/units.h"
#include "engine/io/clock.h"

#define LONGEST_SILENCE_NS (60 * NS_PER_S)

void watchdog_check(struct watchdog *watchdog, const struct observer *observer, const char *what,
                    enum wait_kind kind, uint64_t since_ns)
{
    const uint64_t now_ns = clock_now_ns();
    if (now_ns < since_ns + WATCHDOG_PATIENCE_NS)
        return;
    if (kind == WAIT_BRIEF && observer->stuck)
        observer->stuck(what, since_ns);
    if (kind == WAIT_MAY_BE_LONG && observer->slow)
        observer->slow();
    if (watchdog->since_ns == since_ns && now_ns < watchdog->next_ns)
        return;
    /* Slow storage has one long sync after another, and a line for each would bury all else. */
    if (kind == WAIT_MAY_BE_LONG && watchdog->since_ns != since_ns && watchdog->said_ns &&
        now_ns < watchdog->said_ns + LONGEST_SILENCE_NS)
        return;
    *watchdog =
        (struct watchdog){since_ns, now_ns + MIN(now_ns - since_ns, LONGEST_SILENCE_NS), now_ns};
    const double waited_s = seconds_of(now_ns - since_ns);
    const char *remedy = "wait, or press Ctrl-C to stop and keep the finished load points";
    if (kind == WAIT_BRIEF)
        observer_say(observer, "%s has been stuck for %.0f s; %s [stuck]", what, waited_s, remedy);
    else
        observer_say(observer, "%s is still running after %.0f s; %s [still-waiting]", what,
                     waited_s, remedy);
}
