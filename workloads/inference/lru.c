#include "workloads/inference/lru.h"

struct lru lru_new(const struct prompts *prompts, uint64_t capacity_chunks)
{
    return (struct lru){prompts, capacity_chunks,
                        .places = xcalloc(prompts->stretches.count, sizeof(struct lru_place))};
}

void lru_free(struct lru *lru)
{
    free(lru->places);
}

static void take_out(struct lru_place *places, uint32_t number)
{
    places[places[number].newer].older = places[number].older;
    places[places[number].older].newer = places[number].newer;
}

/* From the prompt's end to its start, which so becomes the most recent. A stretch is thus never
 * older than one that follows it, and what the cache holds of a prompt has no gaps. */
uint32_t lru_admit(struct lru *lru, const struct prompt *prompt)
{
    const struct stretch *stretches = lru->prompts->stretches.items;
    struct lru_place *places = lru->places;
    uint32_t hits = 0;
    for (uint32_t number = prompt->last_stretch; number; number = stretches[number].parent) {
        if (places[number].held)
            take_out(places, number);
        hits += places[number].held;
        places[number] =
            (struct lru_place){.older = places[0].older, .held = stretches[number].count};
        places[places[0].older].newer = number;
        places[0].older = number;
    }
    lru->held_chunks += prompts_chunks_up_to(lru->prompts, prompt->last_stretch) - hits;
    return hits;
}

bool lru_drop(struct lru *lru, struct dropped_chunks *dropped)
{
    if (lru->held_chunks <= lru->capacity_chunks)
        return false;
    const uint32_t oldest = lru->places[0].newer;
    struct lru_place *place = &lru->places[oldest];
    const uint32_t count = (uint32_t)MIN(place->held, lru->held_chunks - lru->capacity_chunks);
    const uint32_t end = lru->prompts->stretches.items[oldest].first + place->held;
    *dropped = (struct dropped_chunks){oldest, end - count, end};
    lru->held_chunks -= count;
    place->held -= count;
    if (!place->held)
        take_out(lru->places, oldest);
    return true;
}

uint32_t lru_serve(struct lru *lru, const struct prompt *prompt)
{
    const uint32_t hits = lru_admit(lru, prompt);
    for (struct dropped_chunks dropped; lru_drop(lru, &dropped);)
        ;
    return hits;
}
