#include "workloads/fit/file_groups.h"

#include <math.h>
#include <search.h>

#include "workloads/fit/extents.h"

/* The bits of a file's style of use. */
enum { IS_READ = 1, IS_OVERWRITTEN = 2, GROWS = 4, IS_RANDOM = 8, WAS_MADE = 16, STYLES = 32 };
/* Neighbouring octaves of transfer size make one group, up to so many. */
#define OCTAVES_OF_GROUP 5

struct use {
    const struct seen_file *file;
    struct use *folder; /* NULL for the root */
    uint64_t transfers, randoms, bytes;
    struct extents extents;
    unsigned style;
    bool changes; /* it is synced, renamed or removed */
    bool holds_member;
    struct group *group;
    /* Of a folder: a file beneath it from the busiest group, and likewise of those that are
     * written. */
    const struct use *busiest, *busiest_written;
};

/* How one task, or one queue, has used one group. */
struct user {
    uint64_t key;
    double first_s, last_s;
    uint32_t max_depth; /* 0 until it has had a queued transfer */
};

struct grouping {
    const struct span *span;
    struct groups *groups;
    DECLARE_LIST(uses, struct use) uses; /* by the numbers of their files */
    void *tasks, *queues;                /* trees of struct user */
};

static size_t octave_of(uint64_t bytes)
{
    return (size_t)MIN(63 - __builtin_clzll(bytes | 1), OCTAVES - 1);
}

static void note_use(void *context, const struct event *event)
{
    struct use *use = &((struct use *)context)[event->file];
    if (event->kind == EVENT_SYNC || event->kind == EVENT_RENAME || event->kind == EVENT_UNLINK)
        use->changes = true;
    if (!event_moves_data(event))
        return;
    if (event->grows)
        use->style |= use->file->was_made ? GROWS | WAS_MADE : GROWS;
    else
        use->style |= event->kind == EVENT_READ ? IS_READ : IS_OVERWRITTEN;
    use->transfers++;
    use->randoms += event->is_random;
    use->bytes += event->bytes;
    extents_add(&use->extents, event->offset_bytes, event->offset_bytes + event->bytes);
}

/* Transfers of one style and one octave of size make a class. */
static size_t class_of(const struct use *use)
{
    const size_t style = use->style | (2 * use->randoms > use->transfers ? IS_RANDOM : 0);
    return style * OCTAVES + octave_of(use->bytes / use->transfers);
}

static void group_by_transfers(struct groups *groups, struct uses uses)
{
    bool is_seen[STYLES * OCTAVES] = {false};
    size_t group_of[STYLES * OCTAVES] = {0};
    EACH(use, uses)
        if (use->transfers)
            is_seen[class_of(use)] = true;
    size_t run = 0; /* of neighbouring octaves */
    for (size_t class = 0; class < COUNT_OF(is_seen); class ++) {
        if (!is_seen[class] || class % OCTAVES == 0)
            run = 0;
        if (is_seen[class] && run++ % OCTAVES_OF_GROUP == 0)
            groups->count++;
        group_of[class] = groups->count - 1;
    }
    groups->count = MAX(groups->count, 1);
    groups->items = xcalloc(groups->count, sizeof *groups->items);
    EACH(use, uses) {
        if (!use->transfers)
            continue;
        use->group = &groups->items[group_of[class_of(use)]];
        use->group->transfers += (double)use->transfers;
        use->busiest = use;
        if (use->style & (IS_OVERWRITTEN | GROWS))
            use->busiest_written = use;
    }
}

static void keep_busier(const struct use **busiest, const struct use *other)
{
    if (other && (!*busiest || other->group->transfers > (*busiest)->group->transfers))
        *busiest = other;
}

static void find_busiest(struct uses uses)
{
    for (const struct use *use = &uses.items[uses.count - 1]; use->folder; use--) {
        keep_busier(&use->folder->busiest, use->busiest);
        keep_busier(&use->folder->busiest_written, use->busiest_written);
    }
}

/* A file that moved no data in the span goes with its nearest neighbour that did. */
static const struct use *neighbour_of(const struct use *use)
{
    for (const struct use *at = use; use->changes && at; at = at->folder)
        if (at->busiest_written)
            return at->busiest_written;
    for (const struct use *at = use; at; at = at->folder)
        if (at->busiest)
            return at->busiest;
    return NULL;
}

/* A short trace reaches only some of a file, so the whole file counts unless the program is seen to
 * keep to a part of it. A log of fio's holds the whole job. */
static uint64_t working_bytes(const struct trace *trace, const struct use *use)
{
    const struct seen_file *file = use->file;
    if (!use->transfers || use->style & GROWS)
        return file->size_bytes;
    const uint64_t covered_bytes = extents_bytes(&use->extents);
    const bool keeps_to_part = extents_have_settled(&use->extents) || !trace->is_from_strace;
    if (keeps_to_part && (double)covered_bytes < 0.9 * (double)file->size_bytes)
        return covered_bytes;
    return file->size_bytes;
}

static void add_member(const struct trace *trace, const struct use *use)
{
    struct group *group = use->group;
    group->files++;
    group->used_files += use->transfers > 0;
    if (use->folder) {
        group->folders += !use->folder->holds_member;
        use->folder->holds_member = true;
    }
    if (use->file->size_bytes && (use->file->knows_size || use->transfers)) {
        const double bytes = (double)working_bytes(trace, use);
        group->sized_files++;
        group->size_sum += bytes;
        group->size_squares += bytes * bytes;
    }
}

static const char *extension_of(const struct seen_file *file)
{
    return text_or(strrchr(basename(file->path), '.'), "");
}

