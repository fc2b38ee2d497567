#include "reports/record/warnings.h"

#include "reports/measure/blame.h"
#include "reports/system/contradictions.h"

/* The part of the bytes written that has this sync policy. */
static double written_share(const struct record *record, const char *sync)
{
    double all = 0;
    double chosen = 0;
    EACH(component, record->workload.components) {
        EACH(op, component->ops) {
            const double bytes =
                component->instances * component->ops_per_s * op->percent * op->size_bytes;
            all += op->sync ? bytes : 0;
            chosen += text_equal(op->sync, sync) ? bytes : 0;
        }
    }
    return chosen / all;
}

/* On these, no cache stands between the load and the medium. */
static bool all_mounts_are_memory_or_dax(const struct record *record)
{
    EACH(mount, record->host.mounts)
        if (!mount->dax && !mount_is_in_memory(mount))
            return false;
    return record->host.mounts.count > 0;
}

bool warnings_direct_is_unconfirmed(const struct record *record)
{
    if (!text_equal(record->io, "direct") || all_mounts_are_memory_or_dax(record))
        return false;
    EACH(point, record->measured)
        if ((point->read_bytes && point->cache_share_reason) || point_mostly_cached(point))
            return true;
    return false;
}

void warn_at(struct warning_list *warnings, const struct record *record,
             const struct strings *names, const char *code, const char *sentence)
{
    const bool has_loads = record_has_score(record);
    AUTO_FREE char *list = strings_join(names, ", ");
    AUTO_FREE char *places = record_places(record, list);
    if (names->count > 1 && names->count == record->measured.count)
        add_warning(warnings, code, "%s %s, %s", has_loads ? "At all" : "In all",
                    has_loads ? "loads" : record_kinds[record->kind].list, sentence);
    else if (names->count)
        add_warning(warnings, code, "%s %s, %s", has_loads ? "At" : "In", places, sentence);
}

void warn_where(struct warning_list *warnings, const struct record *record,
                bool (*condition)(const struct point *), const char *code, const char *sentence)
{
    AUTO(strings) names = {0};
    EACH(point, record->measured)
        if (condition(point))
            strings_add(&names, point_name(point).text);
    warn_at(warnings, record, &names, code, sentence);
}

static void warn_of_mount(struct warning_list *warnings, const struct mount *mount,
                          const char *owner)
{
    AUTO_FREE char *path = xasprintf("%s%s", text_or(mount->path, "A folder"), owner);
    AUTO_FREE struct devices drives = {0};
    devices_list_drives(mount->devices, &drives);
    bool cached_loop = false;
    EACH(drive, drives)
        cached_loop |= drive->kind == DEVICE_LOOP && !drive->direct_io;
    if (mount_is_in_memory(mount))
        add_warning(
            warnings, "memory-file-system",
            "%s is on a memory-backed file system, so the figures measure memory, not storage.",
            path);
    AUTO_FREE char *limits = mount_io_limits(mount);
    if (limits)
        add_warning(warnings, "io-limit",
                    "A cgroup limits aiload's I/O on %s to %s, so the figures may measure that "
                    "limit and not the storage.",
                    path, limits);
    if (mount->bucket.proxy)
        add_warning(
            warnings, "proxy",
            "Requests to %s went through the proxy %s, so the figures may measure the proxy "
            "or its cache, and not the server.",
            path, mount->bucket.proxy);
    if (cached_loop)
        add_warning(warnings, "cached-loop-device",
                    "%s is on a loop device without direct I/O, so its backing file is cached in "
                    "memory and the cache share misses that.",
                    path);
}

/* Without a cache share, a buffered set that fits in memory is the next best sign. */
static bool fits_in_memory(const struct point *point)
{
    return isnan(point->cache_share) && point->read_bytes && point->dataset_to_memory < 2;
}

static bool wrote_to_cache(const struct point *point)
{
    return point->write_cache_share > CACHE_SHARE_LIMIT;
}

/* A point without `paused_seconds` is from a version that never traced them. */
static bool wrote_unwatched(const struct point *point)
{
    return point->write_bytes && isnan(point->write_cache_share) && !isnan(point->paused_seconds);
}

