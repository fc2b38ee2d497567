#include "reports/record/sizing.h"

#include "reports/measure/blame.h"

/* An op kind has slowed when its mean doubles. A cached stat does that by noise alone, so the rise
 * must also matter by itself and beside where the search ended up, and rest on enough ops. */
#define SLOWED_RATIO 2
#define SLOWED_MIN_MS 0.05
#define SLOWED_MIN_SHARE 0.05
#define SLOWED_MIN_OPS 20

/* What ended a search. */
struct stop {
    enum limit limit;
    const struct point *failure; /* the attempt that shows it, or NULL */
};

static struct stop stop_at(const struct point *failure)
{
    return (struct stop){.limit = blame_why_invalid(failure), .failure = failure};
}

/* The load that decides is tried twice. The storage is not blamed if the other try blames aiload.
 */
static struct stop stop_at_probe(struct points probes, const struct point *first)
{
    const struct stop stop = stop_at(first);
    EACH(probe, probes)
        if (stop.limit == LIMIT_STORAGE && probe->load == first->load && !probe->valid &&
            blame_why_invalid(probe) == LIMIT_GENERATOR)
            return (struct stop){.limit = LIMIT_UNCLEAR, .failure = first};
    return stop;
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
        return stop_at_probe(record->probes, lowest);
    if (record->search.capped_by)
        return (struct stop){.limit = record->search.capped_by};
    return (struct stop){.limit = LIMIT_STORAGE};
}

/* The kind whose mean first doubles against its best at lower loads; of several, the worst. */
static struct slowed_op first_to_slow(struct points probes)
{
    const struct ops_by_kind kinds = probes.items[0].ops;
    AUTO_FREE double *best_ms = xcalloc(kinds.count, sizeof *best_ms);
    const double min_rise_ms =
        fmax(SLOWED_MIN_MS, SLOWED_MIN_SHARE * probes.items[probes.count - 1].latency_ms.mean);
    struct slowed_op slowed = {0};
    for (size_t p = 0; p < probes.count && !slowed.op; p++) {
        for (size_t k = 0; k < kinds.count; k++) {
            const struct op_figures *op = point_op(&probes.items[p], kinds.items[k].name);
            if (!op || op->count < SLOWED_MIN_OPS)
                continue;
            const double ms = op->latency_ms.mean;
            if (best_ms[k] > 0 && ms >= fmax(SLOWED_RATIO * best_ms[k], best_ms[k] + min_rise_ms) &&
                ms / best_ms[k] > slowed.ratio)
                slowed = (struct slowed_op){
                    .op = op->name, .load = probes.items[p].load, .ratio = ms / best_ms[k]};
            best_ms[k] = best_ms[k] > 0 ? fmin(best_ms[k], ms) : ms;
        }
    }
    slowed.op = text_clone(slowed.op);
    return slowed;
}

static void set_needs(struct sizing *sizing, const struct record *record)
{
    const struct stored_workload *workload = &record->workload;
    sizing->load = (double)record->score.load;
    sizing->capacity_bytes = sizing->load * workload->full_dataset_bytes_per_job;
    sizing->bytes_written_per_day =
        sizing->load * workload->write_bytes_per_s_per_job * SECONDS_PER_DAY;
    sizing->ladder_command = text_clone(record->search.ladder_command);
    EACH_KIND(kind, workload->has)
        if (kind->add_needs)
            kind->add_needs(sizing, record, points_at_load(record->points, record->score.load));
}

void sizing_derive(struct record *record)
{
    struct score *score = &record->score;
    struct sizing *sizing = &record->sizing;
    struct stop stop = first_stop(record, score->load);
    /* Storage that returned errors is never said to do "at least" its score. */
    if (score_any_failed(record->probes) || score_any_failed(record->points)) {
        score->at_least = false;
        if (limit_specs[stop.limit].at_least)
            stop = (struct stop){.limit = LIMIT_ERRORS};
    }
    if (record->status != RECORD_COMPLETE)
        return;
    sizing->cause = blame_in_words(stop.limit, stop.failure);
    sizing->stopped_by = score->stopped_by = stop.limit;
    sizing->at_least = score->at_least = limit_specs[stop.limit].at_least;
    sizing->load = NAN;
    if (score->load)
        set_needs(sizing, record);
    AUTO_FREE struct points probes = record_probes_by_load(record);
    if (probes.count)
        sizing->slowed_first = first_to_slow(probes);
    AUTO(strings) sentences = {0};
    if (record->lead->answer)
        record->lead->answer(&sentences, sizing, record);
    if (sentences.count)
        sizing->answer = strings_join(&sentences, " ");
}
