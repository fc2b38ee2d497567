#include "engine/run/testbed.h"

#include "engine/cluster/cluster.h"
#include "engine/cluster/liveness.h"
#include "engine/io/clock.h"
#include "engine/plan/preflight.h"

static bool open_sets(struct testbed *testbed, uint32_t team, struct error *error)
{
    const struct plan *plan = testbed->plan;
    for (size_t i = 0; i < plan->site_count; i++) {
        const struct site *site = &plan->sites[i];
        struct dataset *set = &testbed->sets[i];
        liveness_add_folder(site->path);
        /* Only now is there sure to be a file on which to try direct I/O. */
        if (!plan->store->open_set(set, site, &plan->workload, &plan->path_choice, team, error) ||
            !preflight_check_direct(plan, site->path, set->direct, error))
            return false;
        testbed->direct_alignment_bytes =
            MAX(testbed->direct_alignment_bytes, set->direct.alignment_bytes);
    }
    return true;
}

bool testbed_open(struct testbed *testbed, const struct plan *plan, const struct observer *observer,
                  struct error *error)
{
    *testbed = (struct testbed){.plan = plan,
                                .observer = observer,
                                .footprints = &testbed->own_footprints,
                                .sets = xcalloc(plan->site_count, sizeof *testbed->sets)};
    const uint32_t team = (uint32_t)all_ranks_min((double)(1 + clock_utc_ns() % INT32_MAX));
    /* In turn, since clients that share a mount would race to create its set. */
    for (uint32_t turn = 0; turn < transport_size(); turn++)
        if (!all_ranks_agree(turn != transport_rank() || open_sets(testbed, team, error), error))
            return false;
    return true;
}

void testbed_close(struct testbed *testbed)
{
    for (size_t i = 0; testbed->sets && i < testbed->plan->site_count; i++)
        testbed->plan->store->close_set(&testbed->sets[i]);
    timeline_close(&testbed->timeline);
    footprints_free(&testbed->own_footprints);
    free(testbed->sets);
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