static void warn_of_caches(struct warning_list *warnings, const struct record *record)
{
    warn_where(
        warnings, record, point_mostly_cached, "cached-reads",
        "more than half of the bytes read came from the page cache and never reached the storage, "
        "so the figures largely measure memory.");
    if (warnings_direct_is_unconfirmed(record))
        add_warning(warnings, "direct-io-unconfirmed",
                    "The file system accepted direct I/O, but nothing shows that it "
                    "honoured it, so a cache may have served the reads. OpenZFS before "
                    "2.3 ignores the request, and FUSE leaves it to the daemon.");
    if (!text_equal(record->io, "buffered") || all_mounts_are_memory_or_dax(record))
        return;
    warn_where(warnings, record, fits_in_memory, "data-set-fits-memory",
               "most of the data set fits in memory and the cache share is unknown, so the figures "
               "may measure memory rather than storage.");
    if (written_share(record, "each") < 1)
        warn_where(warnings, record, wrote_to_cache, "cached-writes",
                   "more than half of the bytes written stayed in the page cache and did not reach "
                   "the drives, so the write figures largely measure memory.");
    if (written_share(record, "never") > CACHE_SHARE_LIMIT)
        warn_where(warnings, record, wrote_unwatched, "unsynced-writes",
                   "most writes were not synced and no drive could be watched, so they may have "
                   "stayed in the page cache.");
}

static bool started_late(const struct point *point)
{
    return point->generator.idle_lateness_ms > LATE_GENERATOR_MS &&
           point_paused_seconds(point) == 0;
}

static bool lacked_huge_pages(const struct point *point)
{
    return point->generator.huge_page_share < 1;
}

static bool lacked_threads(const struct point *point)
{
    return point->generator.out_of_threads;
}

static bool lacked_rings(const struct point *point)
{
    return point->generator.ringless_transfers > 0;
}

/* A completion lies unseen for half a turn on average, so half of the bound is the likely figure.
 */
static bool ring_was_held_up(const struct point *point)
{
    return point->generator.shared_ring.added_ms * NS_PER_MS / 2 >
           sharing_allowance_ns(point->transfer_ms.mean * NS_PER_MS);
}

static bool monitor_failed(const struct point *point)
{
    return point->monitor_error != NULL;
}

static void warn_of_generator(struct warning_list *warnings, const struct record *record)
{
    warn_where(warnings, record, started_late, "generator-late",
               "aiload started ops more than 1 ms late on average, because the test host's CPUs "
               "were busy, "
               "which can also lengthen the latencies.");
    if (!record_has_score(record))
        warn_where(warnings, record, point_used_up_cpus, "generator-cpu-bound",
                   "aiload used nearly all of the test host's CPUs, or one of its threads used a "
                   "whole CPU, so the storage may do more.");
    if (record->kind == KIND_BASELINE)
        warn_where(warnings, record, lacked_huge_pages, "huge-pages-refused",
                   "the kernel refused huge pages for some or all of the I/O buffers, so the "
                   "storage may do more.");
    warn_where(warnings, record, lacked_threads, "out-of-threads",
               "ops waited because aiload could start no more threads.");
    warn_where(warnings, record, lacked_rings, "too-few-rings",
               "the kernel granted too few io_uring rings or workers, so some transfers were made "
               "as plain system calls.");
    warn_where(warnings, record, ring_was_held_up, "shared-ring-delay",
               "the thread that drives io_uring was held up, which may have added over 10% to the "
               "latency of its transfers.");
    warn_where(warnings, record, monitor_failed, "monitor-failed",
               "the tester's monitoring script failed.");
}

static void warn_of_kinds(struct warning_list *warnings, const struct record *record)
{
    bool evicts = record_drops_cache(record);
    EACH_KIND(kind, record->workload.has)
        evicts |= kind->evicts;
    EACH(mount, record->host.mounts)
        if (evicts && (mount_is_in_memory(mount) || text_equal(mount->type, "zfs")))
            add_warning(warnings, "eviction-ineffective",
                        "Evicting a file's pages has no effect on %s, so what was read from %s "
                        "may have come from memory.",
                        or_unknown(mount->type), or_unknown(mount->path));
    EACH_KIND(kind, record->workload.has)
        if (kind->warn)
            kind->warn(warnings, record);
}

static void warn_of_absent_ops(struct warning_list *warnings, const struct point *point,
                               const char *where)
{
    AUTO(strings) idle = {0};
    EACH(component, point->components)
        if (component->all.count == 0)
            strings_add(&idle, component->all.name);
    const bool a_component_was = idle.count > 0;
    EACH(op, point->ops)
        if (op->count == 0 && !a_component_was)
            strings_add(&idle, op->name);
    AUTO_FREE char *list = strings_join(&idle, ", ");
    if (idle.count && point->valid)
        add_warning(warnings, "absent-ops",
                    "%s, no op of %s completed, so the figures leave that part of the workload "
                    "out.",
                    where, list);
}

