/* Which chunks a KV cache holds. It drops the least recently used, and of one prompt the last
 * first. It works on whole stretches, so a request costs the same whatever the size of a chunk. */
#pragma once

#include "workloads/inference/prompts.h"

struct lru {
    const struct prompts *prompts;
    uint64_t capacity_chunks, held_chunks;
    /* For each stretch. Those that it holds a part of form a ring with stretch 0. */
    struct lru_place {
        uint32_t newer, older;
        uint32_t held; /* of its first chunks */
    } * places;
};

struct lru lru_new(const struct prompts *prompts, uint64_t capacity_chunks);
void lru_free(struct lru *lru);

/* Takes in all the prompt's chunks, and returns how many of them it held already. Those are always
 * the prompt's first. The cache may then be too full, until lru_drop has returned false. */
uint32_t lru_admit(struct lru *lru, const struct prompt *prompt);

struct dropped_chunks {
    uint32_t stretch, first, end;
};
bool lru_drop(struct lru *lru, struct dropped_chunks *dropped);

/* Both of those, for one who has no files to remove. */
uint32_t lru_serve(struct lru *lru, const struct prompt *prompt);
