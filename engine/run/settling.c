#include "engine/run/settling.h"

void settling_add_second(struct settling *settling, const struct second_tally *second)
{
    if (settling->is_over)
        return;
    second_tally_merge(&settling->round, second);
    if (++settling->seconds % settling->round_s != 0)
        return;
    const size_t rounds = settling->seconds / settling->round_s;
    settling->mean_ms[rounds - 1] = second_tally_mean_ms(&settling->round);
    settling->round = (struct second_tally){0};
    settling->steadiness = steadiness_of_rounds((struct numbers){settling->mean_ms, rounds});
    settling->is_over = settling->steadiness.reached || rounds == MAX_SETTLING_ROUNDS;
}
