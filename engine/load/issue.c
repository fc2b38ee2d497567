#include "engine/load/issue.h"
#include "engine/progress/watchdog.h"

#include <fcntl.h>
#include <pthread.h>

void issuer_enter_thread(const char *name, int node)
{
    if (node != NO_NODE)
        placement_enter(node);
    pthread_setname_np(pthread_self(), name);
    clock_sharpen_timers();
}

size_t issuer_buffer_bytes(const struct workload *workload)
{
    const bool unaligned = workload_alignment(workload) < BLOCK_BYTES;
    return MAX(workload_largest_transfer(workload), BLOCK_BYTES) + (unaligned ? BLOCK_BYTES : 0);
}

bool issuer_reserve(struct issuer *issuer, const struct point_setup *setup, size_t buffer_bytes)
{
    issuer->setup = setup;
    return buffer_create(&issuer->buffer, buffer_bytes, setup->is_direct);
}

void issuer_start(struct issuer *issuer)
{
    const struct backend *backend = issuer->setup->backend;
    issuer->payload = payload_source_new();
    issuer->context = backend->attach ? backend->attach() : NULL;
}

void issuer_stop(struct issuer *issuer)
{
    if (issuer->setup->backend->detach)
        issuer->setup->backend->detach(issuer->context);
}

/* A file that is read whole is evicted behind its reader in steps of this, so that neither memory
 * nor another reader of it gains by what has been read. Twice as much is named each time, since a
 * large page that a step's edge cuts through stays. */
#define EVICTION_STEP_BYTES (4 * MIB)

/* The stream in whose folder the op's file lies, and where that is. */
struct owner {
    struct stream_id id;
    const struct dataset *set;
};

static struct owner owner_of(const struct point_setup *setup, const struct stream *stream)
{
    const struct op *op = &stream->op;
    const struct job_set job =
        stream->component->files.sharing == SHARED_BY_ALL && !op_kinds[op->kind].is_scratch
            ? setup->sharing.items[op->peer]
            : (struct job_set){stream->id.job, stream->set};
    return (struct owner){{job.job, stream->id.component, op->owner}, job.set};
}

static void path_of(const struct point_setup *setup, const struct op *op, struct stream_id owner,
                    char path[LAYOUT_PATH_SIZE])
{
    if (op_kinds[op->kind].is_scratch)
        layout_scratch_path(owner, op->file, false, path);
    else
        layout_file_path(setup->workload, owner, op->file, path);
    if (op->kind == OP_LIST)
        *strrchr(path, '/') = 0;
}

void issuer_describe(const struct issuer *issuer, const struct stream *stream, char *text,
                     size_t size)
{
    const struct owner owner = owner_of(issuer->setup, stream);
    char path[LAYOUT_PATH_SIZE];
    path_of(issuer->setup, &stream->op, owner.id, path);
    snprintf(text, size, "%s of %s/%s", io_call_names[atomic_load(&issuer->call)], owner.set->path,
             path);
}

bool oldest_op_replace(struct oldest_op *oldest, uint64_t since_ns, enum io_call call)
{
    const bool may_be_long =
        call == IO_FSYNC || call == IO_CLOSE; /* On NFS, a close writes the file back. */
    const bool is_stuck = !may_be_long && clock_now_ns() >= since_ns + WATCHDOG_PATIENCE_NS;
    const bool comes_first =
        is_stuck == oldest->is_stuck ? since_ns < oldest->started_ns : is_stuck;
    if (oldest->in_flight++ > 0 && !comes_first)
        return false;
    oldest->started_ns = since_ns;
    oldest->may_be_long = may_be_long;
    oldest->is_stuck = is_stuck;
    return true;
}

void oldest_op_consider(struct oldest_op *oldest, uint64_t since_ns, const struct issuer *issuer,
                        const struct stream *stream)
{
    if (oldest_op_replace(oldest, since_ns, atomic_load(&issuer->call)))
        issuer_describe(issuer, stream, oldest->description, sizeof oldest->description);
}

static void mark_touched(const struct issuer *issuer, const struct stream *stream)
{
    if (!op_kinds[stream->op.kind].is_scratch)
        footprints_mark(issuer->setup->footprints, issuer->setup->workload,
                        owner_of(issuer->setup, stream).id, stream->op.file);
}

void issuer_note_failure(struct issuer *issuer, const struct stream *stream, const char *what)
{
    mark_touched(issuer, stream);
    issuer_describe(issuer, stream, issuer->failure, sizeof issuer->failure - strlen(what) - 2);
    stpcpy(stpcpy(strchr(issuer->failure, 0), ": "), what);
}

