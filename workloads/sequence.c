#include "workloads/sequence.h"

#include "workloads/random.h"

static uint32_t smallest_transfer(const struct component *component, enum op_kind kind)
{
    uint32_t smallest = UINT32_MAX;
    EACH_OP(op, component)
        if (op->kind == kind)
            smallest = MIN(smallest, op->size_bytes);
    return smallest;
}

static uint32_t own_file_count(const struct op_sequence *sequence)
{
    const struct component *component = sequence->component;
    return component->dealt_files ? (uint32_t)divide_up(component->dealt_files - sequence->instance,
                                                        component->instances)
                                  : component->files.count * sequence->peers;
}

static uint64_t own_file_bytes(const struct op_sequence *sequence, uint32_t file)
{
    return file_set_size(
        &sequence->component->files,
        sequence->component->dealt_files ? 0 : file % sequence->component->files.count);
}

static void enter_next_file(struct op_sequence *sequence, struct cursor *cursor)
{
    const uint32_t count = own_file_count(sequence);
    if (cursor->visited % count == 0) {
        cursor->order_key = random_next(&sequence->random) ^ sequence->walk;
        cursor->visited = 0;
    }
    cursor->file = random_shuffled(cursor->order_key, count, cursor->visited++);
    cursor->done_bytes = 0;
    cursor->owes_sync = false;
}

void sequence_start(struct op_sequence *sequence, const struct workload *workload,
                    struct stream_id stream, uint64_t seed, uint32_t sharing_jobs)
{
    const struct component *component = &workload->components[stream.component];
    *sequence = (struct op_sequence){
        .component = component,
        .instance = stream.instance,
        .peers = component->files.sharing == SHARED_BY_ALL ? sharing_jobs : 1,
        .oldest_scratch = 1,
        .next_scratch = 1,
        .random = random_mix(random_mix(seed) ^ layout_file_identity(stream, 0))};
    for (enum op_kind kind = 0; op_transfers(kind); kind++) {
        if (!component_uses(component, kind) || op_kinds[kind].is_scratch)
            continue;
        struct cursor *cursor = &sequence->cursors[kind];
        enter_next_file(sequence, cursor);
        if (op_kinds[kind].is_whole_file)
            continue;
        const uint32_t transfer = smallest_transfer(component, kind);
        cursor->done_bytes =
            transfer *
            random_below(&sequence->random, own_file_bytes(sequence, cursor->file) / transfer);
    }
}

void sequence_vary_walk(struct op_sequence *sequence, uint64_t walk)
{
    sequence->walk = random_mix(walk);
    EACH_IN_ARRAY(cursor, sequence->cursors) {
        if (!cursor->visited)
            continue;
        const uint64_t bytes = own_file_bytes(sequence, cursor->file);
        cursor->order_key ^= sequence->walk;
        cursor->file = random_shuffled(cursor->order_key, own_file_count(sequence), 0);
        if (own_file_bytes(sequence, cursor->file) < bytes)
            cursor->done_bytes = 0;
    }
}

/* Drawing without replacement is dealing from a shuffled deck, without storing one. */
static uint8_t deal(struct op_sequence *sequence)
{
    const struct component *component = sequence->component;
    if (sequence->deck_left == 0) {
        for (uint32_t i = 0; i < component->op_count; i++)
            sequence->cards_left[i] = component->ops[i].cards;
        sequence->deck_left = (uint16_t)component->deck_size;
    }
    uint64_t card = random_below(&sequence->random, sequence->deck_left--);
    uint8_t spec = 0;
    for (; card >= sequence->cards_left[spec]; spec++)
        card -= sequence->cards_left[spec];
    sequence->cards_left[spec]--;
    return spec;
}

static uint64_t choose_offset(struct op_sequence *sequence, const struct op *op,
                              uint64_t file_bytes)
{
    if (op_kinds[op->kind].is_random)
        return op->size_bytes * random_below(&sequence->random, file_bytes / op->size_bytes);
    const uint64_t offset = sequence->cursors[op->kind].done_bytes;
    if (offset + op->size_bytes <= file_bytes)
        return offset;
    /* Only in a mix of sizes: the transfer keeps its size by starting earlier. */
    return (file_bytes - op->size_bytes) / BLOCK_BYTES * BLOCK_BYTES;
}

