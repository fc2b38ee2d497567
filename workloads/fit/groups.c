#include "workloads/fit/groups.h"

#include <math.h>
#include <search.h>

#include "workloads/fit/extents.h"

#define NO_GROUP UINT16_MAX
/* A style is a bit for each flow that a file has, one for random order, and one for a new file. */
#define RANDOM_STYLE (1U << FLOW_COUNT)
#define MADE_STYLE (2 * RANDOM_STYLE)
#define STYLES (2 * MADE_STYLE)
/* Neighbouring octaves of transfer size make one group, up to so many. */
#define OCTAVES_OF_GROUP 5

struct use {
    uint64_t transfers, randoms, bytes;
    struct extents extents;
    uint8_t flows;
    bool was_made;
    bool changes; /* it is synced, renamed or removed */
    bool holds_member;
    uint16_t group;
    uint64_t group_transfers;
    /* Of a folder: a file beneath it from the busiest group, and likewise of those that are
     * written. */
    uint32_t busiest, busiest_written;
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
    struct use *uses;
    void *tasks, *queues; /* trees of struct user */
};

static enum flow flow_of(const struct event *event)
{
    return event->kind == EVENT_READ ? FLOW_READ : event->grows ? FLOW_GROWTH : FLOW_OVERWRITE;
}

static size_t octave_of(uint64_t bytes)
{
    return (size_t)MIN(63 - __builtin_clzll(bytes | 1), OCTAVES - 1);
}

static void note_use(void *context, const struct event *event)
{
    const struct grouping *grouping = context;
    struct use *use = &grouping->uses[event->file];
    use->changes = use->changes || event->kind == EVENT_SYNC || event->kind == EVENT_RENAME ||
                   event->kind == EVENT_UNLINK;
    if (!event_moves_data(event))
        return;
    use->was_made =
        use->was_made || (event->grows && trace_file(grouping->span->trace, event->file)->was_made);
    use->transfers++;
    use->randoms += event->is_random;
    use->bytes += event->bytes;
    extents_add(&use->extents, event->offset_bytes, event->offset_bytes + event->bytes);
    use->flows = (uint8_t)(use->flows | 1U << flow_of(event));
}

static size_t style_of(const struct use *use)
{
    return use->flows | (use->was_made ? MADE_STYLE : 0) |
           (2 * use->randoms > use->transfers ? RANDOM_STYLE : 0);
}

static uint16_t add_group(struct groups *groups)
{
    APPEND(*groups)->files = 0;
    return (uint16_t)(groups->count - 1);
}

static void group_by_transfers(const struct grouping *grouping, size_t count)
{
    uint16_t group_of[STYLES][OCTAVES] = {{0}};
    for (const struct use *use = grouping->uses; use < grouping->uses + count; use++)
        if (use->transfers)
            group_of[style_of(use)][octave_of(use->bytes / use->transfers)] = 1;
    for (size_t style = 0; style < STYLES; style++) {
        for (size_t octave = 0, run = 0; octave < OCTAVES; octave++) {
            uint16_t *group = &group_of[style][octave];
            run = *group ? run % OCTAVES_OF_GROUP + 1 : 0;
            *group = run == 1 ? add_group(grouping->groups) : run ? group[-1] : NO_GROUP;
        }
    }
    for (struct use *use = grouping->uses; use < grouping->uses + count; use++)
        use->group = use->transfers
                         ? group_of[style_of(use)][octave_of(use->bytes / use->transfers)]
                         : NO_GROUP;
}

static void consider(const struct use *uses, uint32_t *busiest, uint32_t other)
{
    if (other != NO_FILE &&
        (*busiest == NO_FILE || uses[other].group_transfers > uses[*busiest].group_transfers))
        *busiest = other;
}

static void find_busiest(const struct grouping *grouping, struct seen_files files)
{
    struct use *uses = grouping->uses;
    uint64_t transfers[STYLES * OCTAVES] = {0};
    for (uint32_t i = 0; i < files.count; i++)
        if (uses[i].transfers)
            transfers[uses[i].group] += uses[i].transfers;
    for (uint32_t i = 0; i < files.count; i++) {
        uses[i].group_transfers = uses[i].transfers ? transfers[uses[i].group] : 0;
        uses[i].busiest = uses[i].transfers ? i : NO_FILE;
        uses[i].busiest_written = uses[i].flows & ~(1U << FLOW_READ) ? i : NO_FILE;
    }
    for (size_t i = files.count; i-- > 1;) {
        struct use *folder = &uses[files.items[i]->parent];
        consider(uses, &folder->busiest, uses[i].busiest);
        consider(uses, &folder->busiest_written, uses[i].busiest_written);
    }
}

/* A file that moved no data in the span goes with its nearest neighbour that did. */
static uint32_t neighbour_of(const struct use *uses, struct seen_files files, uint32_t file)
{
    for (uint32_t at = file; uses[file].changes && at != NO_FILE; at = files.items[at]->parent)
        if (uses[at].busiest_written != NO_FILE)
            return uses[at].busiest_written;
    for (uint32_t at = file; at != NO_FILE; at = files.items[at]->parent)
        if (uses[at].busiest != NO_FILE)
            return uses[at].busiest;
    return NO_FILE;
}

