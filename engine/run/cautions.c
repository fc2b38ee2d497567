#include "engine/run/cautions.h"

#include "engine/cluster/cluster.h"
#include "reports/system/hardware.h"

static void add_for_plan(const struct plan *plan, json_object *own)
{
    const struct resources *resources = &plan->resources;
    if (plan->allowed_cpus < resources->machine_cpus)
        js_append_textf(
            own,
            "aiload may use only %g of this machine's %.0f CPUs, so it can become the limit "
            "early. Look for taskset, a cgroup, or a launcher's binding (Open MPI needs --bind-to "
            "none).",
            plan->allowed_cpus, resources->machine_cpus);
    for (size_t i = 0; i < plan->site_count; i++)
        if (plan_reads_plainly(plan, &plan->sites[i]))
            js_append_textf(own,
                            "Reads on %s are plain calls: through io_uring, a short read on FUSE "
                            "can come back wrong, which --verify would blame on the storage.",
                            plan->sites[i].path);
}

/* A run finds these out for itself, and its report says more. */
static void add_for_forecast(const struct plan *plan, json_object *own)
{
    for (const struct site *site = plan->sites; site < plan->sites + plan->site_count; site++) {
        AUTO_FREE char *limits = hardware_io_limits(site->mount);
        if (limits)
            js_append_textf(own, "A cgroup limits aiload's I/O on %s to %s.", site->path, limits);
    }
    for (const struct site *site = plan->sites; site < plan->sites + plan->site_count; site++)
        if (plan->settings->io == IO_DIRECT && workload_alignment(&plan->workload) < BLOCK_BYTES &&
            !site->filesystem.direct.alignment_bytes && !hardware_sector_bytes(site->mount))
            js_append_textf(own,
                            "%s does not say what alignment direct I/O needs, and may refuse "
                            "transfers in multiples of %u bytes.",
                            site->path, workload_alignment(&plan->workload));
}

static void add_for_sets(const struct testbed *testbed, json_object *own)
{
    for (size_t i = 0; i < testbed->plan->site_count; i++)
        if (testbed->sets[i].unguarded)
            js_append_textf(
                own,
                "The data set on %s could not be locked, so nothing keeps another aiload off it.",
                testbed->plan->sites[i].path);
}

void cautions_gather(const struct plan *plan, const struct testbed *testbed,
                     struct strings *sentences)
{
    json_object *own = js_new_array();
    add_for_plan(plan, own);
    if (testbed)
        add_for_sets(testbed, own);
    else
        add_for_forecast(plan, own);
    AUTO_JSON json_object *all = all_ranks_share(own);
    JS_EACH(client, all) {
        /* What holds for the first client too is said once. */
        AUTO_STRINGS struct strings leaders = {0};
        js_strings(js_at(all, 0), &leaders);
        JS_EACH(sentence, client)
            if (client_index == 0)
                strings_add(sentences, js_text(sentence, ""));
            else if (!strings_contain(&leaders, js_text(sentence, "")))
                strings_addf(sentences, "On client %zu: %s", client_index, js_text(sentence, ""));
    }
}
