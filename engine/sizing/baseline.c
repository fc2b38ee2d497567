#include "engine/sizing/baseline.h"

#include "engine/sizing/members.h"
#include "workloads/load_kind.h"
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

struct pattern {
    const char *name;
    uint32_t block_bytes;
    uint16_t read_percent;
    bool random;
};

static const struct pattern corners[] = {
    {"4 KiB random read", 4096, 100, true},        {"4 KiB random write", 4096, 0, true},
    {"64 KiB sequential read", 65536, 100, false}, {"64 KiB sequential write", 65536, 0, false},
    {"4 KiB random 90/10", 4096, 90, true},        {"4 KiB random 80/20", 4096, 80, true}};

struct test {
    enum test_group group;
    struct pattern pattern;
    uint32_t streams;
    uint32_t percent_of_peak; /* 0 for unthrottled */
    double peak_ops_per_s;
};

/* Each stream of the corners has one file, and so keeps all of the size in use at every moment.
 * The grid needs more, which its tests and the corners then deal among their streams. */
static bool size_files(const struct baseline_options *baseline, struct strings *notices,
                       uint64_t *files, uint64_t *file_bytes, struct error *error)
{
    const uint64_t most_streams = MAX(baseline->streams, GRID_STREAMS);
    const uint64_t bytes = baseline->size_bytes ? baseline->size_bytes : most_streams * FILE_BYTES;
    if (bytes < most_streams * LARGEST_BLOCK_BYTES)
        return refuse(error, "bad-value",
                      "--size must be at least %s, for %" PRIu64 " files of 4 MiB",
                      format_size((double)(most_streams * LARGEST_BLOCK_BYTES)).text, most_streams);
    *files = baseline->grid ? most_streams : baseline->streams;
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
    options->warmup_ns = options->warmup_origin != FROM_DEFAULT ? options->warmup_ns : NS_PER_S;
    options->runtime_ns =
        options->runtime_origin != FROM_DEFAULT ? options->runtime_ns : 8 * NS_PER_S;
    options->io = IO_DIRECT;
    options->numa = "off";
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

static struct workload workload_for(const struct workload *base, const struct test *test)
{
    const struct pattern *pattern = &test->pattern;
    struct workload workload = *base;
    struct component *component = &workload.components[0];
    component->dealt_files = component->instances;
    component->instances = test->streams;
    component->ops_per_ks =
        test->percent_of_peak
            ? (uint64_t)fmax(1, 10 * test->percent_of_peak * test->peak_ops_per_s / test->streams)
            : 0;
    component->op_count = 0;
    component->deck_size = 10;
    if (pattern->read_percent > 0)
        component->ops[component->op_count++] =
            (struct op_spec){pattern->random ? OP_RANDOM_READ : OP_READ, SYNC_NEVER,
                             pattern->block_bytes, pattern->read_percent / 10};
    if (pattern->read_percent < 100)
        component->ops[component->op_count++] =
            (struct op_spec){pattern->random ? OP_RANDOM_WRITE : OP_WRITE, SYNC_NEVER,
                             pattern->block_bytes, (uint16_t)(10 - pattern->read_percent / 10)};
    return workload;
}

static char *name_of(const struct test *test)
{
    const struct pattern *pattern = &test->pattern;
    if (test->percent_of_peak)
        return xasprintf("%s at %u%%", pattern->name, test->percent_of_peak);
    if (test->group == GROUP_GRID)
        return xasprintf("%s %s, %u stream%s", format_size(pattern->block_bytes).text,
                         pattern->name, test->streams, plural(test->streams));
    if (test->group == GROUP_CEILING)
        return xasprintf("%s %s", format_size(pattern->block_bytes).text, pattern->name);
    return xstrdup(pattern->name);
}

static struct baseline_test describe(const struct test *test)
{
    return (struct baseline_test){name_of(test),
                                  xstrdup(test->pattern.name),
                                  test->group,
                                  test->pattern.random,
                                  test->pattern.block_bytes,
                                  test->pattern.read_percent,
                                  test->streams,
                                  test->percent_of_peak ? (double)test->percent_of_peak : NAN};
}

static bool run_test(struct session *session, const struct test *test, struct error *error)
{
    const struct run_options *options = &session->plan.options;
    const struct workload workload = workload_for(&session->plan.workload, test);
    const bool full = test->group == GROUP_CORNER || test->group == GROUP_CEILING;
    AUTO(baseline_test) facts = describe(test);
    const struct point_order order = {
        .workload = &workload,
        .load = 1,
        .warmup_ns =
            full || options->warmup_origin != FROM_DEFAULT ? options->warmup_ns : STEP_WARMUP_NS,
        .runtime_ns =
            full || options->runtime_origin != FROM_DEFAULT ? options->runtime_ns : STEP_RUNTIME_NS,
        .title = facts.name,
        .test = &facts};
    AUTO(point) point = {0};
    return session_measure(session, &order, &point, error);
}

static bool run_curves(struct session *session, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(corners); i++) {
        const double peak = session->record->tests.items[i].ops_per_s;
        for (uint32_t step = 1; step <= CURVE_STEPS; step++)
            if (!run_test(session,
                          &(struct test){GROUP_CURVE, corners[i],
                                         (uint32_t)session->settings->baseline.streams, 10 * step,
                                         peak},
                          error))
                return false;
    }
    return true;
}

