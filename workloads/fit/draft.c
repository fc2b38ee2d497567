#include "workloads/fit/draft.h"

#define MOST_BANDS 3
/* A band with less than this part of a flow's transfers and of its bytes is folded into another. */
#define SLIGHT_SHARE 0.03
#define RARE_SHARE 0.002
#define MAX_KEPT_SAVES 1000
/* A file that is made with no more than this, and in no longer, is one op. */
#define SMALL_FILE_BYTES (64 * KIB)
#define SMALL_FILE_S 0.025

#define EACH_DRAFT_OP(op, draft)                                                                   \
    for (__auto_type op = &(draft)->ops[0]; op < (draft)->ops + (draft)->op_count; op++)

static void add_op(struct draft *draft, enum op_kind kind, uint64_t size_bytes, double count)
{
    if (count > 0)
        draft->ops[draft->op_count++] = (struct draft_op){kind, .size_bytes = size_bytes, count};
}

/* To about three digits, in a unit that reads well. */
static uint64_t tidy_size(double bytes, uint64_t least_step_bytes)
{
    uint64_t step = least_step_bytes;
    for (uint64_t unit = KIB; unit <= GIB; unit *= KIB)
        step = bytes >= 64 * (double)unit ? unit : step;
    return MAX((uint64_t)(bytes / (double)step + 0.5), 1) * step;
}

static uint64_t transfer_size(double bytes, enum op_kind kind)
{
    const uint64_t step = op_kinds[kind].is_scratch ? 1
                          : bytes >= 128 * KIB      ? BLOCK_BYTES
                                                    : SECTOR_BYTES;
    return MAX((uint64_t)(fmin(bytes, MAX_TRANSFER_BYTES) / (double)step + 0.5), 1) * step;
}

static double band_size(const struct band *band)
{
    return (double)band->lead >= band->count / 2 ? (double)band->usual_bytes
                                                 : band->bytes / band->count;
}

/* Folds the slightest band into its nearest neighbour, if there are too many or it hardly counts.
 */
static bool fold_band(struct band *bands, size_t *count, double all_count, double all_bytes)
{
    size_t least = 0;
    double least_share = INFINITY;
    for (size_t i = 0; i < *count; i++) {
        const double share = fmax(bands[i].count / all_count, bands[i].bytes / all_bytes);
        least = share < least_share ? i : least;
        least_share = fmin(share, least_share);
    }
    if (*count < 2 || (*count <= MOST_BANDS && least_share >= SLIGHT_SHARE))
        return false;
    struct band *from = &bands[least];
    struct band *below = &bands[MAX(least, 1) - 1];
    struct band *above = &bands[MIN(least + 1, *count - 1)];
    const bool goes_down =
        above == from ||
        (below != from && band_size(from) / band_size(below) < band_size(above) / band_size(from));
    struct band *into = goes_down ? below : above;
    into->count += from->count;
    into->bytes += from->bytes;
    into->lead = least_share < SLIGHT_SHARE ? into->lead : 0;
    memmove(from, from + 1, (--*count - least) * sizeof *bands);
    return true;
}

static void add_flow(struct draft *draft, enum flow which)
{
    __auto_type flow = &draft->group->flows[which];
    const bool is_random = 2 * flow->randoms > flow->count;
    const enum op_kind kind = which == FLOW_GROWTH ? OP_APPEND
                              : which == FLOW_READ ? (is_random ? OP_RANDOM_READ : OP_READ)
                                                   : (is_random ? OP_RANDOM_WRITE : OP_WRITE);
    struct band bands[OCTAVES];
    size_t count = 0;
    EACH_IN_ARRAY(band, flow->bands)
        if (band->count > 0)
            bands[count++] = *band;
    while (fold_band(bands, &count, flow->count, flow->bytes))
        ;
    for (size_t i = 0; i < count; i++) {
        const uint64_t size_bytes = transfer_size(band_size(&bands[i]), kind);
        add_op(draft, kind, size_bytes, bands[i].bytes / (double)size_bytes);
    }
    draft->seen_ops += flow->count;
}

static bool reads_whole_files(const struct group *group)
{
    return group->whole_files > 0 && group->whole_bytes >= 0.75 * group->flows[FLOW_READ].bytes;
}

static bool saves_files(const struct group *group)
{
    return group->made_files > 0 && group->flows[FLOW_GROWTH].count > 0;
}

static double mean_size(const struct group *group)
{
    return group->sized_files ? group->size_sum / (double)group->sized_files : BLOCK_BYTES;
}

