#include "engine/datasheet/timekeeper.h"

#include <stdatomic.h>

#include "engine/io/clock.h"

static struct {
    const struct observer *outer;
    struct observer own;
    struct label name;
    uint64_t end_ns;
    _Atomic uint64_t cut_ns;
    atomic_bool has_said_stopping;
} keeper;

double timekeeper_seconds_left(void)
{
    return seconds_of(keeper.end_ns - MIN(keeper.end_ns, clock_now_ns()));
}

/* The rates are left out, so that the time left stays within a terminal's width. The point takes
 * the phase's place, so that a log gets one line for each. */
static void show_progress(const struct progress *progress)
{
    const double left_s = timekeeper_seconds_left();
    const struct label remark =
        isnan(progress->fraction_done)
            ? label_of("%s", progress->phase)
            : label_of("%s %.0f%%", progress->phase, 100 * progress->fraction_done);
    keeper.outer->progress(&(struct progress){keeper.name.text, progress->point, NAN, NAN, NAN, NAN,
                                              left_s, remark.text});
}

static bool part_should_stop(void)
{
    const bool is_interrupted = keeper.outer->should_stop();
    /* Without a word, the wait would invite a second Ctrl-C. */
    if (is_interrupted && !atomic_exchange(&keeper.has_said_stopping, true))
        keeper.outer->notice("stopping, once the I/O in flight has ended and the test files are "
                             "removed; a second Ctrl-C would leave them behind");
    return is_interrupted || clock_now_ns() >= keeper.cut_ns;
}

static bool never(void)
{
    return false;
}

void timekeeper_start(const struct observer *outer, uint64_t end_ns)
{
    keeper.outer = outer;
    keeper.own = *outer;
    keeper.own.progress = show_progress;
    keeper.own.skips_points = true;
    keeper.name = label_of("datasheet");
    keeper.end_ns = end_ns;
}

const struct observer *timekeeper_for_part(struct label name, uint64_t cut_ns)
{
    keeper.name = name;
    keeper.cut_ns = cut_ns;
    keeper.own.should_stop = part_should_stop;
    return &keeper.own;
}

const struct observer *timekeeper_for_cleaning(void)
{
    keeper.own.should_stop = never;
    return &keeper.own;
}