/* These hold for a search's probes as well, whose failure decides its answer. */
static void warn_of_disturbance(struct warning_list *warnings, const struct point *point,
                                const char *where)
{
    if (point_paused_seconds(point) > 0)
        add_warning(warnings, "paused",
                    "%s, the process was paused for %.1f s (by a stop signal, a frozen cgroup or "
                    "a suspended machine). The ops in flight counted the pause as latency.",
                    where, point_paused_seconds(point));
    if (point_shared_drives(point))
        add_warning(warnings, "other-io",
                    "%s, the drives moved at least %.1f MB/s that was not aiload's, in addition to "
                    "aiload's %.1f MB/s. Another program, or background work such as a RAID "
                    "rebuild, was using them.",
                    where, point->other_io_bytes_per_s / 1e6, point->bytes_per_s / 1e6);
}

static bool has_retransmitted(const struct point *point)
{
    EACH(traffic, point->nfs)
        if (traffic->all.retransmissions)
            return true;
    return false;
}

static bool was_throttled(const struct point *point)
{
    return point->requests.throttled > 0;
}

static bool had_other_retries(const struct point *point)
{
    return point->requests.retries > point->requests.throttled;
}

static void warn_of_retries(struct warning_list *warnings, const struct record *record)
{
    warn_where(warnings, record, was_throttled, "throttled",
               "the server asked aiload to slow down, so the latencies include pauses before "
               "requests were sent again.");
    const struct point *failure = record_first_failure(record);
    if (failure && was_throttled(failure) && !has_warning(warnings, "throttled"))
        add_warning(warnings, "throttled",
                    "In the probe at %s, the server asked aiload to slow down.",
                    record_place(record, failure).text);
    warn_where(warnings, record, had_other_retries, "requests-retried",
               "some requests met a server error or a broken connection and were sent again, so "
               "the latencies include the failed tries.");
}

static void warn_of_stragglers(struct warning_list *warnings, const struct record *record)
{
    warn_where(warnings, record, has_retransmitted, "nfs-retransmissions",
               "the NFS client had to send requests again, so the latencies include waits for a "
               "server that did not answer or a connection that broke.");
    warn_of_retries(warnings, record);
    EACH(point, record->measured)
        EACH(client, point->clients)
            if (client_is_slow(point, client))
                add_warning(
                    warnings, "slow-client",
                    "At %s, client %td (%s) was slow: %.3f ms, against %.3f ms for the others.",
                    record_place(record, point).text, client - point->clients.items,
                    or_unknown(client->name), client->latency_ms.mean,
                    client_usual_ms(point, client));
    /* While flash is preconditioned, whichever drive is collecting garbage holds the whole queue.
     */
    if (record->kind == KIND_PRECONDITION)
        return;
    EACH(point, record->measured)
        EACH(drive, point->devices)
            if (drive->lags)
                add_warning(warnings, "lagging-drive",
                            "At %s, %s lagged the other members of %s: %s ms an op at %.1f MB/s, "
                            "against their %.3f ms at %.1f MB/s.",
                            record_place(record, point).text, drive_label(drive).text,
                            text_or(drive->array, "?"), format_number(drive->latency_ms, 3).text,
                            drive->bytes_per_s / 1e6,
                            DRIVE_USUAL(point->devices, drive, latency_ms),
                            DRIVE_USUAL(point->devices, drive, bytes_per_s) / 1e6);
}

/* A pause has a warning of its own. */
static bool changed_by_itself(const struct point *point)
{
    return point_is_unsteady(point) && point_paused_seconds(point) == 0;
}

static void warn_of_points(struct warning_list *warnings, const struct record *record)
{
    /* The rounds of preconditioning are meant to change. */
    if (record->kind != KIND_PRECONDITION)
        warn_where(
            warnings, record, changed_by_itself, "unsteady",
            "the latency did not hold steady while it was measured, so a longer test may give "
            "other figures.");
    EACH(point, record->measured) {
        AUTO_FREE char *where = xasprintf("At %s", record_place(record, point).text);
        warn_of_disturbance(warnings, point, where);
        if (!record->lead->has_own_mix)
            warn_of_absent_ops(warnings, point, where);
        if (point->populating.rebuilt_files && point > record->measured.items && point[-1].valid)
            add_warning(warnings, "files-rebuilt",
                        "%s, %" PRIu64
                        " of the files were missing or damaged, and were rebuilt first. "
                        "Something else is changing the data set.",
                        where, point->populating.rebuilt_files);
        if (point->populating.discarded_errors)
            add_warning(warnings, "attempt-discarded",
                        "%s, a first attempt met spoiled files and was discarded, with its %" PRIu64
                        " failed ops.",
                        where, point->populating.discarded_errors);
    }
    EACH(probe, record->probes) {
        AUTO_FREE char *where = xasprintf("In the probe at %s", record_place(record, probe).text);
        if (!probe->valid)
            warn_of_disturbance(warnings, probe, where);
        EACH(rule, probe->failed_rules)
            if (rule_spec_of(rule)->subject == OF_FAILURES)
                add_warning(warnings, "probe-errors", "%s, %.0f %s (%s).", where, rule->observed,
                            rule_spec_of(rule)->brief, text_or(rule->detail, ""));
    }
}

