#include "engine/sizing/baseline.h"

#include "config/mounts.h"
#include "engine/cluster/cluster.h"
#include "engine/sizing/members.h"
#include "engine/sizing/object_tests.h"
#include "workloads/loader.h"

/* Of the grid. */
#define LARGEST_BLOCK_BYTES (4 * MIB)
/* Forty of these take seconds to write; --size is there for storage with a larger cache. */
#define FILE_BYTES (64 * MIB)
/* AI_IMAGE's largest transfer. */
#define LARGEST_JOB_BLOCK_BYTES (2 * MIB)
#define GRID_STREAMS 40
/* Tenths of the peak rate, up to 120%. */
#define CURVE_STEPS 12
/* The many steps of the curves and the grid are kept short. */
#define STEP_WARMUP_NS (NS_PER_S / 2)
#define STEP_RUNTIME_NS (2 * NS_PER_S)

static const struct baseline_test corners[] = {
    {.pattern = "4 KiB random read", .block_bytes = 4096, .read_percent = 100, .random = true},
    {.pattern = "4 KiB random write", .block_bytes = 4096, .random = true},
    {.pattern = "64 KiB sequential read", .block_bytes = 65536, .read_percent = 100},
    {.pattern = "64 KiB sequential write", .block_bytes = 65536},
    {.pattern = "4 KiB random 90/10", .block_bytes = 4096, .read_percent = 90, .random = true},
    {.pattern = "4 KiB random 80/20", .block_bytes = 4096, .read_percent = 80, .random = true}};

/* Each stream of the corners has one file, and so keeps all of the size in use at every moment.
 * The grid needs more, which its tests and the corners then deal among their streams. */
static bool size_files(const struct baseline_options *baseline, struct strings *notices,
                       uint64_t *files, uint64_t *file_bytes, struct error *error)
{
    const uint64_t max_streams = MAX(baseline->streams, GRID_STREAMS);
    const uint64_t bytes = baseline->size_bytes ? baseline->size_bytes : max_streams * FILE_BYTES;
    if (bytes < max_streams * LARGEST_BLOCK_BYTES)
        return refuse(error, "bad-value",
                      "--size must be at least %s, for %" PRIu64 " files of 4 MiB",
                      format_size((double)(max_streams * LARGEST_BLOCK_BYTES)).text, max_streams);
    *files = baseline->grid ? max_streams : baseline->streams;
    /* A stream would skip a tail that is shorter than its block. */
    const uint64_t grain = baseline->grid ? LARGEST_BLOCK_BYTES : LARGEST_JOB_BLOCK_BYTES;
    *file_bytes = bytes / *files / grain * grain;
    if (baseline->size_bytes && *files * *file_bytes != bytes)
        strings_addf(notices,
                     "--size is rounded down to %s, for %" PRIu64 " equal files of whole blocks",
                     format_size((double)(*files * *file_bytes)).text, *files);
    return true;
}

