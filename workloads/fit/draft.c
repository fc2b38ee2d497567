#include "workloads/fit/draft.h"

#define MAX_BANDS 3
/* A band with less than this part of a flow's transfers and of its bytes is folded into another. */
#define SLIGHT_SHARE 0.03
#define RARE_SHARE 0.002
#define MAX_KEPT_SAVES 1000
/* A file that is made with no more than this, and in no longer, is one op. */
#define SMALL_FILE_BYTES (64 * KIB)
#define SMALL_FILE_S 0.025

static void add_op(struct draft *draft, enum op_kind kind, uint64_t size_bytes, double count)
{
    if (count > 0)
        draft->ops.items[draft->ops.count++] =
            (struct draft_op){.kind = kind, .size_bytes = size_bytes, .count = count};
}

static double total_ops(const struct draft *draft)
{
    double total = 0;
    EACH(op, draft->ops)
        total += op->count;
    return total;
}

static uint64_t round_to_step(double bytes, uint64_t step)
{
    return MAX((uint64_t)(bytes / (double)step + 0.5), 1) * step;
}

/* To about three digits, in a unit that reads well, and no finer than `step`. */
static uint64_t tidy_size(double bytes, uint64_t step)
{
    for (uint64_t unit = KIB; unit <= GIB && bytes >= 64 * (double)unit; unit *= KIB)
        step = unit;
    return round_to_step(bytes, step);
}

static uint64_t transfer_size(double bytes, enum op_kind kind)
{
    const uint64_t step = bytes >= 128 * KIB ? BLOCK_BYTES : SECTOR_BYTES;
    return round_to_step(fmin(bytes, MAX_TRANSFER_BYTES), op_kinds[kind].is_scratch ? 1 : step);
}

static double band_size(const struct band *band)
{
    return (double)band->lead >= band->count / 2 ? (double)band->usual_bytes
                                                 : band->bytes / band->count;
}

/* Folds the slightest band into its nearest neighbour, if there are too many or it hardly counts.
 */
static bool fold_band(struct band *bands, size_t *count, const struct flow *flow)
{
    size_t slightest = 0;
    double min_share = INFINITY;
    for (size_t i = 0; i < *count; i++) {
        const double share = fmax(bands[i].count / flow->count, bands[i].bytes / flow->bytes);
        slightest = share < min_share ? i : slightest;
        min_share = fmin(share, min_share);
    }
    if (*count < 2 || (*count <= MAX_BANDS && min_share >= SLIGHT_SHARE))
        return false;
    struct band *from = &bands[slightest];
    struct band *below = &bands[MAX(slightest, 1) - 1];
    struct band *above = &bands[MIN(slightest + 1, *count - 1)];
    const bool goes_down =
        above == from ||
        (below != from && band_size(from) / band_size(below) < band_size(above) / band_size(from));
    struct band *into = goes_down ? below : above;
    into->count += from->count;
    into->bytes += from->bytes;
    into->lead = min_share < SLIGHT_SHARE ? into->lead : 0;
    memmove(from, from + 1, (--*count - slightest) * sizeof *bands);
    return true;
}

static void add_flow(struct draft *draft, const struct flow *flow, enum op_kind in_order,
                     enum op_kind at_random)
{
    const enum op_kind kind = 2 * flow->randoms > flow->count ? at_random : in_order;
    struct band bands[OCTAVES];
    size_t count = 0;
    EACH_IN_ARRAY(band, flow->bands)
        if (band->count > 0)
            bands[count++] = *band;
    while (fold_band(bands, &count, flow))
        ;
    for (size_t i = 0; i < count; i++) {
        const uint64_t size_bytes = transfer_size(band_size(&bands[i]), kind);
        add_op(draft, kind, size_bytes, bands[i].bytes / (double)size_bytes);
    }
    draft->seen_ops += flow->count;
}

static bool reads_whole_files(const struct group *group)
{
    return group->whole_files > 0 && group->whole_bytes >= 0.75 * group->reads.bytes;
}

static bool saves_files(const struct group *group)
{
    return group->made_files > 0 && group->growth.count > 0;
}

static double mean_size(const struct group *group)
{
    return group->sized_files > 0 ? group->size_sum / group->sized_files : BLOCK_BYTES;
}

/* The span can cut the first and the last save short, which counts if there are few. */
static double saved_file_bytes(const struct group *group)
{
    return group->made_files < 4 && group->sized_files > 0
               ? mean_size(group)
               : group->growth.bytes / group->made_files;
}

