/* Which load a search tries next: it doubles, bisects, then confirms, stepping down if need be. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum bisect_move { BISECT_PROBE, BISECT_CONFIRM, BISECT_DONE };

struct bisect {
    enum bisect_move move;
    uint32_t load;          /* to try; when done, the confirmed load or 0 */
    uint32_t passed;        /* the highest probe that passed */
    uint32_t failed;        /* the lowest load that failed, or 0 */
    uint32_t failed_before; /* the one above that, or 0 */
    bool retried;
    uint32_t cap, probes, setbacks;
    uint32_t guess; /* the first probe, if that was expected to be near the answer; or 0 */
    bool is_of_rate;
};

struct bisect bisect_new(uint32_t cap);
/* Starts at `guess`, and leaves it in steps that grow. A wrong guess costs probes, and no more. */
struct bisect bisect_new_near(uint32_t cap, uint32_t guess);
/* A rate has no natural unit, and a low one needs a long probe. So this starts at `first`, goes
 * down as far as a failure suggests, and is content with an answer to within a tenth. */
struct bisect bisect_new_of_rate(uint32_t cap, uint32_t first);
/* `achieved` is the part of the requested ops that the attempt completed. */
void bisect_learn(struct bisect *bisect, bool valid, double achieved);
/* Goes on to confirm the best probe so far. */
void bisect_stop_probing(struct bisect *bisect);
