#include "engine/kinds/model_load/reader.h"

#include <fcntl.h>

#include "engine/io/thread.h"
#include "workloads/kinds/model_load.h"

/* How soon a reader of a bucket notices that it should stop. */
#define POLL_NS (100 * NS_PER_MS)

struct piece {
    struct payload_place place;
    uint32_t size_bytes;
    bool is_last; /* of the reader's in this shard */
};

static const struct point_setup *setup_of(const struct reader *reader)
{
    return reader->caller.book->setup;
}

static uint64_t shard_bytes(const struct reader *reader)
{
    return setup_of(reader)->workload->components[0].files.max_bytes;
}

struct read_pattern reader_pattern(const struct point_setup *setup)
{
    const struct model_loading *model = &setup->workload->model_load;
    return setup->backend->exchanger ? model->of_objects : model->of_files;
}

static bool read_from_file(struct reader *reader, struct piece piece, enum load_pass pass)
{
    struct caller *caller = &reader->caller;
    const struct workload *workload = setup_of(reader)->workload;
    const int flags = caller->job.set->open_flags;
    reader->mapping.bytes = shard_bytes(reader);
    if (!caller_perform(caller,
                        (struct io_request){
                            IO_READ, .open_flags = O_RDONLY | flags, .size_bytes = piece.size_bytes,
                            .slack_bytes = flags & O_DIRECT ? -piece.size_bytes % BLOCK_BYTES : 0,
                            .offset_bytes = piece.place.offset_bytes,
                            .mapping = workload->model_load.maps ? &reader->mapping : NULL,
                            .stats = true, .closes = piece.is_last}))
        return false;
    if (pass == PASS_VERIFY)
        return caller_verify(caller, piece.place, piece.size_bytes);
    caller_count(caller, workload->components[0].ops[0].kind, piece.size_bytes);
    return true;
}

static void on_request(struct exchange *exchange, const struct request_report *report)
{
    struct caller *caller = exchange->owner;
    struct tally *tally = caller->book->tally;
    caller->timing = (struct op_timing){.issued_ns = report->issued_ns, report->completed_ns};
    if (exchange->verifies)
        return;
    if (report->data_bytes)
        caller_count(caller, OP_READ, report->data_bytes);
    HOLD(&caller->book->lock);
    requests_add(&tally->requests, &report->counted);
    tally->in_storage_ns += op_latency_ns(&caller->timing);
    if (report->first_byte_ns)
        histogram_record(&tally->first_bytes, report->first_byte_ns - report->issued_ns);
}

static void on_end(struct exchange *exchange, const struct error *failure)
{
    struct caller *caller = exchange->owner;
    caller->timing.failed = failure && !caller_fail(caller, failure->message);
    caller->since_ns = 0;
}

/* After a stop, the exchange is left under way, until reader_leave drops it. */
static bool read_from_bucket(struct reader *reader, struct piece piece, enum load_pass pass)
{
    struct caller *caller = &reader->caller;
    const struct point_setup *setup = setup_of(reader);
    reader->exchange = (struct exchange){.action = IO_READ,
                                         .set = caller->job.set,
                                         .path = caller->path,
                                         .place = piece.place,
                                         .size_bytes = piece.size_bytes,
                                         .file_bytes = shard_bytes(reader),
                                         .verifies = pass == PASS_VERIFY,
                                         .owner = caller,
                                         .on_request = on_request,
                                         .on_end = on_end};
    cpu_account_follow(&caller->account, 0, 0);
    caller->since_ns = setup->clock->now_ns();
    setup->backend->exchanger->start(caller->issuer.context, &reader->exchange);
    while (caller->since_ns && !*reader->stops)
        setup->backend->exchanger->attend(caller->issuer.context, setup->clock->now_ns() + POLL_NS);
    return !caller->since_ns && !caller->timing.failed;
}

/* The readers split a shard into equal runs of whole transfers. */
static bool read_part(struct reader *reader, uint32_t shard, enum load_pass pass)
{
    const struct point_setup *setup = setup_of(reader);
    const struct read_pattern pattern = reader_pattern(setup);
    const struct stream_id owner = {.job = reader->caller.job.job};
    const uint64_t bytes = MIN(shard_bytes(reader), model_load_measured_bytes(setup->workload) -
                                                        shard * shard_bytes(reader));
    const uint64_t pieces = divide_up(bytes, pattern.transfer_bytes);
    const uint64_t end = divide_up(pieces * (reader->number + 1), pattern.readers);
    bool good = true;
    for (uint64_t i = divide_up(pieces * reader->number, pattern.readers); good && i < end; i++) {
        const uint64_t offset = i * pattern.transfer_bytes;
        const struct piece piece = {{layout_file_identity(owner, shard), offset, 0},
                                    (uint32_t)MIN(pattern.transfer_bytes, bytes - offset),
                                    i + 1 == end};
        good = !*reader->stops && (setup->backend->exchanger ? read_from_bucket(reader, piece, pass)
                                                             : read_from_file(reader, piece, pass));
    }
    return good;
}

/* No cache on this host holds an object. */
static bool evict(struct reader *reader, uint32_t shard)
{
    const struct point_setup *setup = setup_of(reader);
    if (setup->backend->exchanger || shard % reader_pattern(setup).readers != reader->number)
        return true;
    return caller_perform(&reader->caller, (struct io_request){IO_OPEN, .open_flags = O_RDONLY,
                                                               .evicts = true, .closes = true});
}

void reader_make_pass(struct reader *reader, enum load_pass pass)
{
    struct caller *caller = &reader->caller;
    const struct point_setup *setup = setup_of(reader);
    const struct stream_id owner = {.job = caller->job.job};
    const uint64_t shards =
        divide_up(model_load_measured_bytes(setup->workload), shard_bytes(reader));
    for (uint32_t shard = 0; shard < shards && !reader->has_failed; shard++) {
        layout_file_path(setup->workload, owner, shard, caller->path);
        footprints_mark(setup->footprints, setup->workload, owner, shard);
        reader->has_failed =
            !(pass == PASS_EVICT ? evict(reader, shard) : read_part(reader, shard, pass));
    }
}

void reader_enter(struct reader *reader, int node)
{
    struct caller *caller = &reader->caller;
    const struct point_setup *setup = setup_of(reader);
    const struct exchanger *exchanger = setup->backend->exchanger;
    caller_enter(caller, "aiload-loader", node,
                 exchanger ? 0 : reader_pattern(setup).transfer_bytes);
    atomic_store(&caller->issuer.call, IO_READ);
    if (exchanger)
        caller->issuer.context = exchanger->open();
    if (exchanger && !caller->issuer.context)
        reader->has_failed = !caller_fail(caller, "no descriptors are left; raise ulimit -n");
}

void reader_leave(struct reader *reader)
{
    struct caller *caller = &reader->caller;
    const struct backend *backend = setup_of(reader)->backend;
    if (!backend->exchanger)
        backend->release(&caller->fd, &reader->mapping, false);
    else if (caller->issuer.context)
        backend->exchanger->close(caller->issuer.context);
    caller_leave(caller);
}