bool baseline_prepare(struct run_options *options, struct baseline_options *baseline,
                      struct strings *notices, struct workload *workload, struct error *error)
{
    if (options->mounts.count != 1)
        return refuse(error, "bad-arguments", "baseline takes one DIR");
    if (options->warmup_origin == FROM_DEFAULT)
        options->warmup_ns = NS_PER_S;
    if (options->runtime_origin == FROM_DEFAULT)
        options->runtime_ns = 8 * NS_PER_S;
    options->io = IO_DIRECT;
    options->numa = "off";
    if (mount_path_is_bucket(mount_entry_path(options->mounts.items[0])))
        return object_tests_prepare(baseline, notices, workload, error);
    if (cluster_has_several())
        return refuse(error, "wrong-launcher",
                      "the baseline of a mount works on one host only; run it with aiload, not "
                      "with mpiexec and aiload-mpi");
    if (!baseline->streams)
        baseline->streams = (uint64_t)fmin(fmax(16, 4 * resources_survey().cpus), 256);
    uint64_t files = 0;
    uint64_t file_bytes = 0;
    if (!size_files(baseline, notices, &files, &file_bytes, error))
        return false;
    /* Each test puts in its own ops. These tell the data set that its files are read and written,
     * and the plan by which paths. */
    AUTO_FREE char *xml =
        xasprintf("<workload name='BASELINE'><limits overall-rate='0' stream-rate='0' "
                  "balance='100'/><component name='FILES' instances='%" PRIu64
                  "' ops-per-second='1'><files directories='1' per-directory='1' size='%" PRIu64
                  "'/><op kind='read' percent='20' size='4M'/><op kind='write' percent='20' "
                  "size='4M'/><op kind='write' percent='20' size='64K'/><op kind='random-read' "
                  "percent='20' size='4K'/><op kind='random-write' percent='20' "
                  "size='4K'/></component></workload>",
                  files, file_bytes);
    if (!workload_parse_text(workload, xml, "--size", error))
        return false;
    workload->thread_for_each_stream = true;
    return true;
}

/* Only a curve's tests are throttled, to `ops_per_s`. */
static struct workload workload_for(const struct workload *base, const struct baseline_test *test,
                                    double ops_per_s)
{
    struct workload workload = *base;
    struct component *component = &workload.components[0];
    const uint16_t reads = (uint16_t)(test->read_percent / 10);
    component->dealt_files = component->instances;
    component->instances = (uint32_t)test->streams;
    component->ops_per_ks =
        test->group == GROUP_CURVE ? (uint64_t)fmax(1, 1000 * ops_per_s / component->instances) : 0;
    component->op_count = 0;
    component->deck_size = 10;
    if (reads > 0)
        component->ops[component->op_count++] =
            (struct op_spec){.kind = test->random ? OP_RANDOM_READ : OP_READ,
                             .size_bytes = (uint32_t)test->block_bytes,
                             .cards = reads};
    if (reads < 10)
        component->ops[component->op_count++] =
            (struct op_spec){.kind = test->random ? OP_RANDOM_WRITE : OP_WRITE,
                             .size_bytes = (uint32_t)test->block_bytes,
                             .cards = (uint16_t)(10 - reads)};
    return workload;
}

static char *name_of(const struct baseline_test *test)
{
    const struct label block = format_size((double)test->block_bytes);
    if (test->group == GROUP_CURVE)
        return xasprintf("%s at %.0f%%", test->pattern, test->percent_of_peak);
    if (test->group == GROUP_GRID)
        return xasprintf("%s %s, %" PRIu64 " stream%s", block.text, test->pattern, test->streams,
                         plural(test->streams));
    if (test->group == GROUP_CEILING)
        return xasprintf("%s %s", block.text, test->pattern);
    return xstrdup(test->pattern);
}

static bool run_test(struct session *session, struct baseline_test test, double ops_per_s,
                     struct error *error)
{
    const struct run_options *options = &session->plan.options;
    const struct workload workload = workload_for(&session->plan.workload, &test, ops_per_s);
    const bool full = test.group == GROUP_CORNER || test.group == GROUP_CEILING;
    AUTO_FREE char *name = test.name = name_of(&test);
    if (test.group != GROUP_CURVE)
        test.percent_of_peak = NAN;
    const struct point_order order = {
        .workload = &workload,
        .load = 1,
        .warmup_ns =
            full || options->warmup_origin != FROM_DEFAULT ? options->warmup_ns : STEP_WARMUP_NS,
        .runtime_ns =
            full || options->runtime_origin != FROM_DEFAULT ? options->runtime_ns : STEP_RUNTIME_NS,
        .title = name,
        .test = &test};
    AUTO(point) point = {0};
    return session_measure(session, &order, &point, error);
}

