#include "engine/run/cautions.h"

#include "engine/cluster/cluster.h"

static void add_for_plan(const struct plan *plan, struct warning_list *own)
{
    EACH_COMPONENT(component, &plan->workload) {
        const uint32_t files = component->files.count;
        if (component->files.is_corpus && files < component->instances &&
            text_equal(plan_io_name(plan), "buffered"))
            add_warning(
                own, "readers-share-files",
                "A job has %u file%s for its %u readers, so readers will read the same file at "
                "once and share its cached pages.",
                files, plural(files), component->instances);
    }
    const struct resources *resources = &plan->resources;
    if (plan->allowed_cpus < resources->machine_cpus)
        add_warning(own, "limited-cpus",
                    "aiload may use only %g of this machine's %.0f CPUs, so aiload itself may "
                    "become the bottleneck before the storage does.",
                    plan->allowed_cpus, resources->machine_cpus);
    for (size_t i = 0; i < plan->site_count; i++)
        if (plan->path_choice.backend->attach && !plan->sites[i].capabilities.own_ring_reads)
            add_warning(
                own, "fuse-plain-reads",
                "Reads on %s use system calls instead of io_uring. On FUSE, a short read through "
                "io_uring can return wrong data, which verification would blame on the storage.",
                plan->sites[i].path);
}

/* A run finds these out for itself, and its report says more. */
static void add_for_forecast(const struct plan *plan, struct warning_list *own)
{
    for (const struct site *site = plan->sites; site < plan->sites + plan->site_count; site++) {
        AUTO_FREE char *limits = mount_io_limits(site->mount);
        if (limits)
            add_warning(own, "io-limit", "A cgroup limits aiload's I/O on %s to %s.", site->path,
                        limits);
    }
    for (const struct site *site = plan->sites; site < plan->sites + plan->site_count; site++)
        if (text_equal(plan_io_name(plan), "direct") &&
            workload_alignment(&plan->workload) < BLOCK_BYTES &&
            !site->filesystem.direct.alignment_bytes && !mount_sector_bytes(site->mount))
            add_warning(own, "unknown-alignment",
                        "%s does not say what alignment direct I/O needs, and may refuse "
                        "transfers in multiples of %u bytes.",
                        site->path, workload_alignment(&plan->workload));
}

static void add_for_sets(const struct testbed *testbed, struct warning_list *own)
{
    for (size_t i = 0; i < testbed->plan->site_count; i++)
        if (testbed->sets[i].unguarded)
            add_warning(own, "data-set-unlocked",
                        "The data set on %s could not be locked, so another aiload could use it at "
                        "the same time and disturb the figures.",
                        testbed->plan->sites[i].path);
}

void all_ranks_gather_cautions(const struct plan *plan, const struct testbed *testbed,
                               struct warning_list *cautions)
{
    AUTO(warning_list) own = {0};
    AUTO(string_lists) sentences = {0};
    AUTO(string_lists) codes = {0};
    add_for_plan(plan, &own);
    if (testbed)
        add_for_sets(testbed, &own);
    else
        add_for_forecast(plan, &own);
    all_ranks_share_list(&own.sentences, &sentences);
    all_ranks_share_list(&own.codes, &codes);
    for (size_t client = 0; client < sentences.count; client++) {
        for (size_t i = 0; i < sentences.items[client].count; i++) {
            const char *sentence = sentences.items[client].items[i];
            const char *code = codes.items[client].items[i];
            /* What holds for the first client too is said once. */
            if (client == 0)
                add_warning(cautions, code, "%s", sentence);
            else if (!strings_contain(&sentences.items[0], sentence))
                add_warning(cautions, code, "On client %zu: %s", client, sentence);
        }
    }
}
