#include "reports/kinds/model_load/remedy.h"

#include "config/base/words.h"
#include "reports/kinds/model_load/answer.h"
#include "reports/measure/blame.h"
#include "reports/sections/brief.h"

/* More read-ahead seldom gains anything. */
#define AMPLE_READ_AHEAD_BYTES (8 * MIB)
/* Of the readers' time, that they waited for a CPU which other programs had. */
#define HELD_UP_SHARE 0.25
#define SLIGHT_GAIN 1.1

enum pace {
    PACE_MEMORY,
    PACE_IO_LIMIT,
    PACE_CPUS,
    PACE_DRIVES,
    PACE_STORAGE,
    PACE_COPYING,
    PACE_FAULTS,
    PACE_READERS
};

/* The fewest servers show best what one of them could gain. */
static const struct point *first_with_loads(const struct record *record)
{
    EACH(point, record->points)
        if (point->parts.model_load.count && !point_met_errors(point))
            return point;
    return NULL;
}

/* Of the first mount. NAN if it is not known. */
static double read_ahead_bytes(const struct record *record)
{
    const struct mount *mount = record->host.mounts.items;
    if (!mount)
        return NAN;
    if (!isnan(mount->read_ahead_bytes))
        return mount->read_ahead_bytes;
    const struct device *device = mount->devices.items;
    while (device && isnan(device->read_ahead_bytes))
        device = device->members.items;
    return device ? device->read_ahead_bytes : NAN;
}

static bool maps(const struct record *record)
{
    return text_equal(record->workload.parts.model_load.method, "mmap");
}

static uint64_t readers_of(const struct record *record)
{
    const struct stored_model_load *model = &record->workload.parts.model_load;
    return record_is_of_bucket(record) ? model->bucket_readers : model->readers;
}

static double host_cpu_share(const struct point *point)
{
    return fmax(point->generator.cpu_share, point->generator.host_cpu_share);
}

/* The kernel's counters cover the evictions too, in which the storage rests. */
static double queue_depth(const struct point *point)
{
    return drives_deepest_queue(point->devices) / point->parts.model_load.reading_share;
}

static double io_limit_share(const struct point *point)
{
    return fmin(1, fmax(0, point->io_limit_share) / point->parts.model_load.reading_share);
}

/* More servers are more readers, so a ladder shows what those would gain. */
static bool more_servers_gained_nothing(const struct record *record, const struct point *point)
{
    double best_bytes_per_s = NAN;
    EACH(other, record->points)
        if (other->load >= 2 * point->load && !point_met_errors(other))
            best_bytes_per_s = fmax(best_bytes_per_s, other->read_bytes_per_s);
    return best_bytes_per_s < SLIGHT_GAIN * point->read_bytes_per_s;
}

static enum pace pace_of(const struct record *record, const struct point *point)
{
    if (model_load_came_from_memory(record, point))
        return PACE_MEMORY;
    if (io_limit_share(point) >= NEAR_IO_LIMIT_SHARE)
        return PACE_IO_LIMIT;
    if (point->generator.cpu_share >= CPU_BOUND_SHARE ||
        (host_cpu_share(point) >= CPU_BOUND_SHARE &&
         point->generator.cpu_wait_share >= HELD_UP_SHARE))
        return PACE_CPUS;
    if (more_servers_gained_nothing(record, point))
        return PACE_STORAGE;
    if (point->parts.model_load.cpu_share >= CPU_BOUND_SHARE)
        return PACE_COPYING;
    if (queue_depth(point) >= DEEP_QUEUE)
        return PACE_DRIVES;
    return maps(record) ? PACE_FAULTS : PACE_READERS;
}

static struct label queue_text(const struct point *point)
{
    const double depth = queue_depth(point);
    return isnan(depth) ? label_of("aiload could not see how busy the drives were")
                        : label_of("the busiest drive's mean queue depth was %.1f", depth);
}

static char *explain_faults(const struct record *record, const struct point *point)
{
    const double ahead_bytes = read_ahead_bytes(record);
    return xasprintf("Parallel reads%s may load faster. The loader waited for one page fault after "
                     "another: the read-ahead is %s, and %s.",
                     ahead_bytes >= AMPLE_READ_AHEAD_BYTES ? "" : " or a larger read-ahead",
                     isnan(ahead_bytes) ? "not known" : format_size(ahead_bytes).text,
                     queue_text(point).text);
}

static char *explain(const struct record *record, const struct point *point)
{
    switch (pace_of(record, point)) {
    case PACE_MEMORY:
        return xstrdup("Not known. Memory served the reads, so this says nothing of any drive.");
    case PACE_IO_LIMIT:
        return xasprintf("A higher I/O limit for aiload's cgroup. The loads used %s of it, and no "
                         "other way of loading can pass it.",
                         format_percent(io_limit_share(point)).text);
    case PACE_CPUS:
        return xasprintf("A larger host may load faster, since this one's CPUs were %s busy.",
                         format_percent(host_cpu_share(point)).text);
    case PACE_STORAGE:
        return xstrdup("Only faster storage or a larger host would gain much, since more servers "
                       "at once read no more in all.");
    case PACE_COPYING:
        return xasprintf("More threads may load faster, but faster storage would gain little. The "
                         "loader was on a CPU for %s of the time.",
                         format_percent(point->parts.model_load.cpu_share).text);
    case PACE_DRIVES:
        return xasprintf(
            "Only more or faster drives would gain much, since the loader kept them busy: %s.",
            queue_text(point).text);
    case PACE_FAULTS:
        return explain_faults(record, point);
    default:
        return xasprintf("More readers may load faster. The %" PRIu64
                         " reader%s waited for the storage, and %s.",
                         readers_of(record), plural(readers_of(record)), queue_text(point).text);
    }
}

