#include "reports/record/sizing.h"

#include "config/base/json.h"
#include "reports/measure/verdict.h"
#include "reports/record/answer.h"

/* An op kind has slowed when its mean doubles. A cached stat does that by noise alone, so the rise
 * must also matter by itself and beside where the search ended up, and rest on enough ops. */
#define SLOWED_RATIO 2
#define SLOWED_LEAST_MS 0.05
#define SLOWED_LEAST_SHARE 0.05
#define SLOWED_LEAST_OPS 20

/* The read bandwidth that keeps one H100 busy, derived from MLPerf Storage's workload files. */
static const struct {
    const char *model;
    double bytes_per_s;
} accelerators[] = {{"3D U-Net", 3177e6}, {"CosmoFlow", 808e6}, {"ResNet-50", 205e6}};

static int compare_loads(const void *a, const void *b)
{
    const struct point *first = a;
    const struct point *second = b;
    return (first->load > second->load) - (first->load < second->load);
}

struct points sizing_probes_by_load(const struct record *record)
{
    struct points probes = {0};
    EACH(probe, record->probes)
        *APPEND(probes) = *probe;
    if (probes.count)
        qsort(probes.items, probes.count, sizeof *probes.items, compare_loads);
    return probes;
}

static enum limit what_stopped_it(const struct record *record, struct points probes, uint64_t load)
{
    EACH(point, record->points)
        if (!point->valid)
            return verdict_why_invalid(point);
    if (record->search.out_of_time)
        return LIMIT_TIME;
    EACH(probe, probes)
        if (!probe->valid && probe->load > load)
            return verdict_why_invalid(probe);
    return record->search.capped_by ? record->search.capped_by : LIMIT_STORAGE;
}

/* The kind whose mean first doubles against its best at lower loads; of several, the worst. */
static json_object *first_to_slow(struct points probes)
{
    const struct ops_by_kind kinds = probes.items[0].ops;
    AUTO_FREE double *best_ms = xcalloc(kinds.count, sizeof *best_ms);
    const double least_ms =
        fmax(SLOWED_LEAST_MS, SLOWED_LEAST_SHARE * probes.items[probes.count - 1].latency_ms.mean);
    json_object *slowed = NULL;
    for (size_t p = 0; p < probes.count && !slowed; p++) {
        for (size_t k = 0; k < kinds.count; k++) {
            const struct op_figures *op = point_op(&probes.items[p], kinds.items[k].name);
            const double ms = op && op->count >= SLOWED_LEAST_OPS ? op->latency_ms.mean : NAN;
            if (best_ms[k] > 0 && ms >= fmax(SLOWED_RATIO * best_ms[k], best_ms[k] + least_ms) &&
                !(ms / best_ms[k] <= js_number(slowed, "ratio"))) {
                slowed = slowed ? slowed : js_new_object();
                js_set_text(slowed, "op", kinds.items[k].name);
                js_set_count(slowed, "load", probes.items[p].load);
                js_set_number(slowed, "ratio", ms / best_ms[k]);
            }
            best_ms[k] = best_ms[k] > 0 ? fmin(best_ms[k], ms) : ms;
        }
    }
    return slowed;
}

static void set_consequences(json_object *sizing, const struct record *record,
                             const struct point *point)
{
    const double load = (double)point->load;
    const struct stored_checkpoint *checkpoint = &record->workload.checkpoint;
    const double checkpoint_bytes_per_s =
        point->checkpoint.count
            ? (double)checkpoint->size_bytes / (checkpoint->every_s + point->checkpoint.seconds)
            : 0;
    js_set_number(sizing, "bytes_per_s", point->bytes_per_s);
    js_set_number(sizing, "latency_ms", point->latency_ms.mean);
    js_set_number(sizing, "p99_ms", point->latency_ms.p99);
    js_set_whole(sizing, "capacity_bytes",
                 load * record->workload.full_dataset_bytes_per_job +
                     (double)checkpoint->size_bytes * (double)(checkpoint->keep + 1));
    js_set_whole(sizing, "bytes_written_per_day",
                 (load * record->workload.write_bytes_per_s_per_job + checkpoint_bytes_per_s) *
                     86400);
    json_object *equivalents = js_set(sizing, "h100_bandwidth_equivalents", js_new_object());
    EACH_IN_ARRAY(accelerator, accelerators)
        js_set_number(equivalents, accelerator->model,
                      point->read_bytes_per_s / accelerator->bytes_per_s);
    js_set_text(sizing, "ladder_command", record->search.ladder_command);
}

json_object *sizing_derive(const struct record *record, struct score *score)
{
    const bool failed = score_any_failed(record->probes) || score_any_failed(record->points);
    score->at_least = score->at_least && !failed;
    if (record->status != RECORD_COMPLETE)
        return NULL;
    AUTO_FREE struct points probes = sizing_probes_by_load(record);
    const enum limit stop = what_stopped_it(record, probes, score->load);
    score->stopped_by = limit_specs[stop].at_least && failed ? LIMIT_ERRORS : stop;
    score->at_least = limit_specs[score->stopped_by].at_least;
    json_object *sizing = js_new_object();
    js_set_whole(sizing, "load", score->load ? (double)score->load : NAN);
    js_set_text(sizing, "stopped_by", limit_specs[score->stopped_by].name);
    js_set_flag(sizing, "at_least", score->at_least);
    js_set(sizing, "slowed_first", probes.count ? first_to_slow(probes) : NULL);
    if (score->load)
        set_consequences(sizing, record, &record->points.items[0]);
    if (record->workload.training.batch)
        answer_training(sizing, record, score);
    else if (text_equal(record->workload.metric, FITTED_METRIC))
        answer_copies(sizing, score);
    return sizing;
}
