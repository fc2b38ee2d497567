#include "reports/record/sizing.h"

#include "config/base/json.h"
#include "reports/measure/blame.h"
#include "reports/record/answer.h"

/* An op kind has slowed when its mean doubles. A cached stat does that by noise alone, so the rise
 * must also matter by itself and beside where the search ended up, and rest on enough ops. */
#define SLOWED_RATIO 2
#define SLOWED_MIN_MS 0.05
#define SLOWED_MIN_SHARE 0.05
#define SLOWED_MIN_OPS 20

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

/* What ended a search. */
struct stop {
    enum limit limit;
    const struct point *failure; /* the attempt that shows it, or NULL */
};

static struct stop stop_at(const struct point *failure)
{
    return (struct stop){.limit = blame_why_invalid(failure), .failure = failure};
}

static struct stop first_stop(const struct record *record, uint64_t load)
{
    EACH(point, record->points)
        if (!point->valid)
            return stop_at(point);
    if (record->search.out_of_time)
        return (struct stop){.limit = LIMIT_TIME};
    const struct point *lowest = NULL;
    EACH(probe, record->probes)
        if (!probe->valid && probe->load > load && (!lowest || probe->load < lowest->load))
            lowest = probe;
    if (lowest)
        return stop_at(lowest);
    if (record->search.capped_by)
        return (struct stop){.limit = record->search.capped_by};
    return (struct stop){.limit = LIMIT_STORAGE};
}

static bool met_errors(const struct record *record)
{
    return score_any_failed(record->probes) || score_any_failed(record->points);
}

/* Storage that returned errors is never said to do "at least" its score. */
static struct stop what_stopped_it(const struct record *record, uint64_t load)
{
    const struct stop stop = first_stop(record, load);
    if (limit_specs[stop.limit].at_least && met_errors(record))
        return (struct stop){.limit = LIMIT_ERRORS};
    return stop;
}

const char *sizing_stop_in_words(const struct record *record, uint64_t load)
{
    const struct stop stop = what_stopped_it(record, load);
    if (stop.limit == LIMIT_GENERATOR && stop.failure) {
        const enum generator_cause cause = blame_generator_cause(stop.failure);
        if (cause == CAUSE_OTHER_PROGRAMS)
            return "other programs' use of the CPUs";
        if (cause == CAUSE_CPU_QUOTA)
            return "a cgroup's CPU quota";
    }
    return limit_specs[stop.limit].meaning;
}

/* The kind whose mean first doubles against its best at lower loads; of several, the worst. */
static json_object *first_to_slow(struct points probes)
{
    const struct ops_by_kind kinds = probes.items[0].ops;
    AUTO_FREE double *best_ms = xcalloc(kinds.count, sizeof *best_ms);
    const double min_rise_ms =
        fmax(SLOWED_MIN_MS, SLOWED_MIN_SHARE * probes.items[probes.count - 1].latency_ms.mean);
    json_object *slowed = NULL;
    for (size_t p = 0; p < probes.count && !slowed; p++) {
        for (size_t k = 0; k < kinds.count; k++) {
            const struct op_figures *op = point_op(&probes.items[p], kinds.items[k].name);
            const double ms = op && op->count >= SLOWED_MIN_OPS ? op->latency_ms.mean : NAN;
            if (best_ms[k] > 0 && ms >= fmax(SLOWED_RATIO * best_ms[k], best_ms[k] + min_rise_ms) &&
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
    js_set_whole(sizing, "capacity_bytes",
                 load * record->workload.full_dataset_bytes_per_job +
                     (double)checkpoint->size_bytes * (double)(checkpoint->keep + 1));
    js_set_whole(sizing, "bytes_written_per_day",
                 (load * record->workload.write_bytes_per_s_per_job + checkpoint_bytes_per_s) *
                     86400);
    js_set_text(sizing, "ladder_command", record->search.ladder_command);
}

json_object *sizing_derive(const struct record *record, struct score *score)
{
    score->at_least = score->at_least && !met_errors(record);
    if (record->status != RECORD_COMPLETE)
        return NULL;
    AUTO_FREE struct points probes = sizing_probes_by_load(record);
    score->stopped_by = what_stopped_it(record, score->load).limit;
    score->at_least = limit_specs[score->stopped_by].at_least;
    json_object *sizing = js_new_object();
    js_set_whole(sizing, "load", score->load ? (double)score->load : NAN);
    js_set_text(sizing, "stopped_by", limit_specs[score->stopped_by].name);
    js_set_flag(sizing, "at_least", score->at_least);
    js_set(sizing, "slowed_first", probes.count ? first_to_slow(probes) : NULL);
    if (score->load)
        set_consequences(sizing, record, points_at_load(record->points, score->load));
    const char *cause = sizing_stop_in_words(record, score->load);
    if (record->workload.training.batch)
        answer_training(sizing, record, score, cause);
    else if (text_equal(record->workload.metric, FITTED_METRIC))
        answer_copies(sizing, score, cause);
    return sizing;
}
