#include "engine/run/testbed.h"

#include "engine/cluster/cluster.h"
#include "engine/dataset/scratch.h"
#include "engine/io/clock.h"
#include "engine/plan/preflight.h"

/* Only now is there sure to be a file to ask. */
static bool confirm_direct_io(struct testbed *testbed, size_t index, struct error *error)
{
    const struct site *site = &testbed->plan->sites[index];
    const struct direct_io direct = preflight_direct_io(testbed->plan, site, &testbed->sets[index]);
    testbed->direct_alignment_bytes = MAX(testbed->direct_alignment_bytes, direct.alignment_bytes);
    return preflight_check_direct(testbed->plan, site->path, direct, error);
}

static bool open_sets(struct testbed *testbed, uint32_t team, struct error *error)
{
    const struct plan *plan = testbed->plan;
    for (size_t i = 0; i < plan->site_count; i++) {
        const struct site *site = &plan->sites[i];
        if (!dataset_open(&testbed->sets[i], site->path, &plan->workload, team, error) ||
            !confirm_direct_io(testbed, i, error))
            return false;
        scratch_clear(&testbed->sets[i]);
        const int flags = (plan->spec.io == IO_DIRECT ? O_DIRECT : 0) |
                          (site->filesystem.in_memory ? plan->backend->memory_open_flags : 0);
        testbed->targets[i] =
            (struct target){testbed->sets[i].dir_fd, flags, testbed->sets[i].path, site->means};
    }
    return true;
}

bool testbed_open(struct testbed *testbed, const struct plan *plan, const struct observer *observer,
                  struct error *error)
{
    *testbed = (struct testbed){.plan = plan,
                                .observer = observer,
                                .footprints = &testbed->own_footprints,
                                .sets = xcalloc(plan->site_count, sizeof *testbed->sets),
                                .targets = xcalloc(plan->site_count, sizeof *testbed->targets)};
    const uint32_t team = (uint32_t)all_ranks_least((double)(1 + clock_utc_ns() % INT32_MAX));
    /* In turn, since clients that share a mount would race to create its set. */
    for (uint32_t turn = 0; turn < transport_size(); turn++)
        if (!all_ranks_agree(turn != transport_rank() || open_sets(testbed, team, error), error))
            return false;
    return true;
}

void testbed_close(struct testbed *testbed)
{
    for (size_t i = 0; testbed->sets && i < testbed->plan->site_count; i++)
        dataset_close(&testbed->sets[i]);
    timeline_close(&testbed->timeline);
    footprints_free(&testbed->own_footprints);
    free(testbed->sets);
    free(testbed->targets);
    strings_free(&testbed->tried_sites);
    free(testbed->why_no_cache_share);
    *testbed = (struct testbed){0};
}

struct testbed_mark testbed_mark(const struct testbed *testbed)
{
    return (struct testbed_mark){testbed->points_begun, testbed->timeline.size_bytes};
}

bool testbed_rewind(struct testbed *testbed, struct testbed_mark mark, struct error *error)
{
    testbed->points_begun = mark.points_begun;
    if (!testbed->timeline.path)
        return true;
    timeline_close(&testbed->timeline);
    return timeline_open(&testbed->timeline, testbed->result_folder, mark.timeline_bytes, error);
}
