#include "workloads/fit/figures.h"

#include "workloads/layout.h"
#include "workloads/load_kind.h"

DEFINE_FIELDS(io_figures,
              FIELDS(io_figures, ops_per_s, read_bytes_per_s, write_bytes_per_s, opens_per_s,
                     syncs_per_s),
              FIELDS(io_figures, mean_read_bytes, mean_write_bytes));

struct io_figures figures_of_groups(struct groups groups, struct drafts drafts, double seconds)
{
    struct io_figures figures = {0};
    figures.ops_per_s = SUM(double, EACH(draft, drafts), draft->seen_ops) / seconds;
    EACH(group, groups) {
        figures.read_bytes_per_s += group->flows[FLOW_READ].bytes / seconds;
        figures.write_bytes_per_s += group_written_bytes(group) / seconds;
        figures.opens_per_s += group->events[EVENT_OPEN] / seconds;
        figures.syncs_per_s += group->events[EVENT_SYNC] / seconds;
    }
    figures.mean_read_bytes = figures.read_bytes_per_s * seconds /
                              SUM(double, EACH(group, groups), group->events[EVENT_READ]);
    figures.mean_write_bytes = figures.write_bytes_per_s * seconds /
                               SUM(double, EACH(group, groups), group->events[EVENT_WRITE]);
    return figures;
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
    return (double)SUM(uint64_t, for (uint32_t i = 0; i < files->count; i++),
                       divide_up(file_set_size(files, i), op->size_bytes)) /
           files->count;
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
            figures.syncs_per_s += op->sync == SYNC_EACH ? per_s : op->sync ? files_per_s : 0;
            calls_per_s[op_writes(op->kind)] += per_s * calls_of_op(&component->files, op);
        }
    }
    figures.mean_read_bytes = figures.read_bytes_per_s / calls_per_s[0];
    figures.mean_write_bytes = figures.write_bytes_per_s / calls_per_s[1];
    return figures;
}