/* Returns the size that the set's files must have for it: an append's log is as large as they. */
static uint64_t add_saves(struct draft *draft)
{
    const struct flow *flow = &draft->group->growth;
    const double file_bytes = fmin(saved_file_bytes(draft->group), (double)MAX_FILE_BYTES / 2);
    const double writes = round(file_bytes / fmin(flow->bytes / flow->count, MAX_TRANSFER_BYTES));
    const bool is_one_op =
        writes <= 1 || (file_bytes <= SMALL_FILE_BYTES &&
                        draft->group->open_s <= SMALL_FILE_S * draft->group->made_files);
    const uint64_t size_bytes =
        MIN(tidy_size(is_one_op ? file_bytes : file_bytes / writes, 1), MAX_TRANSFER_BYTES);
    add_op(draft, is_one_op ? OP_CREATE : OP_APPEND, size_bytes, flow->bytes / (double)size_bytes);
    draft->seen_ops += is_one_op ? draft->group->made_files : flow->count;
    return is_one_op ? size_bytes : size_bytes * (uint64_t)writes;
}

/* The size that every file must have for the ops that go through the files. */
static uint64_t min_file_bytes(const struct draft *draft)
{
    uint64_t bytes = 1;
    EACH(op, draft->ops)
        if (op_walks_files(op->kind))
            bytes = MAX(bytes, op->size_bytes);
    return bytes;
}

/* An even range with the mean and, as far as it can, the deviation that were seen. */
static void set_sizes(struct draft *draft, double mean_bytes, double deviation_bytes)
{
    const uint64_t min_bytes = min_file_bytes(draft);
    draft->pieces = fmax(1, ceil(mean_bytes / (double)MAX_FILE_BYTES));
    const double mean = fmax(mean_bytes / draft->pieces, (double)min_bytes);
    const double room =
        fmin(mean - fmax(mean / 16, (double)min_bytes), (double)MAX_FILE_BYTES - mean);
    const double half_width =
        deviation_bytes < mean / 20 ? 0 : fmin(sqrt(3) * deviation_bytes, room);
    const uint64_t step_bytes = half_width > 0 && mean >= 16 * KIB ? KIB : 1;
    draft->min_bytes = MAX(tidy_size(mean - half_width, step_bytes), min_bytes);
    draft->max_bytes = MAX(tidy_size(mean + half_width, step_bytes), draft->min_bytes);
    EACH(op, draft->ops)
        if (op->kind == OP_APPEND)
            draft->max_bytes = MAX(draft->max_bytes, op->size_bytes);
}

static double mean_file_bytes(const struct draft *draft)
{
    return (double)(draft->min_bytes + draft->max_bytes) / 2;
}

/* With reads of a size that takes as many of them for a file as the application did. */
static void add_whole_reads(struct draft *draft)
{
    const struct flow *flow = &draft->group->reads;
    const double files = flow->bytes / mean_file_bytes(draft);
    const double reads = flow->count / files;
    const double size_bytes =
        reads < 1.1 ? (double)draft->max_bytes : mean_file_bytes(draft) / (reads - 0.5);
    add_op(draft, OP_READ_FILE,
           (uint64_t)fmin(ceil(size_bytes / BLOCK_BYTES) * BLOCK_BYTES, MAX_TRANSFER_BYTES), files);
    draft->seen_ops += draft->group->whole_files * flow->bytes / draft->group->whole_bytes;
}

static void add_transfers(struct draft *draft)
{
    const struct group *group = draft->group;
    const bool is_whole = reads_whole_files(group);
    if (!is_whole)
        add_flow(draft, &group->reads, OP_READ, OP_RANDOM_READ);
    add_flow(draft, &group->overwrites, OP_WRITE, OP_RANDOM_WRITE);
    uint64_t saved_bytes = 0;
    if (saves_files(group))
        saved_bytes = add_saves(draft);
    else
        add_flow(draft, &group->growth, OP_APPEND, OP_APPEND);
    const double mean_bytes = mean_size(group);
    const double variance = group->size_squares / group->sized_files - mean_bytes * mean_bytes;
    set_sizes(draft, is_whole ? group->whole_bytes / group->whole_files : mean_bytes,
              sqrt(fmax(0, variance)));
    if (saved_bytes >= min_file_bytes(draft) &&
        (group->reads.count == 0 || fabs(mean_bytes / (double)saved_bytes - 1) < 0.1))
        draft->min_bytes = draft->max_bytes = saved_bytes;
    if (is_whole)
        add_whole_reads(draft);
}

/* How often the ops of a kind that writes come to the end of a file. */
static double closes_of(const struct draft *draft, enum op_kind kind)
{
    double closes = 0;
    EACH(op, draft->ops) {
        if (op->kind != kind)
            continue;
        if (kind == OP_CREATE)
            closes += op->count;
        else if (kind == OP_APPEND)
            closes += op->count / floor((double)draft->max_bytes / (double)op->size_bytes);
        else
            closes += op->count * (double)op->size_bytes / mean_file_bytes(draft);
    }
    return closes;
}

