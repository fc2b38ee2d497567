#include "engine/sizing/bisect.h"

#include <math.h>

#include "config/base/memory.h"

/* A load that passed a probe and failed to confirm is usually just over the edge. */
#define FIRST_STEP_DOWN 0.03
/* From a guess that passed. Each later step is twice the last, until the load doubles. */
#define FIRST_STEP_UP 0.25
#define RATE_RESOLUTION 0.1
/* Of the rate that a failed probe suggests, since a queue needs room to spare. */
#define RATE_MARGIN 0.8

struct bisect bisect_new(uint32_t cap)
{
    return (struct bisect){.move = BISECT_PROBE, .load = 1, .cap = cap};
}

struct bisect bisect_new_near(uint32_t cap, uint32_t guess)
{
    const uint32_t first = MIN(guess, cap);
    return (struct bisect){.move = BISECT_PROBE, .load = first, .cap = cap, .guess = first};
}

struct bisect bisect_new_of_rate(uint32_t cap, uint32_t first)
{
    return (struct bisect){
        .move = BISECT_PROBE, .load = MIN(first, cap), .cap = cap, .is_of_rate = true};
}

void bisect_stop_probing(struct bisect *bisect)
{
    bisect->move = bisect->passed ? BISECT_CONFIRM : BISECT_DONE;
    bisect->load = bisect->passed;
}

/* Steady storage never needs this many. Noisy storage could keep a search reopening its bounds. */
static double max_probes(const struct bisect *bisect)
{
    return 2 * log2(MAX(bisect->passed, bisect->guess) + 1) + 3.5;
}

/* Where no load has passed yet. */
static uint32_t load_below_failure(const struct bisect *bisect, double achieved)
{
    return (uint32_t)fmax(1, bisect->load * RATE_MARGIN * fmax(0.1, fmin(1, achieved)));
}

static uint32_t step_up(const struct bisect *bisect)
{
    const double step = bisect->guess ? fmin(1, FIRST_STEP_UP * exp2(bisect->probes - 1)) : 1;
    return (uint32_t)fmin(bisect->cap, ceil(bisect->passed * (1 + step)));
}

static void learn_from_probe(struct bisect *bisect, bool valid, double achieved)
{
    if (valid && bisect->load == bisect->failed)
        bisect->failed = bisect->failed_before;
    if (!valid && bisect->load != bisect->failed)
        bisect->failed_before = bisect->failed;
    if (valid)
        bisect->passed = bisect->load;
    else
        bisect->failed = bisect->load;
    const bool closed = bisect->passed + 1 == bisect->failed;

    const bool spent = ++bisect->probes + 1 > max_probes(bisect);
    if (closed && !spent && !bisect->retried) {
        /* The answer rests on one short probe, so a single hiccup must not decide it. */
        bisect->retried = true;
        bisect->load = bisect->failed;
    } else if (closed || spent || bisect->passed == bisect->cap) {
        bisect_stop_probing(bisect);
    } else if (!bisect->passed) { /* The guess was too high. */
        bisect->load = load_below_failure(bisect, achieved);
    } else if (bisect->failed) {
        bisect->load = bisect->passed + (bisect->failed - bisect->passed) / 2;
    } else {
        bisect->load = step_up(bisect);
    }
}

static void learn_from_rate(struct bisect *bisect, bool valid, double achieved)
{
    if (valid)
        bisect->passed = bisect->load;
    else
        bisect->failed = bisect->load;
    const double close_enough = fmax(1, RATE_RESOLUTION * bisect->passed);
    if (bisect->passed == bisect->cap ||
        (bisect->failed && bisect->failed - bisect->passed <= close_enough))
        bisect_stop_probing(bisect);
    else if (!bisect->passed)
        bisect->load = load_below_failure(bisect, achieved);
    else if (bisect->failed)
        bisect->load = (uint32_t)ceil(sqrt((double)bisect->passed * (bisect->failed - 1)));
    else
        bisect->load = MIN(2 * bisect->passed, bisect->cap);
}

/* Confirming is slow, so each step is twice the last, and at least as large as the shortfall. */
static void step_down(struct bisect *bisect, double achieved)
{
    const double growth = exp2(bisect->setbacks++);
    const double first_step = bisect->is_of_rate ? 1 - RATE_MARGIN : FIRST_STEP_DOWN;
    const double step =
        fmax(ceil(growth / 2), bisect->load * fmax(first_step * growth, 1 - achieved));
    bisect->failed = bisect->load;
    bisect->load -= (uint32_t)fmin(step, ceil(bisect->load / 2.0));
    if (bisect->load == 0)
        bisect->move = BISECT_DONE;
}

void bisect_learn(struct bisect *bisect, bool valid, double achieved)
{
    if (bisect->move == BISECT_PROBE && bisect->is_of_rate)
        learn_from_rate(bisect, valid, achieved);
    else if (bisect->move == BISECT_PROBE)
        learn_from_probe(bisect, valid, achieved);
    else if (valid)
        bisect->move = BISECT_DONE;
    else
        step_down(bisect, achieved);
}
