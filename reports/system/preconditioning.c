#include "reports/system/preconditioning.h"

DEFINE_FIELDS(preconditioning,
              FIELDS(preconditioning, started_utc, finished_utc, filled_bytes, written_bytes,
                     drive_writes, fill_bytes_per_s),
              FIELDS(preconditioning, rounds, round_seconds, bytes_per_s),
              FIELDS(preconditioning, reached, range_percent, slope_percent, undone_by),
              FIELD(preconditioning, drive_share));

#define WHOLE_DRIVE_SHARE 0.9

bool preconditioning_holds(const struct preconditioning *done)
{
    return done->finished_utc && done->reached && !done->undone_by;
}

bool preconditioning_is_partial(const struct preconditioning *done)
{
    return done->drive_share < WHOLE_DRIVE_SHARE;
}

char *preconditioning_text(const struct preconditioning *done)
{
    if (!done->started_utc)
        return xstrdup("No: aiload has no record of it on this file system.");
    const struct label written =
        label_of("%s (%s drive writes)", format_size((double)done->written_bytes).text,
                 format_number(done->drive_writes, 1).text);
    if (!done->finished_utc)
        return xasprintf("No: it began on %.10s, and has not finished. It has written %s.",
                         done->started_utc, written.text);
    if (done->undone_by)
        return xasprintf(
            "Perhaps no longer: %s were written by %.10s, but %s may have undone that.",
            written.text, done->finished_utc, done->undone_by);
    if (!done->reached)
        return xasprintf(
            "Partly: %s were written by %.10s, but the write speed had not settled after %" PRIu64
            " rounds.",
            written.text, done->finished_utc, done->rounds);
    const struct label part = label_of(" The file system takes up only %s of its drives.",
                                       format_percent(done->drive_share).text);
    return xasprintf("Yes: %s were written by %.10s, and the write speed was then steady at %s, in "
                     "rounds of %s.%s",
                     written.text, done->finished_utc, format_throughput(done->bytes_per_s).text,
                     format_duration(done->round_seconds).text,
                     preconditioning_is_partial(done) ? part.text : "");
}
