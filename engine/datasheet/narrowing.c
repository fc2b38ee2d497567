#include "engine/datasheet/narrowing.h"

#include "config/limits.h"
#include "reports/datasheet/raw_limits.h"
#include "workloads/layout.h"
#include "workloads/load_kind.h"
#include "workloads/loader.h"

#define MODEST_BYTES_PER_S 50e6
#define CRAWLING_BYTES_PER_S 1e6
/* Writing less than this says more of a start-up than of a speed. */
#define MIN_TELLING_BYTES (32 * MIB)

/* Of a part's time: for writing its data set, and the most that this may take. */
#define FILL_SHARE 0.25
#define MAX_FILL_SHARE 0.6
/* Likewise for one load of a model, so that there are several. */
#define ONE_LOAD_SHARE 0.2
/* Likewise for the point that confirms a search. The time must hold a second one. */
#define WARMUP_SHARE 0.04
#define RUNTIME_SHARE 0.16

/* A search starts at this share of the load that the raw throughput suggests. The queues of a rate
 * need more to spare. */
#define FIRST_LOAD_SHARE 0.85
#define FIRST_RATE_SHARE 0.6
/* Times that first load: the jobs whose files a search usually writes, and those that it has room
 * for. A baseline can understate storage that needs deep queues. */
#define USUAL_REACH 1.3
#define ROOM_REACH 3

/* Eight chunks of a KV cache. */
#define MIN_RATE_SET_BYTES (256 * MIB)

/* A baseline's tests, and the time that each takes beside its windows. */
#define TESTS_OF_MOUNT 10
#define TESTS_OF_BUCKET 12
#define TEST_OVERHEAD_S 0.15
#define MIN_BASELINE_BYTES (160 * MIB)
#define MIN_BUCKET_BASELINE_BYTES (20 * MIB)
/* On a bucket, the small objects and those to PUT and DELETE take this many times --size in all. */
#define BUCKET_BASELINE_SIZES 3

static void learn_from_baseline(struct speeds *speeds, const struct record *baseline)
{
    if (!(raw_read_bytes_per_s(baseline) > 0 && raw_write_bytes_per_s(baseline) > 0))
        return;
    speeds->read = raw_read_bytes_per_s(baseline);
    speeds->write = raw_write_bytes_per_s(baseline);
    speeds->are_raw = true;
    EACH(test, baseline->tests)
        if (test->test.group == GROUP_CORNER && test->test.block_bytes == 64 * KIB &&
            test->test.read_percent == 100)
            speeds->small_read = test->bytes_per_s;
}

static double fill_speed_of(const struct record *record)
{
    const struct points lists[] = {record->probes, record->measured};
    double bytes = 0;
    double seconds = 0;
    EACH_IN_ARRAY(list, lists) {
        EACH(point, *list) {
            bytes += (double)point->populating.bytes;
            seconds += point->populating.bytes ? point->populating.seconds : 0;
        }
    }
    return bytes >= MIN_TELLING_BYTES && seconds > 0 ? bytes / seconds : NAN;
}

struct speeds speeds_of(struct records records, bool is_crawling)
{
    struct speeds speeds = {NAN, NAN, NAN, NAN, false};
    EACH(record, records) {
        if (!*record)
            continue;
        speeds.fill = fmin(speeds.fill, fill_speed_of(*record));
        if ((*record)->kind == KIND_BASELINE)
            learn_from_baseline(&speeds, *record);
    }
    /* Without a baseline, any point shows a speed that the storage has at the least. */
    EACH(record, records) {
        for (size_t i = 0; *record && !speeds.are_raw && i < (*record)->points.count; i++) {
            speeds.read = fmax(speeds.read, (*record)->points.items[i].read_bytes_per_s);
            speeds.write = fmax(speeds.write, (*record)->points.items[i].write_bytes_per_s);
        }
    }
    const double assumed = is_crawling ? CRAWLING_BYTES_PER_S : MODEST_BYTES_PER_S;
    speeds.read = speeds.read > 0 ? speeds.read : assumed;
    speeds.write = speeds.write > 0 ? speeds.write : assumed;
    speeds.fill = fmin(speeds.fill, speeds.write);
    return speeds;
}

static double space_of(const struct part_order *order)
{
    return order->space_bytes ? (double)order->space_bytes : INFINITY;
}