/* Returns the syncs that are left. */
static double sync_at_closes(struct draft *draft, double syncs)
{
    static const enum op_kind kinds[] = {OP_CREATE, OP_APPEND, OP_WRITE};
    EACH_IN_ARRAY(kind, kinds) {
        const double closes = closes_of(draft, *kind);
        /* A span holds a whole number of syncs, so one more or less says nothing. */
        const bool matches = fabs(syncs - closes) <= fmax(1, closes / 20);
        if (syncs <= 0 || closes <= 0 ||
            !(matches ||
              (op_kinds[*kind].is_scratch && saves_files(draft->group) && syncs > closes)))
            continue;
        EACH(op, draft->ops)
            if (op->kind == *kind)
                op->sync = SYNC_CLOSE;
        syncs = matches ? 0 : syncs - closes;
    }
    return syncs;
}

/* Syncs beyond one for each write, such as those of a folder, become appends of a byte. */
static void add_syncs(struct draft *draft)
{
    const struct group *group = draft->group;
    const bool is_each =
        group->events[EVENT_SYNC] >= 0.9 * group->events[EVENT_WRITE] && !saves_files(group);
    double syncs =
        is_each ? group->events[EVENT_SYNC] : sync_at_closes(draft, group->events[EVENT_SYNC]);
    const double slight = group->events[EVENT_SYNC] / 50;
    for (size_t i = 0, count = draft->ops.count; i < count && syncs > slight; i++) {
        struct draft_op *op = &draft->ops.items[i];
        if (!op_writes(op->kind) || op->sync != SYNC_NEVER)
            continue;
        if (op->count > syncs + slight) {
            add_op(draft, op->kind, op->size_bytes, op->count - syncs);
            op->count = syncs;
        }
        op->sync = SYNC_EACH;
        syncs -= op->count;
    }
    if (syncs > slight) {
        const enum op_kind kind = saves_files(group) ? OP_CREATE : OP_APPEND;
        add_op(draft, kind, 1, syncs);
        draft->ops.items[draft->ops.count - 1].sync = SYNC_EACH;
    }
}

static void add_metadata(struct draft *draft)
{
    static const enum op_kind kinds[EVENT_KIND_COUNT] = {[EVENT_STAT] = OP_STAT,
                                                         [EVENT_ACCESS] = OP_ACCESS,
                                                         [EVENT_LIST] = OP_LIST,
                                                         [EVENT_RENAME] = OP_RENAME,
                                                         [EVENT_UNLINK] = OP_UNLINK};
    for (enum event_kind kind = EVENT_STAT; kind <= EVENT_UNLINK; kind++) {
        add_op(draft, kinds[kind], 0, draft->group->events[kind]);
        draft->seen_ops += draft->group->events[kind];
    }
}

/* In the coarsest steps that miss no op's share by over 2%: they read better, and a smaller deck
 * keeps a short run closer to the mix. */
static void set_percents(struct draft *draft)
{
    const double all = total_ops(draft);
    struct draft_op *commonest = draft->ops.items;
    EACH(op, draft->ops)
        if (op->count > commonest->count)
            commonest = op;
    bool is_close = false;
    for (int cards = 100; cards <= 10000 && !is_close; cards *= 10) {
        double dealt = 0;
        EACH(op, draft->ops) {
            op->percent = round(op->count / all * cards) * 100 / cards;
            dealt += op->percent;
        }
        commonest->percent += 100 - dealt;
        is_close = true;
        EACH(op, draft->ops)
            is_close &= fabs(op->percent / 100 * all / op->count - 1) <= 0.02;
    }
}

static void set_pace(struct draft *draft, double seconds)
{
    const struct group *group = draft->group;
    const double ops_per_s = total_ops(draft) / seconds;
    /* A file that is worked through in order is a stream, whichever threads serve it. */
    bool is_in_order = group->transfers > 0;
    EACH(op, draft->ops)
        if (op_kinds[op->kind].is_random || op_kinds[op->kind].is_whole_file)
            is_in_order = false;
    double stream_s = is_in_order ? group->open_s : group->task_s;
    /* A stream has one op in flight, so a queue takes as many streams as it is deep. */
    const double blocking_s = is_in_order ? 0 : group->task_s - group->submitter_s;
    stream_s = fmax(stream_s, group->queued_s + blocking_s);
    /* And storage as fast as the application's should leave each some slack. */
    const double streams = fmax(round(stream_s / seconds), ceil(1.5 * group->in_calls_s / seconds));
    draft->instances =
        (uint32_t)fmin(fmax(draft->is_rare ? 1 : streams, ceil(ops_per_s / 1e6)), UINT32_MAX);
    draft->ops_per_s = fmin(fmax(ops_per_s / draft->instances, 0.001), 1e6);
}