/* A mount that names no alignment and has no device may still want whole pages, if only for speed.
 */
static uint32_t least_block_bytes(const struct session *session)
{
    const struct site *site = &session->plan.sites[0];
    const bool stated = site->filesystem.direct.alignment_bytes || mount_sector_bytes(site->mount);
    return MAX(stated ? SECTOR_BYTES : BLOCK_BYTES, session->testbed.direct_alignment_bytes);
}

static bool run_grid(struct session *session, struct error *error)
{
    static const uint32_t stream_counts[] = {1, 10, GRID_STREAMS};
    for (int writes = 0; writes <= 1; writes++) {
        for (uint32_t block = least_block_bytes(session); block <= LARGEST_BLOCK_BYTES;
             block *= 2) {
            const struct pattern pattern = {writes ? "sequential write" : "sequential read", block,
                                            writes ? 0 : 100, false};
            EACH_IN_ARRAY(stream_count, stream_counts)
                if (!run_test(session,
                              &(struct test){.group = GROUP_GRID,
                                             .pattern = pattern,
                                             .streams = *stream_count},
                              error))
                    return false;
        }
    }
    return true;
}

static bool note_what_a_job_needs(struct record *record, struct error *error)
{
    struct workload image;
    if (!workload_load(&image, "AI_IMAGE", error))
        return false;
    AUTO(job_demand) job = {
        workload_demands(&image).read_bytes_per_s, workload_demands(&image).write_bytes_per_s, {0}};
    EACH_COMPONENT(component, &image) {

        EACH_OP(op, component) {
            if (op_transfers(op->kind))
                *APPEND(job.transfers) =
                    (struct job_transfer){op_writes(op->kind) ? 0 : 100, op->size_bytes,
                                          component_ops_per_s(component) * op->size_bytes *
                                              op->cards / component->deck_size};
        }
    }
    workload_free(&image);
    record_put(record, "job", &job_demand_fields, &job);
    return true;
}

/* Storage that is limited by its ops gives far less in the corners' small blocks than a job gets.
 */
static bool run_job_sizes(struct session *session, struct error *error)
{
    /* By index, since each test reloads the record. */
    for (size_t i = 0; i < session->record->job.transfers.count; i++) {
        const struct job_transfer transfer = session->record->job.transfers.items[i];
        const uint16_t read_percent = (uint16_t)transfer.read_percent;
        const struct test test = {.group = GROUP_CEILING,
                                  .pattern = {read_percent ? "sequential read" : "sequential write",
                                              (uint32_t)transfer.block_bytes, read_percent, false},
                                  .streams = (uint32_t)session->settings->baseline.streams};
        if (!run_test(session, &test, error))
            return false;
    }
    return true;
}

bool baseline_run(struct session *session, struct error *error)
{
    const struct baseline_options *baseline = &session->settings->baseline;
    bool good = note_what_a_job_needs(session->record, error);
    for (size_t i = 0; good && i < COUNT_OF(corners); i++)
        good = run_test(session,
                        &(struct test){.group = GROUP_CORNER,
                                       .pattern = corners[i],
                                       .streams = (uint32_t)baseline->streams},
                        error);
    return good && (!baseline->curve || run_curves(session, error)) &&
           (!baseline->grid || run_grid(session, error)) && run_job_sizes(session, error) &&
           (!baseline->members || members_measure(session, error));
}
