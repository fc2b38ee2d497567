#include "engine/load/caller.h"

#include "engine/io/thread.h"

struct call_book call_book_new(const struct point_setup *setup, struct tally *tally)
{
    return (struct call_book){.setup = setup,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .tally = tally,
                              .start_ns = NEVER,
                              .end_ns = NEVER};
}

void call_book_take_second(struct call_book *book, struct second_tally *second)
{
    HOLD(&book->lock);
    second_tally_merge(second, &book->second);
    book->second = (struct second_tally){0};
}

bool caller_start(struct caller *caller, size_t buffer_bytes, void *(*run)(void *), void *argument,
                  struct error *error)
{
    caller->fd = -1;
    caller->issuer.setup = caller->book->setup;
    if (buffer_bytes && !issuer_reserve(&caller->issuer, caller->book->setup, buffer_bytes))
        return fail(error, "cannot set aside a buffer of %s: %m; " THREAD_REMEDY,
                    format_size((double)buffer_bytes).text);
    const int cause = thread_start(&caller->thread, run, argument);
    caller->has_thread = !cause;
    if (cause)
        return fail(error, "cannot start a thread: %s; " THREAD_REMEDY, strerror(cause));
    return true;
}

void caller_enter(struct caller *caller, const char *name, int node, size_t buffer_bytes)
{
    issuer_enter_thread(name, node);
    if (!buffer_bytes)
        return;
    issuer_start(&caller->issuer);
    buffer_prepare(&caller->issuer.buffer, buffer_bytes);
}

/* Such threads have no schedule of their own to keep, so all their time counts as that of streams
 * that fell behind. */
void caller_leave(struct caller *caller)
{
    struct tally *tally = caller->book->tally;
    const double waited_ns = cpu_account_wait_ns(&caller->account);
    if (caller->issuer.buffer.data)
        issuer_stop(&caller->issuer);
    HOLD(&caller->book->lock);
    tally->threads++;
    tally->cpu_wait_ns += waited_ns;
    tally->behind_in_storage_ns = tally->in_storage_ns;
}

void caller_free(struct caller *caller)
{
    if (caller->has_thread)
        pthread_join(caller->thread, NULL);
    caller->has_thread = false;
    buffer_destroy(&caller->issuer.buffer);
    caller->issuer.buffer = (struct buffer){0};
}

static bool is_in_window(const struct call_book *book, uint64_t time_ns)
{
    return time_ns >= book->start_ns && time_ns < book->end_ns;
}

int caller_try(struct caller *caller, struct io_request request)
{
    struct call_book *book = caller->book;
    const struct point_setup *setup = book->setup;
    struct op_timing *timing = &caller->timing;
    request.set = caller->job.set;
    request.path = caller->path;
    request.fd = &caller->fd;
    request.buffer = caller->issuer.buffer.data;
    request.call = &caller->issuer.call;
    request.times = &timing->parts;
    request.plainly = !capabilities_give_own_ring(caller->job.set->capabilities, request.action);
    *timing = (struct op_timing){setup->clock->now_ns(), .parts.now_ns = setup->clock->now_ns};
    caller->since_ns = timing->issued_ns;
    const int cause = setup->backend->perform(caller->issuer.context, &request);
    timing->completed_ns = setup->clock->now_ns();
    caller->since_ns = 0;

    pthread_mutex_lock(&book->lock);
    const uint64_t start_ns = book->start_ns;
    if (is_in_window(book, timing->completed_ns)) {
        book->tally->in_storage_ns += op_latency_ns(timing);
        book->tally->behind_waiting_ns += timing->parts.aside_ns;
    }
    pthread_mutex_unlock(&book->lock);
    cpu_account_follow(&caller->account, timing->completed_ns, start_ns);
    return cause;
}

bool caller_perform(struct caller *caller, struct io_request request)
{
    const int cause = caller_try(caller, request);
    return !cause || caller_fail(caller, io_error_text(cause));
}

void caller_count(struct caller *caller, enum op_kind kind, uint64_t size_bytes)
{
    struct call_book *book = caller->book;
    const struct io_times *parts = &caller->timing.parts;
    const uint64_t latency_ns = op_latency_ns(&caller->timing);
    HOLD(&book->lock);
    if (caller->timing.completed_ns < book->end_ns)
        second_tally_merge(&book->second, &(struct second_tally){1, size_bytes, latency_ns,
                                                                 .sum_ns = (double)latency_ns});
    if (!is_in_window(book, caller->timing.completed_ns))
        return;
    struct op_tally *ops = &book->tally->components[0].kinds[kind];
    ops->completed++;
    ops->bytes += size_bytes;
    histogram_record(&ops->latency, latency_ns);
    book->tally->files_opened += parts->opened;
    if (parts->opened)
        histogram_record(&book->tally->opens, parts->open_ns);
    if (size_bytes)
        histogram_record(&book->tally->transfers, latency_ns - parts->open_ns - parts->close_ns);
}

bool caller_fail(struct caller *caller, const char *what)
{
    struct tally *tally = caller->book->tally;
    HOLD(&caller->book->lock);
    if (tally->errors++ == 0)
        snprintf(tally->first_error, sizeof tally->first_error, "%s of %.500s/%s: %.400s",
                 io_call_names[atomic_load(&caller->issuer.call)], caller->job.set->path,
                 caller->path, what);
    return false;
}

bool caller_verify(struct caller *caller, struct payload_place place, uint32_t size_bytes)
{
    uint64_t offset_bytes = 0;
    if (payload_verify(place, caller->issuer.buffer.data, size_bytes, &offset_bytes))
        return true;
    atomic_store(&caller->issuer.call, IO_READ);
    return caller_fail(caller,
                       label_of("wrong data in the block at offset %" PRIu64, offset_bytes).text);
}

void caller_find_oldest(const struct caller *caller, const char *noun, struct oldest_op *oldest)
{
    const uint64_t since_ns = caller->since_ns;
    const enum io_call call = atomic_load(&caller->issuer.call);
    if (since_ns && oldest_op_replace(oldest, since_ns, call))
        snprintf(oldest->description, sizeof oldest->description, "%s of %s in %.700s/%s",
                 io_call_names[call], noun, caller->job.set->path,
                 layout_job_folder(caller->job.job).text);
}
