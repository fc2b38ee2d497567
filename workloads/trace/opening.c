#include "workloads/trace/opening.h"

#include "workloads/workload.h"

/* A file is read in one go if one task takes no more calls than this for it, with no more than
 * this much other work between them. That leaves room for decoding an image as it comes. */
#define MAX_WHOLE_READS 256
#define MAX_WHOLE_PAUSE_S 0.025

struct opening *opening_assume(struct trace *trace, const char *path)
{
    struct opening *opening = xcalloc(1, sizeof *opening);
    *opening = (struct opening){.trace = trace,
                                .path = xstrdup(path),
                                .file = file_tree_find(&trace->tree, path),
                                .users = 1,
                                .last_transfer_s = NAN};
    if (opening->file)
        opening->file->exists = true;
    return opening;
}

struct opening *opening_open(struct trace *trace, const char *path, const char *name,
                             struct open_mode mode)
{
    struct opening *opening = opening_assume(trace, path);
    if (!opening->file && path_is_storage(path)) {
        opening->file = file_tree_find(&trace->tree, name);
        trace->linked_opens += opening->file != NULL;
    }
    opening->mode = mode;
    opening->was_seen_opening = true;
    struct seen_file *file = opening->file;
    if (!file)
        return opening;
    const bool empties = mode.empties || (mode.creates && file->is_gone);
    file->is_folder |= mode.is_folder;
    file->exists = true;
    file->is_gone = false;
    if (empties) {
        file->size_bytes = 0;
        file->knows_size = file->was_made = true;
    }
    if (!file->is_folder)
        trace_add(trace, file, (struct event){.kind = EVENT_OPEN, .grows = empties});
    return opening;
}

static void note_read(const struct trace *trace, struct opening *opening, uint64_t bytes)
{
    if (opening->reads && trace->timing == FINELY_TIMED)
        opening->between_reads_s += trace->now.at_s - opening->last_read_s;
    if (opening->reads++ && opening->reader != trace->now.task)
        opening->between_reads_s = INFINITY;
    opening->reader = trace->now.task;
    opening->last_read_s = trace->now.at_s + (double)trace->now.took_s;
    opening->read_bytes += bytes;
}

/* Going over the last transfer again, as a log's writer or a header's parser does, is in order. So
 * is skipping some padding. */
static bool is_in_order(struct byte_range last, uint64_t start_bytes)
{
    return start_bytes == 0 ||
           (start_bytes >= last.start_bytes && start_bytes < last.end_bytes + BLOCK_BYTES);
}

void opening_transfer(struct opening *opening, enum event_kind kind, uint64_t offset_bytes,
                      uint64_t bytes)
{
    struct trace *trace = opening->trace;
    struct seen_file *file = opening->file;
    bytes = MIN(bytes, MAX_FILE_BYTES);
    const uint64_t start_bytes =
        MIN(offset_bytes == AT_ITS_OFFSET ? opening->offset_bytes : offset_bytes, INT64_MAX);
    const uint64_t end_bytes = start_bytes + bytes;
    if (offset_bytes == AT_ITS_OFFSET)
        opening->offset_bytes = end_bytes;
    if (!file)
        return;
    if (!bytes) {
        file->knows_size |= kind == EVENT_READ && opening->was_seen_opening;
        return;
    }
    if (kind == EVENT_READ)
        note_read(trace, opening, bytes);
    struct event event = {.kind = kind,
                          .bytes = bytes,
                          .offset_bytes = start_bytes,
                          .since_s = (float)fmax(0, trace->now.at_s - opening->last_transfer_s),
                          .is_direct = opening->mode.is_direct};
    if (kind == EVENT_WRITE && opening->mode.appends) {
        event.offset_bytes = file->size_bytes;
        event.grows = true;
    } else {
        event.is_random = !is_in_order(opening->last[kind], start_bytes);
        event.grows = kind == EVENT_WRITE && file->knows_size && end_bytes > file->size_bytes;
        opening->last[kind] = (struct byte_range){start_bytes, end_bytes};
    }
    trace_add(trace, file, event);
    opening->last_transfer_s = fmax(opening->last_transfer_s, trace->now.at_s);
    file->size_bytes = MAX(file->size_bytes, event.offset_bytes + bytes);
    if (kind == EVENT_WRITE && opening->mode.syncs)
        trace_add(trace, file, (struct event){.kind = EVENT_SYNC});
}

static bool was_read_whole(const struct opening *opening, const struct seen_file *file)
{
    return opening->was_seen_opening && file->knows_size &&
           opening->read_bytes >= file->size_bytes && opening->reads <= MAX_WHOLE_READS &&
           opening->between_reads_s <= MAX_WHOLE_PAUSE_S;
}

void opening_release(struct opening *opening)
{
    if (!opening || --opening->users)
        return;
    const struct seen_file *file = opening->file;
    if (file && !file->is_folder)
        trace_add(opening->trace, file,
                  (struct event){.kind = EVENT_CLOSE,
                                 .bytes = was_read_whole(opening, file) ? opening->read_bytes : 0});
    free(opening->path);
    free(opening);
}