/* Random transfers, too, stay on a file for as many bytes as it holds. */
static void place_transfer(struct op_sequence *sequence, const struct op_spec *spec, struct op *op)
{
    struct cursor *cursor = &sequence->cursors[op->kind];
    const uint64_t file_bytes = own_file_bytes(sequence, cursor->file);
    op->file = cursor->file;
    op->file_bytes = file_bytes;
    if (op_kinds[op->kind].is_whole_file)
        op->size_bytes = file_bytes;
    op->offset_bytes = choose_offset(sequence, op, file_bytes);
    cursor->done_bytes += op->size_bytes;
    cursor->owes_sync = cursor->owes_sync || spec->sync == SYNC_CLOSE;
    op->closes = cursor->done_bytes + smallest_transfer(sequence->component, op->kind) > file_bytes;
    op->syncs = spec->sync == SYNC_EACH || (op->closes && cursor->owes_sync);
    if (op->closes)
        enter_next_file(sequence, cursor);
}

/* The log is scratch file 0. When it would outgrow the largest file of the set, a new one begins.
 */
static void place_append(struct op_sequence *sequence, const struct op_spec *spec, struct op *op)
{
    const struct component *component = sequence->component;
    struct cursor *cursor = &sequence->cursors[OP_APPEND];
    const uint32_t largest = component_largest_op(component, OP_APPEND);
    op->offset_bytes = cursor->done_bytes;
    op->chore = cursor->done_bytes == 0 && cursor->visited++ ? CHORE_REMOVE : CHORE_NONE;
    cursor->done_bytes += op->size_bytes;
    cursor->owes_sync = cursor->owes_sync || spec->sync == SYNC_CLOSE;
    op->closes = cursor->done_bytes + largest > component->files.max_bytes;
    op->syncs = spec->sync == SYNC_EACH || (op->closes && cursor->owes_sync);
    if (op->closes)
        *cursor = (struct cursor){.visited = 1};
}

/* The files form a queue: a create joins it, an unlink leaves it, and a rename does both. */
static void place_in_scratch(struct op_sequence *sequence, const struct op_spec *spec,
                             struct op *op)
{
    const uint32_t live = sequence->next_scratch - sequence->oldest_scratch;
    const uint32_t overwrites_after = sequence->component->overwrites_after;
    if (op->kind == OP_CREATE && overwrites_after) {
        op->file = live < overwrites_after
                       ? sequence->next_scratch++
                       : sequence->oldest_scratch + sequence->overwritten++ % live;
        op->closes = true;
        return;
    }
    if (op->kind == OP_CREATE) {
        op->chore = live == sequence->component->files.count ? CHORE_REMOVE : CHORE_NONE;
        op->other_file = op->chore ? sequence->oldest_scratch++ : 0;
        op->file = sequence->next_scratch++;
        op->syncs = spec->sync != SYNC_NEVER;
        op->closes = true;
        return;
    }
    op->chore = live == 0 ? CHORE_MAKE : CHORE_NONE;
    sequence->next_scratch += live == 0;
    op->file = sequence->oldest_scratch++;
    if (op->kind == OP_RENAME)
        op->other_file = sequence->next_scratch++;
}

struct op sequence_next(struct op_sequence *sequence)
{
    const uint8_t index = deal(sequence);
    const struct op_spec *spec = &sequence->component->ops[index];
    struct op op = {.kind = spec->kind, .size_bytes = spec->size_bytes, .spec = index};
    op.owner = sequence->instance;
    if (op_kinds[op.kind].is_scratch) {
        if (op.kind == OP_APPEND)
            place_append(sequence, spec, &op);
        else
            place_in_scratch(sequence, spec, &op);
        return op;
    }
    if (op_transfers(op.kind))
        place_transfer(sequence, spec, &op);
    else
        op.file = (uint32_t)random_below(&sequence->random, own_file_count(sequence));
    if (sequence->component->files.sharing) {
        op.owner = 0;
        op.peer = op.file / sequence->component->files.count;
        op.file %= sequence->component->files.count;
    } else if (sequence->component->dealt_files) {
        op.owner = (uint16_t)(op.owner + op.file * sequence->component->instances);
        op.file = 0;
    }
    return op;
}