/* Rounds to whole MiB, upwards only as far as `least_bytes` needs. */
static bool choose_size(struct part_order *order, double bytes, double least_bytes, double copies,
                        double fill_bytes_per_s, struct error *error)
{
    order->dataset_bytes = MIB * (uint64_t)fmax(floor(bytes / MIB), ceil(least_bytes / MIB));
    const double needed_bytes = copies * (double)order->dataset_bytes;
    if (needed_bytes > space_of(order))
        return refuse(error, "does-not-fit", "This part needs %s of space, and had only %s.",
                      format_size(needed_bytes).text, format_size(space_of(order)).text);
    if (least_bytes / fill_bytes_per_s > MAX_FILL_SHARE * order->time.max_seconds)
        return refuse(error, "does-not-fit",
                      "Writing this part's %s of files would take about %s, and its share of the "
                      "time was %s.",
                      format_size(least_bytes).text,
                      format_duration(ceil(least_bytes / fill_bytes_per_s)).text,
                      format_duration(round(order->time.seconds)).text);
    return true;
}

/* 0 unless there are several drives to compare, and this user may read them all. */
static size_t count_readable_drives(const struct mount *mount)
{
    AUTO_FREE struct devices drives = {0};
    devices_list_drives(mount->devices, &drives);
    EACH(drive, drives)
        if (access(label_of("/dev/%s", or_unknown(drive->name)).text, R_OK) < 0)
            return 0;
    return drives.count > 1 ? drives.count : 0;
}

static bool narrow_baseline(struct part_order *order, struct speeds speeds,
                            const struct mount *mount, struct error *error)
{
    const bool is_bucket = mount->bucket.name != NULL;
    const double copies = is_bucket ? BUCKET_BASELINE_SIZES : 1;
    const size_t drives = count_readable_drives(mount);
    const double tests = (is_bucket ? TESTS_OF_BUCKET : TESTS_OF_MOUNT) + (double)drives;
    const double test_s = (1 - FILL_SHARE) * order->time.seconds / tests - TEST_OVERHEAD_S;
    order->reads_each_drive = drives > 0;
    order->warmup_s = fmax(0.2, fmin(1, round(10 * test_s / 4) / 10));
    order->runtime_s = fmax(0.7, fmin(8, floor(10 * (test_s - order->warmup_s)) / 10));
    /* Whole files of whole blocks, or whole objects, for any usual number of streams. */
    const double grain_bytes = is_bucket ? 10 * MIB : MIN_BASELINE_BYTES / 5;
    const double bytes =
        fmin(space_of(order), FILL_SHARE * order->time.seconds * speeds.fill) / copies;
    return choose_size(order, grain_bytes * floor(bytes / grain_bytes),
                       is_bucket ? MIN_BUCKET_BASELINE_BYTES : MIN_BASELINE_BYTES, copies,
                       speeds.fill, error);
}

/* A loader with one thread gets about a quarter of what a baseline's streams do in small blocks. */
static bool narrow_task(struct part_order *order, const struct workload *workload,
                        struct speeds speeds, struct error *error)
{
    if (!workload_demands(workload).sizes_its_set)
        return true;
    const double read = fmin(speeds.read, speeds.small_read) / 4;
    const double bytes =
        fmin(fmin(space_of(order), (double)workload->full_bytes),
             order->time.seconds * fmin(FILL_SHARE * speeds.fill, ONE_LOAD_SHARE * read));
    const double least_bytes = bytes < (double)workload->full_bytes
                                   ? (double)layout_min_bytes(workload)
                                   : (double)workload->full_bytes;
    if (!choose_size(order, bytes, least_bytes, 1, speeds.fill, error))
        return false;
    order->runtime_s = fmax(
        1, floor(0.9 * (order->time.seconds - (double)order->dataset_bytes / speeds.fill)) - 1);
    return true;
}

/* Sets `raw_load`. Returns the load that is likelier, at which reads and writes take turns. */
static double estimate_load(struct part_order *order, const struct workload *workload,
                            struct speeds speeds)
{
    const uint32_t load = MAX(1u, workload_demands(workload).usual_load);
    const struct byte_rates rates = workload_rates_at(workload, load);
    const double read_share = rates.read_bytes_per_s / speeds.read;
    const double write_share = rates.write_bytes_per_s / speeds.write;
    AUTO(stored_workload) stored = stored_workload_of(workload);
    const struct kind_report *lead = kind_leading(workload->has);
    order->unit = lead->unit ? lead->unit(&stored) : label_of("%s", workload->metric);
    order->raw_load = speeds.are_raw ? load / fmax(read_share, write_share) : NAN;
    return load / (read_share + write_share);
}

