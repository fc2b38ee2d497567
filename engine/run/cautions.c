#include "engine/run/cautions.h"

#include "engine/cluster/cluster.h"

static void add_for_plan(const struct plan *plan, struct strings *own)
{
    EACH_COMPONENT(component, &plan->workload) {
        const uint32_t files = component->files.count;
        if (component->files.is_corpus && files < component->instances &&
            plan->options.io == IO_BUFFERED)
            strings_addf(
                own,
                "A job has %u file%s for its %u readers, which will meet in the same file and "
                "share its pages. A larger --dataset-per-job avoids that.",
                files, plural(files), component->instances);
    }
    const struct resources *resources = &plan->resources;
    if (plan->allowed_cpus < resources->machine_cpus)
        strings_addf(
            own,
            "aiload may use only %g of this machine's %.0f CPUs, so it can become the limit early. "
            "Look for taskset, a cgroup, or a launcher's binding (Open MPI needs --bind-to none).",
            plan->allowed_cpus, resources->machine_cpus);
    for (size_t i = 0; i < plan->site_count; i++)
        if (plan->path_choice.backend->attach && !plan->sites[i].capabilities.own_ring_reads)
            strings_addf(own,
                         "Reads on %s are plain calls: through io_uring, a short read on FUSE can "
                         "come back wrong, which --verify would blame on the storage.",
                         plan->sites[i].path);
}

/* A run finds these out for itself, and its report says more. */
static void add_for_forecast(const struct plan *plan, struct strings *own)
{
    for (const struct site *site = plan->sites; site < plan->sites + plan->site_count; site++) {
        AUTO_FREE char *limits = mount_io_limits(site->mount);
        if (limits)
            strings_addf(own, "A cgroup limits aiload's I/O on %s to %s.", site->path, limits);
    }
    for (const struct site *site = plan->sites; site < plan->sites + plan->site_count; site++)
        if (plan->options.io == IO_DIRECT && workload_alignment(&plan->workload) < BLOCK_BYTES &&
            !site->filesystem.direct.alignment_bytes && !mount_sector_bytes(site->mount))
            strings_addf(own,
                         "%s does not say what alignment direct I/O needs, and may refuse "
                         "transfers in multiples of %u bytes.",
                         site->path, workload_alignment(&plan->workload));
}

static void add_for_sets(const struct testbed *testbed, struct strings *own)
{
    for (size_t i = 0; i < testbed->plan->site_count; i++)
        if (testbed->sets[i].unguarded)
            strings_addf(
                own,
                "The data set on %s could not be locked, so nothing keeps another aiload off it.",
                testbed->plan->sites[i].path);
}

void all_ranks_gather_cautions(const struct plan *plan, const struct testbed *testbed,
                               struct strings *sentences)
{
    AUTO(strings) own = {0};
    AUTO(string_lists) all = {0};
    add_for_plan(plan, &own);
    if (testbed)
        add_for_sets(testbed, &own);
    else
        add_for_forecast(plan, &own);
    all_ranks_share_list(&own, &all);
    strings_extend(sentences, &all.items[0]);
    /* What holds for the first client too is said once. */
    for (size_t client = 1; client < all.count; client++)
        EACH(sentence, all.items[client])
            if (!strings_contain(&all.items[0], *sentence))
                strings_addf(sentences, "On client %zu: %s", client, *sentence);
}