/* A sweep can set the read-ahead only of a block device. */
static bool may_gain_from_read_ahead(const struct record *record, const struct point *point)
{
    return pace_of(record, point) == PACE_FAULTS &&
           read_ahead_bytes(record) < AMPLE_READ_AHEAD_BYTES &&
           record->host.mounts.items->devices.count;
}

void remedy_add_findings(xmlNode *section, const struct record *record)
{
    const struct point *point = first_with_loads(record);
    AUTO_FREE char *text = point ? explain(record, point) : NULL;
    if (text)
        document_field(section, "What would help", "%s", text);
}

void remedy_advise(struct strings *advice, const struct record *record)
{
    const struct point *point = first_with_loads(record);
    if (!point)
        return;
    const enum pace pace = pace_of(record, point);
    const double ahead_bytes = read_ahead_bytes(record);
    if (maps(record) && pace != PACE_MEMORY && pace != PACE_IO_LIMIT)
        strings_add(advice, "To see what parallel reads would gain, run the same command with "
                            "--workload LOAD_STREAM.");
    if (may_gain_from_read_ahead(record, point))
        strings_addf(
            advice,
            "To see what more read-ahead would gain, run this as root, with your folder as DIR and "
            "the same --model and --max-space: aiload sweep --workload "
            "LOAD_MMAP --dir here=DIR --queue read_ahead_kb=%.0f --queue read_ahead_kb=16384 "
            "--until 10 --time-limit 5m --execute",
            ahead_bytes / KIB);
    if (!maps(record) && (pace == PACE_READERS || pace == PACE_COPYING))
        strings_addf(advice, "To see what more readers would gain, add --readers %" PRIu64 ".",
                     MIN(4 * readers_of(record), (uint64_t)MAX_READERS));
    if (record->kind == KIND_RUN && record->points.count == 1 && point->load == 1)
        strings_add(
            advice,
            "To see how several servers that load at once slow each other, add --load \"1 2 4\".");
}

static const char *const pace_names[] = {
    [PACE_MEMORY] = "Not the storage, since memory served the reads.",
    [PACE_IO_LIMIT] = "A cgroup's I/O limit.",
    [PACE_CPUS] = "The test host's CPUs.",
    [PACE_DRIVES] = "The drives, which the loader kept busy.",
    [PACE_STORAGE] = "The storage.",
    [PACE_COPYING] = "The loader's own work on a CPU.",
    [PACE_FAULTS] = "The loader, which waits for one page fault after another.",
    [PACE_READERS] = "The loader's few readers, which wait for each request."};

void remedy_say_limit(struct brief *brief, const struct record *record,
                      const struct brief_context *context)
{
    const struct point *point = first_with_loads(record);
    if (!point)
        return;
    const enum pace pace = pace_of(record, point);
    const double share = point->parts.model_load.bytes_per_s / context->raw_read_bytes_per_s;
    const bool is_at_raw_limit =
        share >= NEAR_RAW_LIMIT_SHARE && pace != PACE_MEMORY && pace != PACE_IO_LIMIT;
    const char *cause = is_at_raw_limit ? "The raw throughput." : pace_names[pace];
    if (!is_at_raw_limit && pace == PACE_CPUS) {
        brief_doubt_busy_host(brief);
        /* That other programs filled the CPUs does not show that they set the pace. */
        cause = point->generator.cpu_share >= CPU_BOUND_SHARE ? cause : "Not known.";
    }
    brief_append(&brief->limited_by, "%s", cause);
    if (!isnan(share))
        brief_append(&brief->limited_by, "Loading reached %.0f%% of the raw read limit.",
                     100 * share);
}

/* The fastest load counts, so that one slow load is no evidence. */
void remedy_suggest(struct suggestions *suggestions, const struct record *record,
                    const struct brief_context *context)
{
    const struct point *point = first_with_loads(record);
    const double ahead_bytes = read_ahead_bytes(record);
    if (!point || !may_gain_from_read_ahead(record, point))
        return;
    const struct model_load_figures *loads = &point->parts.model_load;
    const double best_bytes_per_s = (double)loads->bytes / loads->min_seconds;
    if (!(best_bytes_per_s < FAR_FROM_RAW_LIMIT_SHARE * context->raw_read_bytes_per_s))
        return;
    struct suggestion *suggestion = APPEND(*suggestions);
    *suggestion = (struct suggestion){
        .code = xstrdup("low-read-ahead"),
        .change = xstrdup("Models may load faster with more read-ahead."),
        .evidence = xasprintf(
            "The read-ahead is %s. The fastest load reached %s, where the raw "
            "limit is %s, and %s.",
            format_size(ahead_bytes).text, format_throughput(best_bytes_per_s).text,
            format_throughput(context->raw_read_bytes_per_s).text, queue_text(point).text),
        .test = xstrdup("As root, this tries 16 MiB, and then puts the setting back:")};
    AUTO(strings) variants = {0};
    AUTO_FREE char *folder = suggestion_own_folder(record);
    WORDS_ADD(&variants, "--dir", folder, "--queue",
              label_of("read_ahead_kb=%.0f", ahead_bytes / KIB).text, "--queue",
              "read_ahead_kb=16384");
    suggestion_add_sweep(suggestion, or_unknown(record->workload.name), context, &variants);
}
