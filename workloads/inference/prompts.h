/* Requests to a language model, as a KV cache sees them: when each arrives, and which whole chunks
 * of its prompt it shares with others. */
#pragma once

#include "config/base/units.h"

#define MAX_PROMPT_TOKENS (16u << 20)

/* Chunks in a row that the same requests use. The stretches form a tree, whose root is the empty
 * stretch 0. A prompt's chunks are those on the way from the root to its last stretch. */
struct stretch {
    uint32_t parent;
    uint32_t first, count; /* of the chunks, numbered from a prompt's start */
};

struct prompt {
    uint64_t at_ns;
    uint32_t tokens, last_stretch;
};

struct prompts {
    DECLARE_LIST(stretches, struct stretch) stretches;
    DECLARE_LIST(prompt_list, struct prompt) list; /* by time, once they are sorted */
};

struct prompts prompts_new(void);
/* Returns the number of the new one, which follows `parent` and ends before chunk `end`. */
uint32_t prompts_add_stretch(struct prompts *prompts, uint32_t parent, uint32_t end);
/* Those that arrive together keep their order. */
void prompts_sort(struct prompts *prompts);
void prompts_free(struct prompts *prompts);

/* The number of the first that arrives at that time or later; their count if none does. */
size_t prompts_first_at(const struct prompts *prompts, uint64_t at_ns);

/* The chunks from a prompt's start to the end of that stretch. */
static inline uint32_t prompts_chunks_up_to(const struct prompts *prompts, uint32_t stretch)
{
    return prompts->stretches.items[stretch].first + prompts->stretches.items[stretch].count;
}

/* The same for every prompt that has the chunk. */
static inline uint64_t chunk_key(uint32_t stretch, uint32_t chunk)
{
    return (uint64_t)stretch << 32 | chunk;
}