/* It counts among the group's files if it looks like that neighbour. */
static bool is_alike(const struct seen_file *file, const struct seen_file *neighbour)
{
    return text_equal(extension_of(file), extension_of(neighbour)) &&
           (!file->knows_size || !neighbour->knows_size ||
            fabs(log2((double)(file->size_bytes + 1) / (double)(neighbour->size_bytes + 1))) <
                OCTAVES_OF_GROUP);
}

static void place_file(const struct trace *trace, struct groups *groups, struct use *use)
{
    const struct seen_file *file = use->file;
    const struct use *neighbour = use->transfers ? use : neighbour_of(use);
    use->group = neighbour ? neighbour->group : groups->items;
    if (use->transfers ||
        (file->exists && !file->is_folder && (!neighbour || is_alike(file, neighbour->file))))
        add_member(trace, use);
}

static int compare_keys(const void *a, const void *b)
{
    const uint64_t keys[] = {((const struct user *)a)->key, ((const struct user *)b)->key};
    return (keys[0] > keys[1]) - (keys[0] < keys[1]);
}

static struct user *user_of(void **tree, ptrdiff_t group, uint32_t id, const struct event *event)
{
    const struct user own = {
        .key = (uint64_t)group << 32 | id, .first_s = event->at_s, .last_s = event->at_s};
    struct user *const *found = tfind(&own, tree, compare_keys);
    if (!found)
        found = must_have(
            tsearch(memcpy(xcalloc(1, sizeof own), &own, sizeof own), tree, compare_keys));
    return *found;
}

static double user_seconds(const struct user *user)
{
    return user->last_s - user->first_s;
}

static void user_extend(struct user *user, const struct event *event)
{
    user->last_s = fmax(user->last_s, event->at_s + (double)event->took_s);
    user->max_depth = MAX(user->max_depth, event->depth);
}

static void count_task(struct group *group, struct user *task, const struct event *event)
{
    const struct user before = *task;
    user_extend(task, event);
    group->task_s += user_seconds(task) - user_seconds(&before);
    if (task->max_depth)
        group->submitter_s += user_seconds(task);
    if (before.max_depth)
        group->submitter_s -= user_seconds(&before);
}

static void count_queue(struct group *group, struct user *queue, const struct event *event)
{
    const struct user before = *queue;
    user_extend(queue, event);
    group->queued_s +=
        user_seconds(queue) * queue->max_depth - user_seconds(&before) * before.max_depth;
}

static void add_to_totals(struct group *group, const struct event *event)
{
    group->events[event->kind]++;
    if (!event_moves_data(event))
        return;
    const double bytes = (double)event->bytes;
    struct flow *flow = &group->reads;
    if (event->kind == EVENT_WRITE) {
        flow = event->grows ? &group->growth : &group->overwrites;
        group->written_bytes += bytes;
    }
    struct band *band = &flow->bands[octave_of(event->bytes)];
    flow->count++;
    flow->bytes += bytes;
    flow->randoms += event->is_random;
    group->direct_bytes += event->is_direct ? bytes : 0;
    band->count++;
    band->bytes += bytes;
    band->usual_bytes = band->lead ? band->usual_bytes : event->bytes;
    band->lead = band->usual_bytes == event->bytes ? band->lead + 1 : band->lead - 1;
}

static void count_event(void *context, const struct event *event)
{
    struct grouping *grouping = context;
    struct groups *groups = grouping->groups;
    struct group *group = grouping->uses.items[event->file].group;
    const ptrdiff_t number = group - groups->items;
    add_to_totals(group, event);
    add_to_totals(&groups->all, event);
    groups->traced_calls += event->calls;
    groups->has_unknown_depth |= event->depth == DEPTH_UNKNOWN;
    group->in_calls_s += (double)event->took_s;
    if (event->kind != EVENT_CLOSE) /* which a child does to all that it has inherited */
        count_task(group, user_of(&grouping->tasks, number, event->task, event), event);
    if (event->queue)
        count_queue(group, user_of(&grouping->queues, number, event->queue, event), event);
    group->made_files += event->kind == EVENT_OPEN && event->grows;

    if (event->kind == EVENT_CLOSE && event->bytes) {
        group->whole_files++;
        group->whole_bytes += (double)event->bytes;
    }
    if (event_moves_data(event)) {

        group->open_s += fmin((double)event->since_s * grouping->span->scale,
                              event->at_s - grouping->span->from_s);
        group->bytes_of_part[span_part_of(grouping->span, event, groups->parts)] +=
            (double)event->bytes;
    }
}

static void grouping_free(struct grouping *grouping)
{
    EACH(use, grouping->uses)
        free(use->extents.items);
    free(grouping->uses.items);
    tdestroy(grouping->tasks, free);
    tdestroy(grouping->queues, free);
}

bool groups_find(struct groups *groups, const struct span *span, struct error *error)
{
    const struct seen_files files = span->trace->tree.files;
    struct use *uses = xcalloc(files.count, sizeof *uses);
    AUTO(grouping) grouping = {.span = span, .groups = groups, .uses = {uses, files.count}};
    for (size_t i = 0; i < files.count; i++) {
        uses[i].file = files.items[i];
        if (uses[i].file->parent)
            uses[i].folder = &uses[uses[i].file->parent->number];
    }
    groups->parts = span_parts(span, 0.25, BURST_PARTS);
    if (!span_replay(span, note_use, uses, error))
        return false;
    group_by_transfers(groups, grouping.uses);
    find_busiest(grouping.uses);
    EACH(use, grouping.uses)
        place_file(span->trace, groups, use);
    return span_replay(span, count_event, &grouping, error);
}