static struct payload_place place_of(const struct point_setup *setup, const struct stream *stream,
                                     uint64_t offset_bytes)
{
    return (struct payload_place){layout_file_identity(owner_of(setup, stream).id, stream->op.file),
                                  offset_bytes, stream->component->files.compress_percent};
}

static void plan_eviction(const struct stream *stream, struct io_request *request)
{
    const uint64_t end_bytes = request->offset_bytes + request->size_bytes;
    if (!stream->component->drops_cache || (request->open_flags & O_DIRECT) ||
        op_kinds[stream->op.kind].is_scratch)
        return;
    request->evicts = request->closes;
    /* Random reads come back to the same pages long before they leave the file. The kernel evicts
     * only whole pages, so the range is widened to them. */
    if (stream->op.kind == OP_RANDOM_READ && !request->closes) {
        const uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
        request->evicts = true;
        request->evict_from_bytes = request->offset_bytes / page_bytes * page_bytes;
        request->evict_bytes =
            divide_up(end_bytes, page_bytes) * page_bytes - request->evict_from_bytes;
    }
    if (!stream->component->reads_whole_files)
        return;
    request->evicts = request->closes ||
                      end_bytes / EVICTION_STEP_BYTES > request->offset_bytes / EVICTION_STEP_BYTES;
    request->evict_from_bytes =
        request->offset_bytes - MIN(request->offset_bytes, 2 * EVICTION_STEP_BYTES);
    request->evict_bytes = request->closes ? 0 : end_bytes - request->evict_from_bytes;
}

/* The op's transfer from `done_bytes` on, or as much of it as its buffer takes. */
static void prepare_piece(struct issuer *issuer, const struct stream *stream, uint64_t done_bytes,
                          struct io_request *request)
{
    const struct op *op = &stream->op;
    request->offset_bytes = op->offset_bytes + done_bytes;
    request->size_bytes =
        (uint32_t)MIN(op->size_bytes - done_bytes, stream->component->ops[op->spec].size_bytes);
    const bool is_last = done_bytes + request->size_bytes == op->size_bytes;
    const bool reads_the_end =
        request->action == IO_READ && request->offset_bytes + request->size_bytes == op->file_bytes;
    request->slack_bytes =
        reads_the_end && (request->open_flags & O_DIRECT) ? -request->size_bytes % BLOCK_BYTES : 0;
    request->syncs = op->syncs && is_last;
    request->closes = op->closes && is_last;
    plan_eviction(stream, request);

    /* A write that starts inside a block takes that block's later part, so headers stay in place.
     */
    const uint32_t lead_bytes =
        request->action == IO_WRITE ? (uint32_t)(request->offset_bytes % BLOCK_BYTES) : 0;
    request->buffer = issuer->buffer.data + lead_bytes;
    buffer_prepare(&issuer->buffer, request->size_bytes);
    if (request->action == IO_WRITE)
        payload_fill(&issuer->payload,
                     place_of(issuer->setup, stream, request->offset_bytes - lead_bytes),
                     issuer->buffer.data, lead_bytes + request->size_bytes);
}

static void prepare_transfer(struct issuer *issuer, struct stream *stream,
                             const struct dataset *set, struct io_request *request)
{
    const enum op_kind kind = stream->op.kind;
    request->fd = &stream->fds[kind];
    request->open_flags = set->open_flags | (op_writes(kind) ? O_WRONLY : O_RDONLY) |
                          (kind == OP_APPEND ? O_CREAT | O_APPEND : 0) |
                          (kind == OP_CREATE ? O_CREAT | O_EXCL : 0);
    request->stats = stream->component->reads_whole_files || kind == OP_READ_FILE;
    request->plainly = !capabilities_give_own_ring(set->capabilities, request->action);
    if (op_kinds[kind].maps) {
        request->mapping = &stream->mapping;
        stream->mapping.bytes = stream->op.file_bytes;
    }
    prepare_piece(issuer, stream, 0, request);
}

static void path_of_chore(const struct stream *stream, char path[LAYOUT_PATH_SIZE])
{
    const struct op *op = &stream->op;
    layout_scratch_path(stream->id, op->chore == CHORE_MAKE ? op->file : op->other_file, false,
                        path);
}

/* Makes the file that the op needs, or removes one to make room. */
static int do_chore(struct issuer *issuer, const struct stream *stream)
{
    const struct op *op = &stream->op;
    char path[LAYOUT_PATH_SIZE];
    int fd = -1;
    path_of_chore(stream, path);
    const struct io_request request = {
        op->chore == CHORE_MAKE ? IO_OPEN : IO_UNLINK,
        stream->set,
        path,
        .fd = &fd,
        .open_flags = O_WRONLY | O_CREAT | O_EXCL,
        .closes = true,
        .call = &issuer->call,
        .times = &(struct io_times){.now_ns = issuer->setup->clock->now_ns}};
    return issuer->setup->backend->perform(issuer->context, &request);
}

