/* Seeded random numbers that are the same on every machine. */
#pragma once

#include "config/base/units.h"

#define GOLDEN_RATIO_64 UINT64_C(0x9e3779b97f4a7c15)

/* The SplitMix64 finaliser (Steele, Lea and Flood): one to one, and every bit affects every other.
 */
static inline uint64_t random_mix(uint64_t x)
{
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static inline uint64_t random_next(uint64_t *state)
{
    return random_mix(*state += GOLDEN_RATIO_64);
}

static inline uint64_t random_scale(uint64_t fraction, uint64_t bound)
{
    return (uint64_t)((uint128_t)fraction * bound >> 64);
}

static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return random_scale(random_next(state), bound);
}

/* The item at `position` in the shuffle of `count` items that `key` selects. Needs no table. */
uint32_t random_shuffled(uint64_t key, uint32_t count, uint32_t position);