/* A short trace reaches only some of a file, so the whole file counts unless the program is seen to
 * keep to a part of it. A log of fio's holds the whole job. */
static uint64_t working_bytes(const struct trace *trace, const struct seen_file *file,
                              const struct use *use)
{
    if (!use->transfers || use->flows & 1U << FLOW_GROWTH)
        return file->size_bytes;
    const uint64_t covered_bytes = extents_bytes(&use->extents);
    const bool keeps_to_part = extents_have_settled(&use->extents) || !trace->is_from_strace;
    if (keeps_to_part && (double)covered_bytes < 0.9 * (double)file->size_bytes)
        return covered_bytes;
    return file->size_bytes;
}

static void add_member(const struct grouping *grouping, const struct seen_file *file)
{
    const struct use *use = &grouping->uses[file->number];
    struct group *group = &grouping->groups->items[use->group];
    group->files++;
    group->used_files += use->transfers > 0;
    if (file->parent != NO_FILE) {
        struct use *folder = &grouping->uses[file->parent];
        group->folders += !folder->holds_member;
        folder->holds_member = true;
    }
    if (file->size_bytes && (file->knows_size || use->transfers)) {
        const double bytes = (double)working_bytes(grouping->span->trace, file, use);
        group->sized_files++;
        group->size_sum += bytes;
        group->size_squares += bytes * bytes;
    }
}

/* It counts among the group's files if it looks like that neighbour. */
static bool is_alike(const struct seen_file *file, const struct seen_file *neighbour)
{
    return file->extension == neighbour->extension &&
           (!file->knows_size || !neighbour->knows_size ||
            fabs(log2((double)(file->size_bytes + 1) / (double)(neighbour->size_bytes + 1))) <
                OCTAVES_OF_GROUP);
}

static void place_files(const struct grouping *grouping, struct seen_files files)
{
    struct use *uses = grouping->uses;
    if (grouping->groups->count == 0)
        add_group(grouping->groups);
    for (uint32_t i = 0; i < files.count; i++) {
        const struct seen_file *file = files.items[i];
        const uint32_t neighbour = uses[i].transfers ? i : neighbour_of(uses, files, i);
        uses[i].group = neighbour == NO_FILE ? 0 : uses[neighbour].group;
        if (neighbour == i || (file->exists && !file->is_folder &&
                               (neighbour == NO_FILE || is_alike(file, files.items[neighbour]))))
            add_member(grouping, file);
    }
}

static int compare_keys(const void *a, const void *b)
{
    const uint64_t keys[] = {((const struct user *)a)->key, ((const struct user *)b)->key};
    return (keys[0] > keys[1]) - (keys[0] < keys[1]);
}

static struct user *user_of(void **tree, uint16_t group, uint32_t id, const struct event *event)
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
    if (event->depth == DEPTH_UNKNOWN)
        group->has_unknown_depth = true;
}

static void count_transfer(struct group *group, const struct event *event)
{
    __auto_type flow = &group->flows[flow_of(event)];
    struct band *band = &flow->bands[octave_of(event->bytes)];
    flow->count++;
    flow->bytes += (double)event->bytes;
    flow->randoms += event->is_random;
    group->direct_bytes += event->is_direct ? (double)event->bytes : 0;
    band->count++;
    band->bytes += (double)event->bytes;
    band->usual_bytes = band->lead ? band->usual_bytes : event->bytes;
    band->lead = band->usual_bytes == event->bytes ? band->lead + 1 : band->lead - 1;
}

static void count_event(void *context, const struct event *event)
{
    struct grouping *grouping = context;
    struct groups *groups = grouping->groups;
    const uint16_t number = grouping->uses[event->file].group;
    struct group *group = &groups->items[number];
    groups->traced_calls += event->calls;
    group->events[event->kind]++;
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
        count_transfer(group, event);
        group->open_s += fmin((double)event->since_s * grouping->span->scale,
                              event->at_s - grouping->span->from_s);
        group->bytes_of_part[span_part_of(grouping->span, event, groups->parts)] +=
            (double)event->bytes;
    }
}

static void grouping_free(struct grouping *grouping)
{
    for (size_t i = 0; i < grouping->span->trace->tree.files.count; i++)
        free(grouping->uses[i].extents.items);
    free(grouping->uses);
    tdestroy(grouping->tasks, free);
    tdestroy(grouping->queues, free);
}

bool groups_find(struct groups *groups, const struct span *span, struct error *error)
{
    const struct seen_files files = span->trace->tree.files;
    AUTO(grouping) grouping = {
        .span = span, .groups = groups, .uses = xcalloc(files.count, sizeof(struct use))};
    groups->parts = span_parts(span, 0.25, BURST_PARTS);
    if (!span_replay(span, note_use, &grouping, error))
        return false;
    group_by_transfers(&grouping, files.count);
    find_busiest(&grouping, files);
    place_files(&grouping, files);
    return span_replay(span, count_event, &grouping, error);
}
