#include "workloads/random.h"

/* A Feistel network permutes a square range; walking its cycles confines it to `count`. */
uint32_t random_shuffled(uint64_t key, uint32_t count, uint32_t position)
{
    unsigned half_bits = 2;
    while ((UINT64_C(1) << 2 * half_bits) < count)
        half_bits++;
    const uint32_t half_mask = (UINT32_C(1) << half_bits) - 1;
    do {
        uint32_t left = position >> half_bits;
        uint32_t right = position & half_mask;
        for (uint64_t round = 1; round <= 4; round++) {
            const uint32_t mixed =
                left ^ ((uint32_t)random_mix(key + round * GOLDEN_RATIO_64 + right) & half_mask);
            left = right;
            right = mixed;
        }
        position = left << half_bits | right;
    } while (position >= count);
    return position;
}