/* A low rate needs long windows, so on slow storage the time sets the first rate. */
static bool narrow_rate(struct part_order *order, const struct workload *workload,
                        struct speeds speeds, struct error *error)
{
    const double rate = FIRST_RATE_SHARE * estimate_load(order, workload, speeds);
    const double most_window_s = (1 - FILL_SHARE) * order->time.seconds / 3;
    order->first_load = (uint32_t)fmin(MAX_JOBS, fmax(1, rate));
    while (order->first_load < MAX_JOBS &&
           seconds_of(workload_window_at(workload, order->first_load, 0).min_ns) > most_window_s)
        order->first_load = MIN((uint32_t)MAX_JOBS, order->first_load + 1 + order->first_load / 5);
    if (order->first_load > order->raw_load)
        return refuse(
            error, "does-not-fit",
            "So low a rate takes long to judge, and this part's share of the time was %s.",
            format_duration(round(order->time.seconds)).text);
    const double usual_bytes = (double)workload_demands(workload).usual_space_bytes;
    const double bytes =
        fmin(fmin(space_of(order), usual_bytes), FILL_SHARE * order->time.seconds * speeds.fill);
    return choose_size(order, bytes, MIN_RATE_SET_BYTES, 1, speeds.fill, error);
}

/* An accelerator starts only once each of its readers has fetched a batch. */
static bool check_can_start(const struct part_order *order, struct demands demands,
                            struct speeds speeds, struct error *error)
{
    const double waiting_s = demands.dedicated_streams * demands.unpaced_bytes_per_s *
                             seconds_of(demands.step_ns) / speeds.read;
    const double needed_s = waiting_s + (double)order->dataset_bytes / speeds.fill;
    if (!speeds.are_raw || needed_s < order->time.seconds)
        return true;
    return refuse(error, "does-not-fit",
                  "At this speed, one accelerator would wait about %s for its first batch, and "
                  "the part's share of the time was %s.",
                  format_duration(ceil(needed_s)).text,
                  format_duration(round(order->time.seconds)).text);
}

static bool narrow_search(struct part_order *order, const struct workload *workload,
                          struct speeds speeds, struct error *error)
{
    const struct demands demands = workload_demands(workload);
    const double least_bytes = (double)layout_min_apt_bytes(workload);
    const double fill_bytes = FILL_SHARE * order->time.seconds * speeds.fill;
    const double likely = FIRST_LOAD_SHARE * estimate_load(order, workload, speeds);
    const double load = fmax(1, floor(fmin(fmin(likely, MAX_JOBS), 2 * fill_bytes / least_bytes)));
    const double bytes =
        fmin(fmin(fill_bytes / (USUAL_REACH * load + 1), (double)workload->full_bytes),
             space_of(order) / (ROOM_REACH * load + 2));
    order->first_load = (uint32_t)load;
    order->warmup_s = fmax(1, fmin(60, floor(WARMUP_SHARE * order->time.seconds)));
    order->runtime_s = fmax(fmax(2, seconds_of(demands.min_window_ns)),
                            fmin(300, floor(RUNTIME_SHARE * order->time.seconds)));
    if (order->raw_load < 1) /* There will be nothing to confirm. */
        order->time.max_seconds = fmin(order->time.max_seconds, 1.1 * order->time.seconds);
    return choose_size(order, bytes, least_bytes, 1, speeds.fill, error) &&
           check_can_start(order, demands, speeds, error);
}

bool part_narrow(struct part_order *order, struct speeds speeds, const struct mount *mount,
                 struct error *error)
{
    order->raw_load = NAN;
    if (!order->workload)
        return narrow_baseline(order, speeds, mount, error);
    AUTO(workload) workload = {0};
    if (!workload_load(&workload, order->workload, error) ||
        !workload_apply(&workload, &(struct load_options){0}, error))
        return false;
    const struct demands demands = workload_demands(&workload);
    if (demands.is_a_task)
        return narrow_task(order, &workload, speeds, error);
    return demands.load_is_a_rate ? narrow_rate(order, &workload, speeds, error)
                                  : narrow_search(order, &workload, speeds, error);
}
