#include "workloads/inference/conversations.h"

#include "workloads/random.h"

#define MAX_TOKENS 126000

/* Each of the next three tables has the values at these percentiles. */
static const double percentiles[] = {0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 98, 99, 99.9, 100};
static const double first_tokens[] = {890,   905,   1080,  1730,  3880,  5260,   7400,      10700,
                                      15800, 25550, 38500, 67000, 89900, 121000, MAX_TOKENS};
static const double pause_seconds[] = {3,   42,  59,  75,   96,   123,  161, 222,
                                       318, 480, 615, 1030, 1470, 2670, 3030};
static const double growth_tokens[] = {0,    0,    120,  270,   370,   455,   550,  710,
                                       1560, 4630, 7460, 12200, 17000, 41700, 91900};

/* The chance of one more turn, after the first, the second and so on. The last holds from then on.
 */
static const double going_on[] = {0.31, 0.42, 0.51, 0.59, 0.59, 0.67, 0.75};

/* Of the later turns: those whose history was edited or cut, so that they hit nothing of it. */
#define EDITED_SHARE 0.14

/* Above 0, and below 1. */
static double random_fraction(uint64_t *random)
{
    return ((double)(random_next(random) >> 12) + 0.5) / 0x1p52;
}

static double draw(uint64_t *random, const double values[COUNT_OF(percentiles)])
{
    const double percentile = 100 * random_fraction(random);
    size_t above = 1;
    while (above + 1 < COUNT_OF(percentiles) && percentiles[above] < percentile)
        above++;
    const double part =
        (percentile - percentiles[above - 1]) / (percentiles[above] - percentiles[above - 1]);
    return values[above - 1] + part * (values[above] - values[above - 1]);
}

static double mean_turns(void)
{
    double turns = 0;
    double reaching = 1;
    for (size_t turn = 0; turn + 1 < COUNT_OF(going_on); turn++) {
        turns += reaching;
        reaching *= going_on[turn];
    }
    return turns + reaching / (1 - going_on[COUNT_OF(going_on) - 1]);
}

/* It has random numbers of its own, so that a longer duration leaves the earlier requests alone. */
static void add_conversation(struct prompts *prompts, const struct conversations_order *order,
                             uint32_t shared, double at_s, uint64_t random)
{
    uint32_t stretch = shared;
    double tokens = draw(&random, first_tokens);
    for (size_t turn = 0; at_s < seconds_of(order->duration_ns); turn++) {
        const uint32_t chunks = (uint32_t)tokens / order->chunk_tokens;
        if (chunks > prompts_chunks_up_to(prompts, stretch))
            stretch = prompts_add_stretch(prompts, stretch, chunks);
        *PUSH(prompts->list) =
            (struct prompt){(uint64_t)(at_s * NS_PER_S), (uint32_t)tokens, stretch};
        if (random_fraction(&random) > going_on[MIN(turn, COUNT_OF(going_on) - 1)])
            return;
        if (random_fraction(&random) < EDITED_SHARE)
            stretch = shared;
        at_s += draw(&random, pause_seconds);
        tokens = fmin(MAX_TOKENS, tokens + draw(&random, growth_tokens));
    }
}

struct prompts conversations_make(const struct conversations_order *order)
{
    struct prompts prompts = prompts_new();
    const uint32_t shared_chunks = SHARED_PROMPT_TOKENS / order->chunk_tokens;
    const uint32_t shared = shared_chunks ? prompts_add_stretch(&prompts, 0, shared_chunks) : 0;
    const double mean_gap_s = 60 * mean_turns() / order->requests_per_minute;
    uint64_t random = random_mix(order->seed);
    double at_s = 0;
    while (at_s < seconds_of(order->duration_ns)) {
        add_conversation(&prompts, order, shared, at_s, random_next(&random));
        at_s -= mean_gap_s * log(random_fraction(&random));
    }
    prompts_sort(&prompts);
    return prompts;
}
