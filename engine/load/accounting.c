#include "engine/load/accounting.h"

#include "engine/host/resources.h"
#include "engine/io/clock.h"

static void hold_seconds(struct accounting *accounting, uint64_t count)
{
    const size_t size = accounting->tally->component_count * sizeof *accounting->seconds;
    accounting->seconds = xreallocarray(accounting->seconds, count, size);
    memset((char *)accounting->seconds + accounting->seconds_held * size, 0,
           (count - accounting->seconds_held) * size);
    accounting->seconds_held = count;
}

void accounting_open(struct accounting *accounting, const struct window *window)
{
    const uint64_t start_ns = window->start_ns == NEVER ? window->warmup_ns : window->start_ns;
    hold_seconds(accounting, window_second_of(window, start_ns + window->runtime_ns) + 1);
}

/* Each component's sums for it. Halts can lengthen the window. */
static struct second_tally *second_at(struct accounting *accounting, uint64_t second)
{
    if (second >= accounting->seconds_held)
        hold_seconds(accounting, 2 * second + 1);
    return &accounting->seconds[second * accounting->tally->component_count];
}

static void count_second(struct accounting *accounting, const struct window *window,
                         const struct stream *stream, uint64_t size_bytes,
                         const struct op_timing *timing)
{
    if (timing->completed_ns >= window->end_ns)
        return;
    /* An op credited after its second was taken goes into the next, so that none is lost. */
    const uint64_t second =
        MAX(window_second_of(window, timing->completed_ns), accounting->seconds_taken);
    const uint64_t latency_ns = op_latency_ns(timing);
    second_tally_merge(
        &second_at(accounting, second)[stream->id.component],
        &(struct second_tally){1, size_bytes, latency_ns, .sum_ns = (double)latency_ns});
}

void accounting_credit(struct accounting *accounting, const struct window *window,
                       struct stream *stream, const struct op_timing *timing, const char *failure)
{
    struct tally *tally = accounting->tally;
    if (timing->failed && tally->errors++ == 0)
        text_copy(tally->first_error, sizeof tally->first_error, failure);
    if (!timing->failed && !timing->is_counted)
        count_second(accounting, window, stream, stream->op.size_bytes, timing);
    stream_complete(stream, window, timing, tally);
}

void accounting_credit_part(struct accounting *accounting, const struct window *window,
                            struct stream *stream, uint64_t size_bytes,
                            const struct op_timing *timing)
{
    count_second(accounting, window, stream, size_bytes, timing);
    stream_count_part(stream, window, size_bytes, timing, accounting->tally);
}

void accounting_take_second(struct accounting *accounting, uint64_t second,
                            struct second_tally *components)
{
    for (uint32_t c = 0; c < accounting->tally->component_count; c++)
        second_tally_merge(&components[c], &second_at(accounting, second)[c]);
    accounting->seconds_taken = second + 1;
}

void accounting_free(struct accounting *accounting)
{
    free(accounting->tally);
    free(accounting->seconds);
}

void cpu_account_follow(struct cpu_account *account, uint64_t now_ns, uint64_t start_ns)
{
    if (!account->is_open && now_ns >= start_ns)
        *account =
            (struct cpu_account){true, resources_thread_cpu_wait_ns(), clock_thread_cpu_ns()};
}

double cpu_account_wait_ns(const struct cpu_account *account)
{
    return account->is_open ? resources_thread_cpu_wait_ns() - account->waited_ns : 0;
}

double cpu_account_used_ns(const struct cpu_account *account)
{
    return account->is_open ? clock_thread_cpu_ns() - account->used_ns : 0;
}
