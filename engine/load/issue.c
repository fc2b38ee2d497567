#include "engine/load/issue.h"

#include <inttypes.h>
#include <stdio.h>

size_t performer_buffer_bytes(const struct workload *workload)
{
    const bool unaligned = workload_alignment(workload) < BLOCK_BYTES;
    return workload_largest_transfer(workload) + (unaligned ? BLOCK_BYTES : 0);
}

bool performer_reserve(struct performer *performer, const struct assignment *assignment)
{
    performer->assignment = assignment;
    return buffer_create(&performer->buffer, performer_buffer_bytes(assignment->workload));
}

void performer_start(struct performer *performer)
{
    const struct backend *backend = performer->assignment->backend;
    performer->payload = payload_source_new();
    performer->context = backend->attach ? backend->attach() : NULL;
}

/* The stream in whose folder the op's file lies. */
static struct stream_id owner_of(const struct stream *stream)
{
    return (struct stream_id){stream->id.job, stream->id.component, stream->op.owner};
}

void performer_stop(struct performer *performer)
{
    if (performer->assignment->backend->detach)
        performer->assignment->backend->detach(performer->context);
    buffer_destroy(&performer->buffer);
}

static struct payload_place place_of(const struct stream *stream)
{
    return (struct payload_place){layout_file_identity(owner_of(stream), stream->op.file),
                                  stream->op.offset_bytes,
                                  stream->sequence.component->files.compress_percent};
}

static void prepare_transfer(struct performer *performer, struct stream *stream,
                             struct io_request *request)
{
    const struct op *op = &stream->op;
    const bool writes = op_writes(op->kind);
    request->action = writes ? IO_WRITE : IO_READ;
    request->fd = &stream->fds[op->kind];
    request->open_flags = stream->target->open_flags | (writes ? O_WRONLY : O_RDONLY);
    request->size_bytes = op->size_bytes;
    request->offset_bytes = op->offset_bytes;
    request->syncs = op->syncs;
    request->closes = op->closes;
    request->plainly = !writes && stream->target->reads_plainly;
    /* A write that starts inside a block takes that block's later part, so headers stay in place.
     */
    struct payload_place place = place_of(stream);
    const uint32_t lead_bytes = writes ? (uint32_t)(place.offset_bytes % BLOCK_BYTES) : 0;
    place.offset_bytes -= lead_bytes;
    request->buffer = performer->buffer.data + lead_bytes;
    buffer_prepare(&performer->buffer, op->size_bytes);
    if (writes)
        payload_fill(&performer->payload, place, performer->buffer.data,
                     lead_bytes + op->size_bytes);
}

void performer_describe(const struct performer *performer, const struct stream *stream, char *text,
                        size_t size)
{
    char path[LAYOUT_PATH_SIZE];
    layout_file_path(performer->assignment->workload, owner_of(stream), stream->op.file, path);
    snprintf(text, size, "%s of %s/%s", io_call_names[atomic_load(&performer->call)],
             stream->target->path, path);
}

static void note_failure(struct performer *performer, const struct stream *stream, const char *what)
{
    performer_describe(performer, stream, performer->failure,
                       sizeof performer->failure - strlen(what) - 2);
    stpcpy(stpcpy(strchr(performer->failure, 0), ": "), what);
}

static bool verify(struct performer *performer, const struct stream *stream)
{
    uint64_t offset_bytes = 0;
    if (payload_verify(place_of(stream), performer->buffer.data, stream->op.size_bytes,
                       &offset_bytes))
        return true;
    atomic_store(&performer->call, IO_READ);
    note_failure(performer, stream,
                 label_of("wrong data in the block at offset %" PRIu64, offset_bytes).text);
    return false;
}

bool performer_perform(struct performer *performer, struct stream *stream, uint64_t end_ns,
                       struct op_timing *timing)
{
    const struct assignment *assignment = performer->assignment;
    char path[LAYOUT_PATH_SIZE];
    struct io_request request = {.action = stream->op.kind == OP_STAT ? IO_STAT : IO_ACCESS,
                                 .dir_fd = stream->target->dir_fd,
                                 .path = path,
                                 .call = &performer->call};
    if (op_transfers(stream->op.kind))
        prepare_transfer(performer, stream, &request);
    if (!request.fd || *request.fd < 0)
        layout_file_path(assignment->workload, owner_of(stream), stream->op.file, path);

    timing->issued_ns = assignment->clock->now_ns();
    if (timing->issued_ns >= end_ns)
        return false;
    const int cause = assignment->backend->perform(performer->context, &request);
    timing->completed_ns = assignment->clock->now_ns();

    if (cause)
        note_failure(performer, stream, io_error_text(cause));
    timing->failed =
        cause || (assignment->verify && request.action == IO_READ && !verify(performer, stream));
    return true;
}
