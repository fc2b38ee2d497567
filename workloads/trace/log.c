#include "workloads/trace/log.h"

/* Shorter logs can be the same by chance. */
#define MIN_LINES_OF_COPY 20

static bool check_fio_log(const struct log *log, const struct trace *trace, struct error *error)
{
    if (iolog_has_torn_length(&log->iolog))
        return refuse(error, "torn-trace",
                      "%s has one transfer of %" PRIu64 " bytes, and no other of over %" PRIu64
                      ", so that line is probably two lines written over each other. Remove it, "
                      "or " ONE_LOG_FOR_EACH_JOB,
                      log->name, log->iolog.longest_bytes, log->iolog.second_longest_bytes);
    /* A few lines may be a user's remarks. */
    if (log->strange_lines > 10 + log->line_count / 50)
        return refuse(error, "bad-trace",
                      "%" PRIu64 " of the %" PRIu64 " lines of %s are not as fio writes them, so "
                      "its rates would be too low. If jobs shared the log, " ONE_LOG_FOR_EACH_JOB,
                      log->strange_lines, log->line_count, log->name);
    if (!trace->given_depth && !iolog_is_one_at_a_time(&log->iolog))
        return refuse(
            error, "unknown-queue-depth",
            "fio does not log its queue depth, and the times in %s do not rule out several "
            "requests in flight. With too few streams the workload would blame the storage. "
            "Give the job's depth with --iodepth, which is 1 for an engine such as psync",
            log->name);
    return true;
}

/* Two tasks never make all their calls in the same microseconds. */
static bool is_copy(const struct log *log, const struct log *other)
{
    if (log->timing != FINELY_TIMED || log->iolog.version == 2)
        return false;
    return log->line_count >= MIN_LINES_OF_COPY && log->hash == other->hash;
}

static bool check_pair(const struct log *log, const struct log *other, struct error *error)
{
    if (is_copy(log, other))
        return refuse(error, "given-twice",
                      "%s and %s are the same log, which would double its rates; give only one",
                      log->name, other->name);
    if (log->clock && other->clock && !text_equal(log->clock, other->clock))
        return refuse(error, "bad-trace",
                      "%s has %s and %s has %s, so their calls cannot be put in order; give only "
                      "logs that were made in the same way",
                      log->name, log->clock, other->name, other->clock);
    return true;
}

bool log_check_all(const struct log *logs, size_t count, const struct trace *trace,
                   struct error *error)
{
    const struct log *end = logs + count;
    for (const struct log *log = logs; log < end; log++) {
        if (log->iolog.version && !check_fio_log(log, trace, error))
            return false;
        for (const struct log *other = log + 1; other < end; other++)
            if (!check_pair(log, other, error))
                return false;
    }
    return true;
}
