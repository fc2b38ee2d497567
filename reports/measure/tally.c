#include "reports/measure/tally.h"

#include "reports/measure/load_kind.h"

size_t tally_size(uint32_t component_count)
{
    return sizeof(struct tally) + component_count * sizeof(struct component_tally);
}

struct tally *tally_new(uint32_t component_count)
{
    struct tally *tally = xcalloc(1, tally_size(component_count));
    tally->component_count = component_count;
    tally->slowest_fraction = 1;
    return tally;
}

static void op_tally_merge(struct op_tally *into, const struct op_tally *from)
{
    into->completed += from->completed;
    into->bytes += from->bytes;
    into->edge_ops += from->edge_ops;
    into->edge_bytes += from->edge_bytes;
    histogram_merge(&into->latency, &from->latency);
    histogram_merge(&into->from_schedule, &from->from_schedule);
}

void tally_merge(struct tally *into, const struct tally *from)
{
    if (!into->errors)
        text_copy(into->first_error, sizeof into->first_error, from->first_error);
    if (!into->damaged_files)
        text_copy(into->first_damaged, sizeof into->first_damaged, from->first_damaged);
    if (from->slowest_fraction < into->slowest_fraction) {
        into->slowest_fraction = from->slowest_fraction;
        into->slowest_stream = from->slowest_stream;
    }
    EACH_KIND(kind, NULL)
        if (kind->merge_tally)
            kind->merge_tally(&into->parts, &from->parts);
    histogram_merge(&into->opens, &from->opens);
    histogram_merge(&into->transfers, &from->transfers);
    histogram_merge(&into->fsyncs, &from->fsyncs);
    histogram_merge(&into->first_bytes, &from->first_bytes);
    requests_add(&into->requests, &from->requests);
    into->event_loop_cpu_share = fmax(into->event_loop_cpu_share, from->event_loop_cpu_share);
    into->files_opened += from->files_opened;
    into->never_issued += from->never_issued;
    into->errors += from->errors;
    into->damaged_files += from->damaged_files;
    into->in_storage_ns += from->in_storage_ns;
    into->cpu_wait_ns += from->cpu_wait_ns;
    into->idle_ops += from->idle_ops;
    into->idle_lateness_ns += from->idle_lateness_ns;
    into->behind_in_storage_ns += from->behind_in_storage_ns;
    into->behind_waiting_ns += from->behind_waiting_ns;
    into->threads += from->threads;
    into->threads_astray += from->threads_astray;
    into->threads_denied += from->threads_denied;
    into->ringless_transfers += from->ringless_transfers;
    into->shared_ring_transfers += from->shared_ring_transfers;
    into->shared_ring_passed_on += from->shared_ring_passed_on;
    into->shared_ring_added_ns += from->shared_ring_added_ns;
    into->shared_ring_depth += from->shared_ring_depth;
    into->shared_ring_cpu_share = fmax(into->shared_ring_cpu_share, from->shared_ring_cpu_share);
    for (uint32_t c = 0; c < into->component_count; c++) {
        into->components[c].due += from->components[c].due;
        into->components[c].credited += from->components[c].credited;
        for (int kind = 0; kind < OP_KIND_COUNT; kind++)
            op_tally_merge(&into->components[c].kinds[kind], &from->components[c].kinds[kind]);
    }
}

struct op_tally *tally_sum(const struct tally *tally, int component, int kind)
{
    struct op_tally *sum = xcalloc(1, sizeof *sum);
    for (int c = 0; c < (int)tally->component_count; c++)
        for (int k = 0; k < OP_KIND_COUNT; k++)
            if ((component == TALLY_ALL || component == c) && (kind == TALLY_ALL || kind == k))
                op_tally_merge(sum, &tally->components[c].kinds[k]);
    return sum;
}

struct latencies tally_latencies(const struct tally *tally)
{
    AUTO_FREE struct op_tally *all = tally_sum(tally, TALLY_ALL, TALLY_ALL);
    return histogram_summary(&all->latency);
}
