#include "workloads/fit/figures.h"

#include "workloads/layout.h"
#include "workloads/load_kind.h"

DEFINE_FIELDS(io_figures,
              FIELDS(io_figures, ops_per_s, read_bytes_per_s, write_bytes_per_s, opens_per_s,
                     syncs_per_s),
              FIELDS(io_figures, mean_read_bytes, mean_write_bytes));

struct io_figures figures_of_groups(const struct groups *groups, struct drafts drafts,
                                    double seconds)
{
    const struct group *all = &groups->all;
    double ops = 0;
    EACH(draft, drafts)
        ops += draft->seen_ops;
    return (struct io_figures){.ops_per_s = ops / seconds,
                               .read_bytes_per_s = all->reads.bytes / seconds,
                               .write_bytes_per_s = all->written_bytes / seconds,
                               .opens_per_s = all->events[EVENT_OPEN] / seconds,
                               .syncs_per_s = all->events[EVENT_SYNC] / seconds,
                               .mean_read_bytes = all->reads.bytes / all->reads.count,
                               .mean_write_bytes = all->written_bytes / all->events[EVENT_WRITE]};
}

/* The part of a file that one op gets through. */
static double files_of_op(const struct file_set *files, const struct op_spec *op)
{
    if (op_kinds[op->kind].is_whole_file)
        return 1;
    return op->kind == OP_APPEND ? 1 / floor((double)files->max_bytes / op->size_bytes)
                                 : op->size_bytes / file_set_mean_bytes(files);
}

static double calls_of_op(const struct file_set *files, const struct op_spec *op)
{
    if (op->kind != OP_READ_FILE)
        return op->size_bytes > 0;
    uint64_t calls = 0;
    for (uint32_t i = 0; i < files->count; i++)
        calls += divide_up(file_set_size(files, i), op->size_bytes);
    return (double)calls / files->count;
}

struct io_figures figures_of_workload(const struct workload *workload)
{
    const struct demands demands = workload_demands(workload);
    struct io_figures figures = {.ops_per_s = workload_ops_per_s(workload),
                                 .read_bytes_per_s = demands.read_bytes_per_s,
                                 .write_bytes_per_s = demands.write_bytes_per_s};
    double calls_per_s[2] = {0};
    EACH_COMPONENT(component, workload) {
        EACH_OP(op, component) {
            const double per_s = component_ops_per_s(component) * op->cards / component->deck_size;
            const double files_per_s = per_s * files_of_op(&component->files, op);
            figures.opens_per_s += files_per_s;
            if (op->sync != SYNC_NEVER)
                figures.syncs_per_s += op->sync == SYNC_EACH ? per_s : files_per_s;
            calls_per_s[op_writes(op->kind)] += per_s * calls_of_op(&component->files, op);
        }
    }
    figures.mean_read_bytes = figures.read_bytes_per_s / calls_per_s[0];
    figures.mean_write_bytes = figures.write_bytes_per_s / calls_per_s[1];
    return figures;
}