/* Of the points whose reads went past the page cache, the one with the largest data set. */
static const struct point *largest_uncached_point(const struct record *record)
{
    const struct point *largest = NULL;
    EACH(point, record->measured) {
        if (!point->read_bytes || point_mostly_cached(point))
            continue;
        if (!largest || point->dataset_bytes > largest->dataset_bytes)
            largest = point;
    }
    return largest;
}

static void warn_of_dataset_size(struct warning_list *warnings, const struct record *record)
{
    const double used = record->workload.dataset_bytes_per_job;
    const double full = record->workload.full_dataset_bytes_per_job;
    /* A run lists a shrunken set among its deviations; a search shows none, nor does a run
     * that is no rehearsal. */
    if ((record->kind == KIND_SEARCH || !record->lead->is_rehearsed) && used < full) {
        add_warning(warnings, "shrunken-data-set",
                    "The test used a small data set: %s a job, where the full size is %s. A cache "
                    "in a drive, array or server may have held it, so the storage may be slower on "
                    "the full set.",
                    format_size(used).text, format_size(full).text);
        return;
    }
    const struct point *point = largest_uncached_point(record);
    if (!point || all_mounts_are_memory_or_dax(record))
        return;
    if (point->dataset_is_small)
        add_warning(warnings, "small-data-set",
                    "The data set reached only %s, which is less than %d times the %s of memory. "
                    "%s may "
                    "have served it, so the storage may be slower on a larger set.",
                    format_size((double)point->dataset_bytes).text, MIN_DATASET_TO_MEMORY,
                    format_size(point->memory_bytes).text,
                    record_is_of_bucket(record)
                        ? "The server's caches"
                        : "Caches below the file system, in a drive, array, hypervisor or server,");
}

static void find_unprepared(struct mounts mounts, struct strings *paths)
{
    EACH(mount, mounts) {
        const bool is_flash = mount_is_on_flash(mount) || mount->preconditioned.started_utc;
        if (is_flash && !preconditioning_holds(&mount->preconditioned))
            strings_add_once(paths, or_unknown(mount->path));
    }
}

struct strings warnings_unprepared_flash(const struct record *record)
{
    struct strings paths = {0};
    find_unprepared(record->host.mounts, &paths);
    EACH(client, record->clients)
        find_unprepared(client->host.mounts, &paths);
    return paths;
}

/* Garbage collection slows writes, and the reads beside them. Reads alone do not cause it. */
static void warn_of_flash(struct warning_list *warnings, const struct record *record)
{
    bool has_written = false;
    EACH(point, record->measured)
        has_written |= point->write_bytes > 0 || point_wall_seconds(point) > point->seconds;
    AUTO(strings) paths = warnings_unprepared_flash(record);
    AUTO_FREE char *list = strings_join(&paths, ", ");
    if (has_written && paths.count && record->kind != KIND_PRECONDITION)
        add_warning(warnings, "not-preconditioned",
                    "The flash under %s is not known to be in a steady state. New or trimmed SSDs "
                    "write several times "
                    "faster than SSDs in use, so the figures may be too good.",
                    list);
}

void warnings_of(const struct record *record, struct warning_list *warnings)
{
    warning_list_extend(warnings, &record->cautions);
    EACH(mount, record->host.mounts)
        warn_of_mount(warnings, mount, "");
    warn_of_dataset_size(warnings, record);
    if (record_lacks_points(record))
        add_warning(warnings, "missing-points",
                    "The run was complete, but the last points of its ladder are "
                    "missing from the result. The score is that of the points left.");
    warn_of_flash(warnings, record);
    warn_of_caches(warnings, record);
    warn_of_generator(warnings, record);
    warn_of_kinds(warnings, record);
    warn_of_points(warnings, record);
    for (size_t client = 1; client < record->clients.count; client++)
        EACH(mount, record->clients.items[client].host.mounts)
            warn_of_mount(warnings, mount, label_of(" of client %zu", client).text);
    warn_of_stragglers(warnings, record);
    AUTO(contradictions) contradictions = contradictions_find(record->tree);
    EACH(found, contradictions)
        add_warning_once(warnings, "sut-contradiction", found->sentence);
}