static bool verify(struct issuer *issuer, const struct stream *stream,
                   const struct io_request *request)
{
    uint64_t offset_bytes = 0;
    if (!issuer->setup->verify || request->action != IO_READ ||
        payload_verify(place_of(issuer->setup, stream, request->offset_bytes), request->buffer,
                       request->size_bytes, &offset_bytes))
        return true;
    atomic_store(&issuer->call, IO_READ);
    issuer_note_failure(issuer, stream,
                        label_of("wrong data in the block at offset %" PRIu64, offset_bytes).text);
    return false;
}

void issuer_prepare(struct issuer *issuer, struct stream *stream, struct attempt *attempt)
{
    const struct op *op = &stream->op;
    const struct owner owner = owner_of(issuer->setup, stream);
    struct io_request *request = &attempt->request;
    attempt->timing = (struct op_timing){.parts.now_ns = issuer->setup->clock->now_ns};
    *request = (struct io_request){op_kinds[op->kind].call, owner.set,
                                   attempt->path,           attempt->new_path,
                                   .call = &issuer->call,   .times = &attempt->timing.parts};
    if (op_transfers(op->kind))
        prepare_transfer(issuer, stream, owner.set, request);
    if (!request->fd || *request->fd < 0)
        path_of(issuer->setup, op, owner.id, attempt->path);
    if (request->fd && *request->fd < 0)
        mark_touched(issuer, stream);
    if (op->kind == OP_RENAME)
        layout_scratch_path(owner.id, op->other_file, false, attempt->new_path);
}

bool issuer_prepare_next(struct issuer *issuer, const struct stream *stream,
                         struct attempt *attempt)
{
    struct io_request *request = &attempt->request;
    const uint64_t done_bytes =
        request->offset_bytes + request->size_bytes - stream->op.offset_bytes;
    if (done_bytes == stream->op.size_bytes)
        return false;
    prepare_piece(issuer, stream, done_bytes, request);
    return true;
}

/* Wrong data does not end it, so that the file is closed when it should be. */
static int perform_pieces(struct issuer *issuer, const struct stream *stream,
                          struct attempt *attempt)
{
    const struct point_setup *setup = issuer->setup;
    struct op_timing *timing = &attempt->timing;
    for (;;) {
        const int cause = setup->backend->perform(issuer->context, &attempt->request);
        timing->completed_ns = setup->clock->now_ns();
        timing->failed = cause || !verify(issuer, stream, &attempt->request) || timing->failed;
        if (cause || !issuer_prepare_next(issuer, stream, attempt))
            return cause;
        timing->parts.aside_ns += setup->clock->now_ns() - timing->completed_ns;
    }
}

bool issuer_issue(struct issuer *issuer, struct stream *stream, uint64_t end_ns,
                  struct attempt *attempt)
{
    struct op_timing *timing = &attempt->timing;
    issuer_prepare(issuer, stream, attempt);
    const uint64_t chore_began_ns = stream->op.chore ? issuer->setup->clock->now_ns() : 0;
    int cause = stream->op.chore ? do_chore(issuer, stream) : 0;

    timing->completed_ns = timing->issued_ns = issuer->setup->clock->now_ns();
    stream->chore_ns = stream->op.chore ? timing->issued_ns - chore_began_ns : 0;
    if (timing->issued_ns >= end_ns)
        return false;
    timing->failed = cause != 0;
    if (!cause)
        cause = perform_pieces(issuer, stream, attempt);
    if (cause)
        issuer_note_failure(issuer, stream, io_error_text(cause));
    return true;
}

struct exchange issuer_exchange_of(const struct point_setup *setup, const struct stream *stream,
                                   char path[LAYOUT_PATH_SIZE])
{
    const struct op *op = &stream->op;
    if (op->chore) {
        path_of_chore(stream, path);
        return (struct exchange){op->chore == CHORE_MAKE ? IO_WRITE : IO_UNLINK, stream->set,
                                 .path = path};
    }
    const struct file_set *files = &stream->component->files;
    const struct owner owner = owner_of(setup, stream);
    const uint32_t first_in_folder = op->file - op->file % files->per_directory;
    path_of(setup, op, owner.id, path);
    return (struct exchange){
        .action = op_kinds[op->kind].call,
        .set = owner.set,
        .path = path,
        .place = place_of(setup, stream, op->offset_bytes),
        .size_bytes = op->size_bytes,
        .file_bytes = op->file_bytes,
        .entries =
            op->kind == OP_LIST ? MIN(files->per_directory, files->count - first_in_folder) : 0,
        .in_parts = op->kind == OP_READ_FILE || stream->component->reads_whole_files,
        .verifies = setup->verify};
}
