#include "reports/measure/drives.h"

/* Healthy members of a stripe stay within tens of percent of each other. */
#define LAG_RATIO 2
/* With fewer, the counters' whole milliseconds and the luck of the stripe say more than the drive.
 */
#define MIN_OPS 500
#define MIN_LAG_MS 0.05

DEFINE_FIELDS(drive, FIELDS(drive, name, array, bytes_per_s, read_bytes_per_s, write_bytes_per_s),
              FIELDS(drive, iops, busy_share, latency_ms, reason, lags),
              FIELDS(drive, read_iops, write_iops), FIELD(drive, client, .optional = true));

DEFINE_LIST_FIELDS(drives, drive);

/* NAN where the counter went back, as when a path is added anew. */
static double growth(uint64_t before, uint64_t after)
{
    return after < before ? NAN : (double)(after - before);
}

static struct drive figures_of(const struct drive_sample *before, const struct drive_sample *after,
                               double seconds)
{
    const char *reason = text_or(after->reason, before->reason);
    seconds = reason ? NAN : seconds;
    const double reads = growth(before->reads, after->reads);
    const double writes = growth(before->writes, after->writes);
    const double ops = reason ? NAN : reads + writes;
    /* The kernel's times are 32 bits wide, and wrap. */
    const double busy_share = (uint32_t)(after->busy_ms - before->busy_ms) / 1000.0 / seconds;
    const double op_ms = (uint32_t)(after->op_ms - before->op_ms);
    struct drive drive = {
        .name = text_clone(after->name),
        .array = text_clone(after->array),
        .reason = isnan(ops) ? xstrdup(text_or(reason, "its counters started again")) : NULL,
        .read_bytes_per_s = growth(before->read_bytes, after->read_bytes) / seconds,
        .write_bytes_per_s = growth(before->write_bytes, after->write_bytes) / seconds,
        .iops = ops / seconds,
        .read_iops = reads / seconds,
        .write_iops = writes / seconds,
        .busy_share = isnan(ops) ? NAN : fmin(1, busy_share),
        .latency_ms = ops > 0 ? op_ms / ops : NAN};
    drive.bytes_per_s = drive.read_bytes_per_s + drive.write_bytes_per_s;
    return drive;
}

struct label drive_label(const struct drive *drive)
{
    const char *name = text_or(drive->name, "?");
    return drive->client ? label_of("%s:%s", drive->client, name) : label_of("%s", name);
}

bool drives_are_peers(const struct drive *a, const struct drive *b)
{
    return a != b && text_equal(a->array, b->array) &&
           text_equal(text_or(a->client, ""), text_or(b->client, ""));
}

/* A stripe gives each member the same work, so a slow one shows in its time for each op. */
static bool lags(struct drives drives, const struct drive *drive, double seconds)
{
    const double usual_ms = DRIVE_USUAL(drives, drive, latency_ms);
    return DRIVE_USUAL(drives, drive, iops) * seconds >= MIN_OPS &&
           (drive->latency_ms > fmax(LAG_RATIO * usual_ms, usual_ms + MIN_LAG_MS) ||
            LAG_RATIO * drive->bytes_per_s < DRIVE_USUAL(drives, drive, bytes_per_s));
}

double drive_queue_depth(const struct drive *drive)
{
    if (drive->iops == 0)
        return 0;
    return drive->iops * drive->latency_ms / 1000;
}

double drives_deepest_queue(struct drives drives)
{
    double deepest = NAN;
    EACH(drive, drives)
        deepest = fmax(deepest, drive_queue_depth(drive));
    return deepest;
}

struct drives drives_between(struct drive_samples before, struct drive_samples after,
                             double seconds)
{
    struct drives drives = {0};
    for (size_t i = 0; i < MIN(before.count, after.count); i++)
        *APPEND(drives) = figures_of(&before.items[i], &after.items[i], seconds);
    EACH(drive, drives)
        drive->lags = lags(drives, drive, seconds);
    return drives;
}
