/* Finds what a trace's prompts share. A trace gives each prompt as an id for each *block* of so
 * many tokens. A block may hold several chunks, or a chunk several blocks. */
#pragma once

#include "workloads/inference/prompts.h"

DECLARE_LIST(block_ids, uint32_t);

/* The caller sets the first three, and leaves the rest zeroed. */
struct prefix_tree {
    struct prompts *prompts;
    uint32_t block_tokens, chunk_tokens;

    struct block_ids ids;
    /* For each stretch but the root: its block number B has the id at this offset plus B. */
    DECLARE_LIST(id_offsets, int64_t) offsets;
    /* The stretches, hashed by their parent and their first chunk. 0 is a free slot. */
    uint32_t *slots;
    size_t slot_count;
};

/* Returns the last stretch of a prompt that has so many whole chunks. `ids` covers them all. */
uint32_t prefix_tree_add(struct prefix_tree *tree, const uint32_t *ids, uint32_t chunks);
/* Leaves the prompts. */
void prefix_tree_free(struct prefix_tree *tree);
