/* Made-up requests of a chat service. RUN_RULES.md says what they were fitted to. */
#pragma once

#include "workloads/inference/prompts.h"

struct conversations_order {
    double requests_per_minute; /* once the first conversations have run their course */
    uint64_t duration_ns, seed;
    uint32_t chunk_tokens;
};

/* Every prompt starts with the same system prompt, of this length. */
#define SHARED_PROMPT_TOKENS 512

struct prompts conversations_make(const struct conversations_order *order);