static bool run_sequential(struct session *session, enum test_group group, bool reads,
                           uint64_t block_bytes, uint64_t streams, struct error *error)
{
    const struct baseline_test test = {.pattern = reads ? "sequential read" : "sequential write",
                                       .group = group,
                                       .block_bytes = block_bytes,
                                       .read_percent = reads ? 100 : 0,
                                       .streams = streams};
    return run_test(session, test, 0, error);
}

static bool run_curves(struct session *session, uint64_t streams, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(corners); i++) {
        const double peak = session->record->tests.items[i].ops_per_s;
        struct baseline_test test = corners[i];
        test.group = GROUP_CURVE;
        test.streams = streams;
        for (int step = 1; step <= CURVE_STEPS; step++) {
            test.percent_of_peak = 10 * step;
            if (!run_test(session, test, peak * step / 10, error))
                return false;
        }
    }
    return true;
}

/* A mount that names no alignment and has no device may still want whole pages, if only for speed.
 */
static uint32_t min_block_bytes(const struct session *session)
{
    const struct site *site = &session->plan.sites[0];
    const bool stated = site->filesystem.direct.alignment_bytes || mount_sector_bytes(site->mount);
    return MAX(stated ? SECTOR_BYTES : BLOCK_BYTES, session->testbed.direct_alignment_bytes);
}

static bool run_grid(struct session *session, struct error *error)
{
    static const uint32_t stream_counts[] = {1, 10, GRID_STREAMS};
    for (int writes = 0; writes <= 1; writes++)
        for (uint32_t block = min_block_bytes(session); block <= LARGEST_BLOCK_BYTES; block *= 2)
            EACH_IN_ARRAY(streams, stream_counts)
                if (!run_sequential(session, GROUP_GRID, !writes, block, *streams, error))
                    return false;
    return true;
}

static bool note_what_a_job_needs(struct record *record, struct error *error)
{
    struct workload image;
    if (!workload_load(&image, "AI_IMAGE", error))
        return false;
    const struct demands demands = workload_demands(&image);
    AUTO(job_demand) job = {.read_bytes_per_s = demands.read_bytes_per_s,
                            .write_bytes_per_s = demands.write_bytes_per_s};
    EACH_COMPONENT(component, &image)
        EACH_OP(op, component)
            if (op_transfers(op->kind))
                *APPEND(job.transfers) = (struct job_transfer){
                    .read_percent = op_writes(op->kind) ? 0 : 100,
                    .block_bytes = op->size_bytes,
                    .bytes_per_s = component_ops_per_s(component) * op->size_bytes * op->cards /
                                   component->deck_size};
    workload_free(&image);
    record_put(record, "job", &job_demand_fields, &job);
    return true;
}

/* Storage that is limited by its ops gives far less in the corners' small blocks than a job gets.
 */
static bool run_job_sizes(struct session *session, uint64_t streams, struct error *error)
{
    /* By index, since each test reloads the record. */
    for (size_t i = 0; i < session->record->job.transfers.count; i++) {
        const struct job_transfer transfer = session->record->job.transfers.items[i];
        if (!run_sequential(session, GROUP_CEILING, transfer.read_percent > 0, transfer.block_bytes,
                            streams, error))
            return false;
    }
    return true;
}

bool baseline_run(struct session *session, const struct baseline_options *baseline,
                  struct error *error)
{
    if (mounts_are_buckets(session->plan.mounts))
        return object_tests_run(session, error);
    if (!note_what_a_job_needs(session->record, error))
        return false;
    EACH_IN_ARRAY(corner, corners) {
        struct baseline_test test = *corner;
        test.group = GROUP_CORNER;
        test.streams = baseline->streams;
        if (!run_test(session, test, 0, error))
            return false;
    }
    if (baseline->curve && !run_curves(session, baseline->streams, error))
        return false;
    if (baseline->grid && !run_grid(session, error))
        return false;
    if (!run_job_sizes(session, baseline->streams, error))
        return false;
    if (baseline->members)
        return members_measure(session, error);
    return true;
}
