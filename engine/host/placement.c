#include "engine/host/placement.h"

#include <numa.h>
#include <numaif.h>
#include <sched.h>
#include <stdatomic.h>

#include "config/base/units.h"
#include "config/compat/libc.h"

/* As they were before any thread was placed. Set once, before workers start. */
static struct bitmask *allowed_cpus;

static struct bitmask *usable_cpus(int node)
{
    struct bitmask *cpus = numa_allocate_cpumask();
    if (numa_node_to_cpus(node, cpus) < 0)
        numa_bitmask_clearall(cpus);
    for (unsigned cpu = 0; cpu < cpus->size; cpu++)
        if (!numa_bitmask_isbitset(allowed_cpus, cpu))
            numa_bitmask_clearbit(cpus, cpu);
    return cpus;
}

static unsigned count_cpus(int node)
{
    struct bitmask *cpus = usable_cpus(node);
    const unsigned count = numa_bitmask_weight(cpus);
    numa_bitmask_free(cpus);
    return count;
}

/* libnuma calls this in place of its own, which would print the library's words. */
void numa_warn(int num, char *fmt, ...) /* NOLINT(readability-non-const-parameter) */
{
    static atomic_flag said = ATOMIC_FLAG_INIT;
    (void)num;
    (void)fmt;
    if (!atomic_flag_test_and_set(&said))
        fputs("aiload: warning: cannot read the NUMA layout in /sys/devices/system/node, so jobs "
              "may not be spread over the nodes; mount /sys, or use --numa off\n",
              stderr);
}

/* Before 2.0.19, numa_available misses a seccomp filter, so ask the kernel too. */
static bool calls_work(void)
{
    return get_mempolicy(NULL, NULL, 0, NULL, 0) == 0 && numa_available() >= 0;
}

static bool parse_nodes(const char *request, bool wanted[NUMA_NUM_NODES], struct error *error)
{
    AUTO(strings) ranges = strings_of(request, ", ");
    EACH(range, ranges) {
        char *last = *range;
        const char *first = strsep(&last, "-");
        uint64_t from = 0;
        uint64_t to = 0;
        if (!parse_count(first, &from, error) || !parse_count(last ? last : first, &to, error) ||
            from > to || to >= NUMA_NUM_NODES)
            return refuse(error, "bad-value",
                          "--numa: '%.80s' is not auto, off, or nodes such as 0,2-3", request);
        while (from <= to)
            wanted[from++] = true;
    }
    if (!ranges.count)
        return refuse(error, "bad-value",
                      "--numa: the list of nodes is empty; give auto, off, or nodes such as 0,2-3");
    return true;
}

/* `wanted` is NULL for every node that has both CPUs and memory for us. */
static bool gather_nodes(struct placement *placement, const bool *wanted, struct error *error)
{
    if (!allowed_cpus) {
        allowed_cpus = numa_allocate_cpumask();
        numa_sched_getaffinity(0, allowed_cpus);
    }
    placement->nodes = xcalloc(NUMA_NUM_NODES, sizeof *placement->nodes);
    placement->node_cpus = xcalloc(NUMA_NUM_NODES, sizeof *placement->node_cpus);
    for (int node = 0; node < NUMA_NUM_NODES; node++) {
        const bool has_memory =
            node <= numa_max_node() && numa_bitmask_isbitset(numa_all_nodes_ptr, (unsigned)node);
        const unsigned cpus = has_memory ? count_cpus(node) : 0;
        if (wanted && wanted[node] && !cpus)
            return refuse(error, "no-such-node",
                          "--numa: node %d does not exist, or has no CPU or no memory that this "
                          "process may use; see numactl --hardware, or use --numa auto",
                          node);
        if (cpus && (!wanted || wanted[node])) {
            placement->node_cpus[placement->count] = cpus;
            placement->nodes[placement->count++] = node;
            placement->cpus += cpus;
        }
    }
    return true;
}

bool placement_choose(struct placement *placement, const char *request, struct strings *notices,
                      struct error *error)
{
    bool wanted[NUMA_NUM_NODES] = {false};
    const bool automatic = strcasecmp(request, "auto") == 0;
    *placement = (struct placement){.why_not = "switched off"};
    if (strcasecmp(request, "off") == 0)
        return true;
    if (!automatic && !parse_nodes(request, wanted, error))
        return false;
    if (!calls_work()) {
        placement->why_not = "the NUMA calls are forbidden or missing";
        if (!automatic)
            strings_addf(notices, "--numa has no effect: %s", placement->why_not);
        return true;
    }
    if (!gather_nodes(placement, automatic ? NULL : wanted, error))
        return false;
    placement->count = automatic && placement->count == 1 ? 0 : placement->count;
    placement->why_not = placement->count ? NULL : "only one node is available";
    return true;
}

/* Each job goes where the jobs for each CPU would be fewest, counting it as half. */
void placement_deal(const struct placement *placement, uint32_t *shares, uint32_t job_count)
{
    AUTO_FREE uint64_t *dealt = xcalloc(placement->count, sizeof *dealt);
    for (uint32_t job = 0; job < job_count; job++) {
        uint32_t best = 0;
        for (uint32_t i = 1; i < placement->count; i++)
            if ((2 * dealt[i] + 1) * placement->node_cpus[best] <
                (2 * dealt[best] + 1) * placement->node_cpus[i])
                best = i;
        shares[job] = best;
        dealt[best]++;
    }
}

void placement_enter(int node)
{
    struct bitmask *cpus = usable_cpus(node);
    numa_sched_setaffinity(0, cpus);
    numa_bitmask_free(cpus);
    /* Preferred, not bound: a full node must not fail the page cache's allocations. */
    struct bitmask *nodes = numa_bitmask_setbit(numa_allocate_nodemask(), (unsigned)node);
    set_mempolicy(MPOL_PREFERRED, nodes->maskp, nodes->size + 1);
    numa_bitmask_free(nodes);
}

bool placement_holds(int node, void *address)
{
    unsigned cpu = 0;
    unsigned thread_node = 0;
    int memory_node = node;
    return getcpu(&cpu, &thread_node) == 0 &&
           (!address ||
            get_mempolicy(&memory_node, NULL, 0, address, MPOL_F_NODE | MPOL_F_ADDR) == 0) &&
           (int)thread_node == node && memory_node == node;
}
