#include "workloads/fit/refusals.h"

#include "config/base/units.h"

/* A program may send a few requests only to learn whether io_uring works. */
#define MAX_RING_PROBES 8
/* Small mappings, such as an index or SQLite's shared memory, are read once and stay in memory. */
#define MAX_MAPPED_SHARE 0.05
#define MAX_SLIGHT_MAPPED_BYTES MIB
/* A program may flush its mappings as it starts and ends. */
#define MAX_SLIGHT_MAPPED_SYNCS 8
#define MAX_RUN_GAP_SHARE 0.05

#define RING_REMEDY                                                                                \
    "strace cannot see their files or sizes, so the workload would lack that I/O. Record the "     \
    "program with io_uring turned off; for fio, use --ioengine=libaio or fit its --write_iolog"
#define MAPPING_REMEDY                                                                             \
    "strace cannot see what is read or written through a mapping, so the workload would lack "     \
    "that I/O. Record the program with mmap turned off, or choose a --root without the mapped "    \
    "files"

static bool maps_much(const struct trace *trace)
{
    if (trace->moved_bytes == 0)
        return trace->mapped_bytes > 0;
    return trace->mapped_bytes >
           fmax(MAX_SLIGHT_MAPPED_BYTES, MAX_MAPPED_SHARE * trace->moved_bytes);
}

bool refusals_check_trace(const struct trace *trace, struct error *error)
{
    if (trace->polls_ring)
        return refuse(error, "unseen-io",
                      "a kernel thread polls the program's io_uring for requests. " RING_REMEDY);
    if (trace->ring_submissions > MAX_RING_PROBES)
        return refuse(error, "unseen-io",
                      "the program sent %" PRIu64 " requests through io_uring. " RING_REMEDY,
                      trace->ring_submissions);
    if (trace->hidden_submissions)
        return refuse(error, "incomplete-trace",
                      "the log leaves out %" PRIu64
                      " requests of io_submit, so the workload would lack that I/O. Use aiload "
                      "record, or give strace -e 'abbrev=!io_submit'",
                      trace->hidden_submissions);
    if (maps_much(trace))
        return refuse(
            error, "unseen-io",
            "the program mapped %s of files with mmap, and moved %s with calls. " MAPPING_REMEDY,
            format_size(trace->mapped_bytes).text, format_size(trace->moved_bytes).text);
    if (trace->mapped_syncs > MAX_SLIGHT_MAPPED_SYNCS)
        return refuse(error, "unseen-io",
                      "the program writes files through mmap, and called msync %" PRIu64
                      " times. " MAPPING_REMEDY,
                      trace->mapped_syncs);
    return true;
}

static bool check_run_gaps(const struct span *span, struct error *error)
{
    double idle_s = 0;
    EACH(gap, span->trace->run_gaps) {
        const double from_s = gap->from_s * span->scale;
        const double to_s = gap->to_s * span->scale;
        idle_s += fmax(0, fmin(to_s, span->to_s) - fmax(from_s, span->from_s));
        if (idle_s > MAX_RUN_GAP_SHARE * span_seconds(span))
            return refuse(error, "several-runs",
                          "the trace holds more than one run: one ends at %.2f s and the next "
                          "starts at %.2f s. The time between them would lower the rates, so "
                          "choose one run with --from and --to",
                          from_s, to_s);
    }
    return true;
}

bool refusals_check_span(const struct span *span, const struct groups *groups, struct error *error)
{
    if (groups->has_unknown_depth)
        return refuse(
            error, "unknown-queue-depth",
            "the program uses Linux AIO, and the log lacks the io_setup or io_getevents calls that "
            "show its queue depth. With too few streams the workload would blame the storage. "
            "Record the program from its start, or give the depth with --iodepth");
    /* A recording cannot be repeated at no cost, so it is fitted with a note. */
    if (span->trace->given_depth && !span->trace->queues && !span->trace->is_live)
        return refuse(error, "no-effect",
                      "--iodepth applies to fio's logs and to Linux AIO, and this trace has "
                      "neither; leave it out");
    return check_run_gaps(span, error);
}
