#include "workloads/inference/prefix_tree.h"

#include "workloads/random.h"

#define FIRST_SLOT_COUNT 1024

/* The blocks in which some chunks lie. */
struct blocks {
    uint32_t first, count;
};

static struct blocks blocks_of(const struct prefix_tree *tree, uint32_t first, uint32_t end)
{
    const uint32_t first_block = first * tree->chunk_tokens / tree->block_tokens;
    const uint64_t end_block = divide_up((uint64_t)end * tree->chunk_tokens, tree->block_tokens);
    return (struct blocks){first_block, (uint32_t)end_block - first_block};
}

static const uint32_t *ids_of(const struct prefix_tree *tree, uint32_t stretch, uint32_t block)
{
    return &tree->ids.items[tree->offsets.items[stretch - 1] + block];
}

/* That of the stretch after `parent` whose first chunk has these ids, or else a free one. */
static uint32_t *slot_for(const struct prefix_tree *tree, uint32_t parent, const uint32_t *ids,
                          struct blocks blocks)
{
    uint64_t hash = parent;
    for (uint32_t i = 0; i < blocks.count; i++)
        hash = random_mix(hash + ((uint64_t)ids[i] << 32));
    for (;; hash++) {
        uint32_t *slot = &tree->slots[hash & (tree->slot_count - 1)];
        if (!*slot ||
            (tree->prompts->stretches.items[*slot].parent == parent &&
             memcmp(ids_of(tree, *slot, blocks.first), ids, blocks.count * sizeof *ids) == 0))
            return slot;
    }
}

static void enter(const struct prefix_tree *tree, uint32_t number)
{
    const struct stretch *stretch = &tree->prompts->stretches.items[number];
    const struct blocks blocks = blocks_of(tree, stretch->first, stretch->first + 1);
    *slot_for(tree, stretch->parent, ids_of(tree, number, blocks.first), blocks) = number;
}

/* A prompt adds at most two stretches. */
static void make_room(struct prefix_tree *tree)
{
    const size_t stretches = tree->prompts->stretches.count;
    if (2 * (stretches + 2) <= tree->slot_count)
        return;
    free(tree->slots);
    tree->slot_count = MAX(4 * tree->slot_count, (size_t)FIRST_SLOT_COUNT);
    tree->slots = xcalloc(tree->slot_count, sizeof *tree->slots);
    for (uint32_t number = 1; number < stretches; number++)
        enter(tree, number);
}

static uint32_t add_leaf(struct prefix_tree *tree, uint32_t parent, const uint32_t *ids,
                         uint32_t end)
{
    const struct blocks blocks = blocks_of(tree, prompts_chunks_up_to(tree->prompts, parent), end);
    *PUSH(tree->offsets) = (int64_t)tree->ids.count - blocks.first;
    for (uint32_t i = 0; i < blocks.count; i++)
        *PUSH(tree->ids) = ids[blocks.first + i];
    return prompts_add_stretch(tree->prompts, parent, end);
}

/* The part before chunk `at` becomes a new stretch, and takes the slot. The rest keeps the number,
 * by which earlier prompts know their end. */
static void split(struct prefix_tree *tree, uint32_t *slot, uint32_t at)
{
    const uint32_t tail = *slot;
    const struct stretch whole = tree->prompts->stretches.items[tail];
    const int64_t offset = tree->offsets.items[tail - 1];
    *PUSH(tree->offsets) = offset;
    *slot = prompts_add_stretch(tree->prompts, whole.parent, at);
    tree->prompts->stretches.items[tail] =
        (struct stretch){*slot, at, whole.first + whole.count - at};
    enter(tree, tail);
}

/* The chunk at which the prompt leaves the stretch, or at which either ends. */
static uint32_t end_of_match(const struct prefix_tree *tree, uint32_t stretch, const uint32_t *ids,
                             uint32_t chunks)
{
    const uint32_t end = MIN(chunks, prompts_chunks_up_to(tree->prompts, stretch));
    const struct blocks blocks =
        blocks_of(tree, tree->prompts->stretches.items[stretch].first, end);
    const uint32_t *known = ids_of(tree, stretch, blocks.first);
    for (uint32_t i = 0; i < blocks.count; i++)
        if (known[i] != ids[blocks.first + i])
            return (blocks.first + i) * tree->block_tokens / tree->chunk_tokens;
    return end;
}

uint32_t prefix_tree_add(struct prefix_tree *tree, const uint32_t *ids, uint32_t chunks)
{
    make_room(tree);
    uint32_t stretch = 0;
    for (uint32_t done = 0; done < chunks;) {
        const struct blocks blocks = blocks_of(tree, done, done + 1);
        uint32_t *slot = slot_for(tree, stretch, ids + blocks.first, blocks);
        if (!*slot)
            return *slot = add_leaf(tree, stretch, ids, chunks);
        done = end_of_match(tree, *slot, ids, chunks);
        if (done < prompts_chunks_up_to(tree->prompts, *slot))
            split(tree, slot, done);
        stretch = *slot;
    }
    return stretch;
}

void prefix_tree_free(struct prefix_tree *tree)
{
    free(tree->ids.items);
    free(tree->offsets.items);
    free(tree->slots);
}
