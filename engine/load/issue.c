#include "engine/load/issue.h"

#include <fcntl.h>

size_t issuer_buffer_bytes(const struct workload *workload)
{
    const bool unaligned = workload_alignment(workload) < BLOCK_BYTES;
    return workload_largest_transfer(workload) + (unaligned ? BLOCK_BYTES : 0);
}

bool issuer_reserve(struct issuer *issuer, const struct point_setup *setup)
{
    issuer->setup = setup;
    return buffer_create(&issuer->buffer, issuer_buffer_bytes(setup->workload));
}

void issuer_start(struct issuer *issuer)
{
    const struct backend *backend = issuer->setup->backend;
    issuer->payload = payload_source_new();
    issuer->context = backend->attach ? backend->attach() : NULL;
}

/* The stream in whose folder the op's file lies. */
static struct stream_id owner_of(const struct stream *stream)
{
    return (struct stream_id){stream->id.job, stream->id.component, stream->op.owner};
}

void issuer_stop(struct issuer *issuer)
{
    if (issuer->setup->backend->detach)
        issuer->setup->backend->detach(issuer->context);
    buffer_destroy(&issuer->buffer);
}

static struct payload_place place_of(const struct stream *stream)
{
    return (struct payload_place){layout_file_identity(owner_of(stream), stream->op.file),
                                  stream->op.offset_bytes,
                                  stream->sequence.component->files.compress_percent};
}

static void prepare_transfer(struct issuer *issuer, struct stream *stream,
                             struct io_request *request)
{
    const struct op *op = &stream->op;
    const bool writes = op_writes(op->kind);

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
    request->buffer = issuer->buffer.data + lead_bytes;
    buffer_prepare(&issuer->buffer, op->size_bytes);
    if (writes)
        payload_fill(&issuer->payload, place, issuer->buffer.data, lead_bytes + op->size_bytes);
}

void issuer_describe(const struct issuer *issuer, const struct stream *stream, char *text,
                     size_t size)
{
    char path[LAYOUT_PATH_SIZE];
    layout_file_path(issuer->setup->workload, owner_of(stream), stream->op.file, path);
    snprintf(text, size, "%s of %s/%s", io_call_names[atomic_load(&issuer->call)],
             stream->target->path, path);
}

static void note_failure(struct issuer *issuer, const struct stream *stream, const char *what)
{
    issuer_describe(issuer, stream, issuer->failure, sizeof issuer->failure - strlen(what) - 2);
    stpcpy(stpcpy(strchr(issuer->failure, 0), ": "), what);
}

static bool verify(struct issuer *issuer, const struct stream *stream)
{
    uint64_t offset_bytes = 0;
    if (payload_verify(place_of(stream), issuer->buffer.data, stream->op.size_bytes, &offset_bytes))
        return true;
    atomic_store(&issuer->call, IO_READ);
    note_failure(issuer, stream,
                 label_of("wrong data in the block at offset %" PRIu64, offset_bytes).text);
    return false;
}

bool issuer_issue(struct issuer *issuer, struct stream *stream, uint64_t end_ns,
                  struct op_timing *timing)
{
    const struct point_setup *setup = issuer->setup;
    char path[LAYOUT_PATH_SIZE];
    struct io_request request = {.action = op_kinds[stream->op.kind].call,
                                 .dir_fd = stream->target->dir_fd,
                                 .path = path,
                                 .call = &issuer->call};
    if (op_transfers(stream->op.kind))
        prepare_transfer(issuer, stream, &request);
    if (!request.fd || *request.fd < 0)
        layout_file_path(setup->workload, owner_of(stream), stream->op.file, path);

    timing->issued_ns = setup->clock->now_ns();
    if (timing->issued_ns >= end_ns)
        return false;
    const int cause = setup->backend->perform(issuer->context, &request);
    timing->completed_ns = setup->clock->now_ns();

    if (cause)
        note_failure(issuer, stream, io_error_text(cause));
    timing->failed =
        cause || (setup->verify && request.action == IO_READ && !verify(issuer, stream));
    return true;
}
