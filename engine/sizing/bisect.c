#include "engine/sizing/bisect.h"

#include <math.h>
#include <sys/param.h>

#define FIRST_STEP_DOWN 0.03

struct seeker seeker_new(uint32_t cap)
{
    return (struct seeker){.move = SEEKER_PROBE, .load = 1, .cap = cap};
}

void seeker_stop_probing(struct seeker *seeker)
{
    seeker->move = seeker->passed ? SEEKER_CONFIRM : SEEKER_DONE;
    seeker->load = seeker->passed;
}

/* Steady storage never needs this many. Noisy storage could keep a search reopening its bounds. */
static double most_probes(const struct seeker *seeker)
{
    return 2 * log2(seeker->passed + 1) + 3.5;
}

static void learn_from_probe(struct seeker *seeker, bool valid)
{
    if (valid && seeker->load == seeker->failed)
        seeker->failed = seeker->failed_before;
    if (!valid && seeker->load != seeker->failed)
        seeker->failed_before = seeker->failed;
    *(valid ? &seeker->passed : &seeker->failed) = seeker->load;
    const bool closed = seeker->passed + 1 == seeker->failed;

    const bool spent = ++seeker->probes + 1 > most_probes(seeker);
    if (closed && !spent && !seeker->retried) {
        /* The answer rests on one short probe, so a single hiccup must not decide it. */
        seeker->retried = true;
        seeker->load = seeker->failed;
    } else if (closed || spent || seeker->passed == seeker->cap) {
        seeker_stop_probing(seeker);
    } else if (seeker->failed) {
        seeker->load = seeker->passed + (seeker->failed - seeker->passed) / 2;
    } else {
        seeker->load = MIN(2 * seeker->passed, seeker->cap);
    }
}

/* Confirming is slow, so each step is twice the last, and at least as large as the shortfall. */
static void step_down(struct seeker *seeker, double achieved)
{
    const double growth = exp2(seeker->setbacks++);
    const double step =
        fmax(ceil(growth / 2), seeker->load * fmax(FIRST_STEP_DOWN * growth, 1 - achieved));
    seeker->failed = seeker->load;
    seeker->load -= (uint32_t)fmin(step, ceil(seeker->load / 2.0));
    if (seeker->load == 0)
        seeker->move = SEEKER_DONE;
}

void seeker_learn(struct seeker *seeker, bool valid, double achieved)
{
    if (seeker->move == SEEKER_PROBE)
        learn_from_probe(seeker, valid);
    else if (valid)
        seeker->move = SEEKER_DONE;
    else
        step_down(seeker, achieved);
}
