#include "workloads/trace/opening.h"

#include "workloads/workload.h"

/* A file is read in one go if one task takes no more calls than this for it, with no more than
 * this much other work between them. That leaves room for decoding an image as it comes. */
#define MOST_WHOLE_READS 256
#define MOST_WHOLE_PAUSE_S 0.025

struct opening *opening_assume(struct trace *trace, const char *path)
{
    struct opening *opening = xcalloc(1, sizeof *opening);
    opening->path = xstrdup(path);
    opening->file = file_tree_find(&trace->tree, path);
    opening->users = 1;
    opening->last_transfer_s = NAN;
    if (opening->file != NO_FILE)
        trace_file(trace, opening->file)->exists = true;
    return opening;
}

struct opening *opening_open(struct trace *trace, const char *path, const char *name,
                             struct open_mode mode)
{
    struct opening *opening = opening_assume(trace, path);
    if (opening->file == NO_FILE && path_is_storage(path)) {
        opening->file = file_tree_find(&trace->tree, name);
        trace->linked_opens += opening->file != NO_FILE;
    }
    struct seen_file *file = trace_file(trace, opening->file);
    opening->mode = mode;
    opening->was_seen_opening = true;
    if (!file)
        return opening;
    file->is_folder = file->is_folder || mode.is_folder;
    mode.empties = mode.empties || (mode.creates && file->is_gone);
    file->exists = true;
    file->is_gone = false;
    if (mode.empties) {
        file->size_bytes = 0;
        file->knows_size = file->was_made = true;
    }
    if (!file->is_folder)
        trace_add(trace,
                  (struct event){.kind = EVENT_OPEN, .file = file->number, .grows = mode.empties});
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
static bool is_in_order(struct opening *opening, enum event_kind kind, uint64_t start_bytes,
                        uint64_t end_bytes)
{
    const bool is = start_bytes == 0 || (start_bytes >= opening->last[kind].start_bytes &&
                                         start_bytes < opening->last[kind].end_bytes + BLOCK_BYTES);
    opening->last[kind].start_bytes = start_bytes;
    opening->last[kind].end_bytes = end_bytes;
    return is;
}

void opening_transfer(struct trace *trace, struct opening *opening, enum event_kind kind,
                      uint64_t offset_bytes, uint64_t bytes)
{
    struct seen_file *file = trace_file(trace, opening->file);
    const uint64_t start_bytes =
        MIN(offset_bytes == AT_ITS_OFFSET ? opening->offset_bytes : offset_bytes, INT64_MAX);
    const uint64_t end_bytes = start_bytes + MIN(bytes, MAX_FILE_BYTES);
    const bool appends = kind == EVENT_WRITE && opening->mode.appends;
    if (offset_bytes == AT_ITS_OFFSET)
        opening->offset_bytes = end_bytes;
    if (!file)
        return;
    if (!bytes) {
        file->knows_size = file->knows_size || (kind == EVENT_READ && opening->was_seen_opening);
        return;
    }
    if (kind == EVENT_READ)
        note_read(trace, opening, end_bytes - start_bytes);
    trace_add(
        trace,
        (struct event){.kind = kind,
                       .file = file->number,
                       .bytes = end_bytes - start_bytes,
                       .offset_bytes = appends ? file->size_bytes : start_bytes,
                       .since_s = (float)fmax(0, trace->now.at_s - opening->last_transfer_s),
                       .is_random = !appends && !is_in_order(opening, kind, start_bytes, end_bytes),
                       .is_direct = opening->mode.is_direct,
                       .grows = appends || (kind == EVENT_WRITE && file->knows_size &&
                                            end_bytes > file->size_bytes)});
    opening->last_transfer_s = fmax(opening->last_transfer_s, trace->now.at_s);
    file->size_bytes =
        appends ? file->size_bytes + end_bytes - start_bytes : MAX(file->size_bytes, end_bytes);
    if (kind == EVENT_WRITE && opening->mode.syncs)
        trace_add(trace, (struct event){.kind = EVENT_SYNC, .file = file->number});
}

static bool was_read_whole(const struct opening *opening, const struct seen_file *file)
{
    return opening->was_seen_opening && file->knows_size &&
           opening->read_bytes >= file->size_bytes && opening->reads <= MOST_WHOLE_READS &&
           opening->between_reads_s <= MOST_WHOLE_PAUSE_S;
}

void opening_release(struct trace *trace, struct opening *opening)
{
    if (!opening || --opening->users)
        return;
    const struct seen_file *file = trace_file(trace, opening->file);
    if (file && !file->is_folder)
        trace_add(trace,
                  (struct event){.kind = EVENT_CLOSE,
                                 .file = file->number,
                                 .bytes = was_read_whole(opening, file) ? opening->read_bytes : 0});
    free(opening->path);
    free(opening);
}