/* The span can cut the first and the last save short, which counts if there are few. */
static double saved_file_bytes(const struct group *group)
{
    return group->made_files < 4 && group->sized_files
               ? mean_size(group)
               : group->flows[FLOW_GROWTH].bytes / group->made_files;
}

/* Returns the size that the set's files must have for it: an append's log is as large as they. */
static uint64_t add_saves(struct draft *draft)
{
    __auto_type flow = &draft->group->flows[FLOW_GROWTH];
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

/* An even range with the mean and, as far as it can, the deviation that were seen. */
static void set_sizes(struct draft *draft, double mean_bytes, double deviation_bytes)
{
    uint64_t least_bytes = 1;
    uint64_t least_largest_bytes = 1;
    EACH_DRAFT_OP(op, draft) {
        least_bytes = op_walks_files(op->kind) ? MAX(least_bytes, op->size_bytes) : least_bytes;
        least_largest_bytes = MAX(least_largest_bytes, op->kind == OP_APPEND ? op->size_bytes : 0);
    }
    draft->pieces = fmax(1, ceil(mean_bytes / (double)MAX_FILE_BYTES));
    const double mean = fmax(mean_bytes / draft->pieces, (double)least_bytes);
    const double room =
        fmin(mean - fmax(mean / 16, (double)least_bytes), (double)MAX_FILE_BYTES - mean);
    const double reach = deviation_bytes < mean / 20 ? 0 : fmin(sqrt(3) * deviation_bytes, room);
    const uint64_t step_bytes = reach > 0 && mean >= 16 * KIB ? KIB : 1;
    draft->min_bytes = MAX(tidy_size(mean - reach, step_bytes), least_bytes);
    draft->max_bytes =
        MAX(MAX(tidy_size(mean + reach, step_bytes), draft->min_bytes), least_largest_bytes);
}

static double mean_file_bytes(const struct draft *draft)
{
    return (double)(draft->min_bytes + draft->max_bytes) / 2;
}

/* With reads of a size that takes as many of them for a file as the application did. */
static void add_whole_reads(struct draft *draft)
{
    __auto_type flow = &draft->group->flows[FLOW_READ];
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
        add_flow(draft, FLOW_READ);
    add_flow(draft, FLOW_OVERWRITE);
    uint64_t saved_bytes = 0;
    if (saves_files(group))
        saved_bytes = add_saves(draft);
    else
        add_flow(draft, FLOW_GROWTH);
    const double mean_bytes = mean_size(group);
    const double variance =
        group->size_squares / (double)group->sized_files - mean_bytes * mean_bytes;
    set_sizes(draft, is_whole ? group->whole_bytes / group->whole_files : mean_bytes,
              sqrt(fmax(0, variance)));
    if (saved_bytes &&
        (group->flows[FLOW_READ].count == 0 || fabs(mean_bytes / (double)saved_bytes - 1) < 0.1) &&
        ALL(EACH_DRAFT_OP(op, draft), !op_walks_files(op->kind) || op->size_bytes <= saved_bytes))
        draft->min_bytes = draft->max_bytes = saved_bytes;
    if (is_whole)
        add_whole_reads(draft);
}

/* How often the ops of a kind that writes come to the end of a file. */
static double closes_of(const struct draft *draft, enum op_kind kind)
{
    return SUM(double, EACH_DRAFT_OP(op, draft),
               op->kind != kind    ? 0
               : kind == OP_CREATE ? op->count
               : kind == OP_APPEND
                   ? op->count / floor((double)draft->max_bytes / (double)op->size_bytes)
                   : op->count * (double)op->size_bytes / mean_file_bytes(draft));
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
        EACH_DRAFT_OP(op, draft)
            op->sync = op->kind == *kind ? SYNC_CLOSE : op->sync;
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
    for (size_t i = 0, count = draft->op_count; i < count && syncs > slight; i++) {
        struct draft_op *op = &draft->ops[i];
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
        draft->ops[draft->op_count - 1].sync = SYNC_EACH;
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
    const double all = SUM(double, EACH_DRAFT_OP(op, draft), op->count);
    struct draft_op *most = draft->ops;
    EACH_DRAFT_OP(op, draft)
        most = op->count > most->count ? op : most;
    for (int cards = 100; cards <= 10000; cards *= 10) {
        EACH_DRAFT_OP(op, draft)
            op->percent = round(op->count / all * cards) * 100 / cards;
        most->percent += 100 - SUM(double, EACH_DRAFT_OP(op, draft), op->percent);
        if (ALL(EACH_DRAFT_OP(op, draft), fabs(op->percent / 100 * all / op->count - 1) <= 0.02))
            return;
    }
}

static void set_pace(struct draft *draft, double seconds)
{
    const struct group *group = draft->group;
    const double ops_per_s = SUM(double, EACH_DRAFT_OP(op, draft), op->count) / seconds;
    /* A file that is worked through in order is a stream, whichever threads serve it. */
    const bool is_in_order = group_transfers(group) > 0 &&
                             ALL(EACH_DRAFT_OP(op, draft), !op_kinds[op->kind].is_random &&
                                                               !op_kinds[op->kind].is_whole_file);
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
    const bool needs_set =
        ANY(EACH_DRAFT_OP(op, draft), !op_kinds[op->kind].is_scratch &&
                                          (op_transfers(op->kind) || group_transfers(group) == 0));
    const bool keeps_many =
        ANY(EACH_DRAFT_OP(op, draft), op->kind == OP_CREATE && op->size_bytes > 1);
    double files = 1;
    if (needs_set)
        files = fmin((double)group->files * draft->pieces, UINT32_MAX);
    else if (keeps_many)
        files = fmin((double)group->files, MAX_KEPT_SAVES);
    files = fmax(1, files);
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
    const enum op_kind row = group->flows[FLOW_READ].count > 0 && group_written_bytes(group) > 0
                                 ? OP_LIST
                             : group_transfers(group) == 0 ? OP_STAT
                             : saves_files(group)          ? OP_CREATE
                                                           : draft->ops[0].kind;
    draft->name = label_of("%s%s", names[row][0], draft->is_rare ? "_RARE" : "");
    draft->purpose =
        draft->is_rare ? "Ops that are too rare for the mix of their files" : names[row][1];
}

static int compare_ops(const void *a, const void *b)
{
    const struct draft_op *ops[] = {a, b};
    if (ops[0]->kind != ops[1]->kind)
        return (int)ops[0]->kind - (int)ops[1]->kind;
    return ops[0]->size_bytes != ops[1]->size_bytes
               ? (ops[0]->size_bytes < ops[1]->size_bytes ? -1 : 1)
               : (int)ops[0]->sync - (int)ops[1]->sync;
}

static void finish(struct draft *draft, double seconds)
{
    qsort(draft->ops, draft->op_count, sizeof *draft->ops, compare_ops);
    set_percents(draft);
    set_pace(draft, seconds);
    set_files(draft);
    set_name(draft);
}

/* A mix is dealt in steps of 0.01%, which would lose a rare op that has many of the bytes or syncs.
 */
static void split_off_rare(struct draft *draft, struct draft *rare)
{
    const struct group *group = draft->group;
    const double all = SUM(double, EACH_DRAFT_OP(op, draft), op->count);
    *rare = (struct draft){.group = group,
                           .min_bytes = draft->min_bytes,
                           .max_bytes = draft->max_bytes,
                           .pieces = draft->pieces,
                           .is_rare = true};
    size_t kept = 0;
    EACH_DRAFT_OP(op, draft) {
        const double bytes = op->kind == OP_READ_FILE ? 0 : op->count * (double)op->size_bytes;
        const double of_bytes =
            op_writes(op->kind) ? group_written_bytes(group) : group->flows[FLOW_READ].bytes;
        const bool matters =
            bytes > SLIGHT_SHARE * of_bytes ||
            (op->sync == SYNC_EACH && op->count > SLIGHT_SHARE * group->events[EVENT_SYNC]);
        if (op->count >= RARE_SHARE * all || !matters) {
            draft->ops[kept++] = *op;
            continue;
        }
        rare->ops[rare->op_count++] = *op;
        rare->seen_ops += op->count;
        rare->seen_bytes += bytes;
    }
    draft->op_count = kept;
    draft->seen_ops -= rare->seen_ops;
    draft->seen_bytes =
        group->flows[FLOW_READ].bytes + group_written_bytes(group) - rare->seen_bytes;
}

/* Transfers and syncs come first, so it is the rarer calls that a full mix loses. */
static void draft_group(struct draft *draft, struct draft *rare, const struct group *group)
{
    *draft = (struct draft){.group = group};
    add_transfers(draft);
    add_syncs(draft);
    add_metadata(draft);
    draft->op_count = MIN(draft->op_count, MAX_OPS_IN_MIX);
    split_off_rare(draft, rare);
}

struct drafts drafts_make(struct groups groups, double seconds)
{
    struct drafts drafts = {0};
    EACH(group, groups) {
        struct draft made[2];
        draft_group(&made[0], &made[1], group);
        for (struct draft *draft = made; draft < made + COUNT_OF(made) && draft->op_count;
             draft++) {
            finish(draft, seconds);
            *APPEND(drafts) = *draft;
        }
    }
    return drafts;
}