/* Ops that only make files need no more of the set than one file, which gives their size. */
static void set_files(struct draft *draft)
{
    const struct group *group = draft->group;
    double files = 1;
    EACH(op, draft->ops) {
        if (!op_kinds[op->kind].is_scratch && (op_transfers(op->kind) || group->transfers == 0))
            files = fmax(files, fmin((double)group->files * draft->pieces, UINT32_MAX));
        else if (op->kind == OP_CREATE && op->size_bytes > 1)
            files = fmax(files, fmin((double)group->files, MAX_KEPT_SAVES));
    }
    draft->per_directory =
        (uint32_t)fmax(1, round(files / fmin(fmax((double)group->folders, 1), files)));
    draft->directories = (uint32_t)fmax(1, round(files / draft->per_directory));
}

static void set_name(struct draft *draft)
{
    static const char *const names[OP_KIND_COUNT][2] = {
        [OP_READ] = {"READS", "Files that are read in order"},
        [OP_WRITE] = {"WRITES", "Files that are overwritten in order"},
        [OP_RANDOM_READ] = {"RANDOM_READS", "Files that are read at random"},
        [OP_RANDOM_WRITE] = {"RANDOM_WRITES", "Files that are overwritten at random"},
        [OP_READ_FILE] = {"WHOLE_FILES", "Files that are each read in one go"},
        [OP_APPEND] = {"LOG", "Files that grow"},
        [OP_CREATE] = {"SAVES", "New files, each of the size in <files>"},
        [OP_STAT] = {"METADATA", "Files that move no data"},
        [OP_LIST] = {"READS_AND_WRITES", "Files that are both read and written"}};
    const struct group *group = draft->group;
    enum op_kind row = draft->ops.items[0].kind;
    if (group->reads.count > 0 && group->written_bytes > 0)
        row = OP_LIST;
    else if (group->transfers == 0)
        row = OP_STAT;
    else if (saves_files(group))
        row = OP_CREATE;
    draft->name = label_of("%s%s", names[row][0], draft->is_rare ? "_RARE" : "");
    draft->purpose =
        draft->is_rare ? "Ops that are too rare for the mix of their files" : names[row][1];
}

static int compare_ops(const void *a, const void *b)
{
    const struct draft_op *one = a;
    const struct draft_op *other = b;
    if (one->kind != other->kind)
        return (int)one->kind - (int)other->kind;
    if (one->size_bytes != other->size_bytes)
        return one->size_bytes < other->size_bytes ? -1 : 1;
    return (int)one->sync - (int)other->sync;
}

static void finish(struct draft *draft, double seconds, struct drafts *drafts)
{
    if (!draft->ops.count)
        return;
    qsort(draft->ops.items, draft->ops.count, sizeof(struct draft_op), compare_ops);
    set_percents(draft);
    set_pace(draft, seconds);
    set_files(draft);
    set_name(draft);
    *APPEND(*drafts) = *draft;
}

/* A mix is dealt in steps of 0.01%, which would lose a rare op that has many of the bytes or syncs.
 */
static void split_off_rare(struct draft *draft, struct draft *rare)
{
    const struct group *group = draft->group;
    const double all = total_ops(draft);
    *rare = (struct draft){.group = group,
                           .min_bytes = draft->min_bytes,
                           .max_bytes = draft->max_bytes,
                           .pieces = draft->pieces,
                           .is_rare = true};
    size_t kept = 0;
    EACH(op, draft->ops) {
        const double bytes = op->kind == OP_READ_FILE ? 0 : op->count * (double)op->size_bytes;
        const double of_bytes = op_writes(op->kind) ? group->written_bytes : group->reads.bytes;
        const bool matters =
            bytes > SLIGHT_SHARE * of_bytes ||
            (op->sync == SYNC_EACH && op->count > SLIGHT_SHARE * group->events[EVENT_SYNC]);
        if (op->count >= RARE_SHARE * all || !matters) {
            draft->ops.items[kept++] = *op;
            continue;
        }
        rare->ops.items[rare->ops.count++] = *op;
        rare->seen_ops += op->count;
        rare->seen_bytes += bytes;
    }
    draft->ops.count = kept;
    draft->seen_ops -= rare->seen_ops;
    draft->seen_bytes = group->reads.bytes + group->written_bytes - rare->seen_bytes;
}

struct drafts drafts_make(const struct groups *groups, double seconds)
{
    struct drafts drafts = {0};
    EACH(group, *groups) {
        struct draft draft = {.group = group};
        struct draft rare;
        /* Transfers and syncs come first, so it is the rarer calls that a full mix loses. */
        add_transfers(&draft);
        add_syncs(&draft);
        add_metadata(&draft);
        draft.ops.count = MIN(draft.ops.count, MAX_OPS_IN_MIX);
        split_off_rare(&draft, &rare);
        finish(&draft, seconds, &drafts);
        finish(&rare, seconds, &drafts);
    }
    return drafts;
}
