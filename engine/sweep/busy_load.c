#include "engine/sweep/busy_load.h"

#include "config/limits.h"
#include "engine/io/clock.h"
#include "engine/run/measure.h"
#include "engine/sweep/cell.h"
#include "engine/sweep/variant_mount.h"
#include "reports/measure/blame.h"

#define BUSY_SHARE (2.0 / 3)
#define PROBE_NS (2 * NS_PER_S)
/* The probes end once a load has failed that is at most this much above one that held. */
#define CLOSE_ENOUGH 1.25
/* Of the time limit, for the probes; and of what is then left, for writing data sets again. */
#define PROBING_SHARE 0.25
#define REWRITING_SHARE 0.4

struct prober {
    struct sweep *sweep;
    struct session *session;
    uint32_t held, failed; /* the highest load that held, and the lowest that did not; or 0 */
    uint32_t populated, probes;
    enum limit stopped_by;
    double written_bytes, writing_s;
};

static uint64_t probe_ns(const struct run_options *options)
{
    return MAX(options->runtime_ns, MIN(2 * options->runtime_ns, PROBE_NS));
}

static double seconds_to_write(const struct prober *prober, double jobs)
{
    const double bytes = jobs * (double)layout_job_bytes(&prober->session->plan.workload);
    return prober->written_bytes > 0 ? bytes * prober->writing_s / prober->written_bytes : 0;
}

static bool has_time_for(const struct prober *prober, uint32_t load)
{
    const struct run_options *options = &prober->session->plan.options;
    const double limit_s = sweep_time_limit_s(prober->sweep);
    const struct plan *plan = &prober->session->plan;
    const double needed_s =
        seconds_of(options->warmup_ns +
                   plan_runtime_at(plan, load, options->warmup_ns, probe_ns(options), true)) +
        seconds_to_write(prober,
                         fmax(0, (double)workload_jobs(&plan->workload, load) - prober->populated));
    return sweep_seconds_left(prober->sweep) - needed_s >= (1 - PROBING_SHARE) * limit_s;
}

/* The lower a rate is, the longer its probe and its slices take. */
static bool check_can_compare_at(const struct prober *prober, uint32_t load, struct error *error)
{
    const struct plan *plan = &prober->session->plan;
    const double window_s =
        seconds_of(workload_window_at(&plan->workload, load, plan->options.warmup_ns).min_ns);
    const double needed_s =
        window_s * (1 + (double)prober->sweep->matrix.variants.count / BUSY_SHARE);
    if (needed_s <= fmax(0, sweep_seconds_left(prober->sweep)))
        return true;
    return refuse(
        error, "time-limit-too-short",
        "no load above %s has held, and comparing at so low a load would take another %s; "
        "raise --time-limit",
        load_text(load, plan->workload.metric).text, format_duration(ceil(needed_s)).text);
}

/* `cause` gets LIMIT_NONE if the load held. */
static bool probe(struct prober *prober, uint32_t load, enum limit *cause, struct error *error)
{
    const struct plan *plan = &prober->session->plan;
    const struct label title =
        label_of("choosing the load, %s", load_text(load, plan->workload.metric).text);
    const struct point_order order = {.workload = &plan->workload,
                                      .load = load,
                                      .warmup_ns = plan->options.warmup_ns,
                                      .runtime_ns = probe_ns(&plan->options),
                                      .is_probe = true,
                                      .slicing = &(struct slicing){.turn = prober->probes++},
                                      .title = title.text};
    AUTO(point) point = {0};
    if (!measure_point(&prober->session->testbed, &order, &point, error))
        return false;
    prober->populated = MAX(prober->populated, workload_jobs(&plan->workload, load));
    prober->written_bytes += (double)point.populating.bytes;
    prober->writing_s += point.populating.bytes ? point.populating.seconds : 0;
    *cause = point.valid ? LIMIT_NONE : blame_why_invalid(&point);
    return true;
}

/* 0 once the answer is close enough. */
static uint32_t next_load(const struct prober *prober, uint32_t cap)
{
    const uint32_t first =
        MAX(1u, workload_demands(&prober->session->plan.workload).first_probe_load);
    if (!prober->failed)
        return prober->held == cap ? 0 : MIN(prober->held ? 2 * prober->held : first, cap);
    if (prober->failed <= fmax(prober->held + 1, CLOSE_ENOUGH * prober->held))
        return 0;
    return (prober->held + prober->failed) / 2;
}

static bool find_what_it_carries(struct prober *prober, struct error *error)
{
    const struct load_choice *choice = &prober->sweep->state.load_choice;
    prober->stopped_by = choice->capped_by;
    for (uint32_t load; (load = next_load(prober, (uint32_t)MIN(choice->cap, MAX_JOBS)));) {
        if (prober->held && !has_time_for(prober, load)) {
            prober->stopped_by = prober->failed ? prober->stopped_by : LIMIT_TIME;
            return true;
        }
        enum limit cause = LIMIT_NONE;
        if ((!prober->held && !check_can_compare_at(prober, load, error)) ||
            !probe(prober, load, &cause, error))
            return false;
        /* One hiccup at a low load would make the whole comparison idle. */
        if (cause && !prober->failed && !probe(prober, load, &cause, error))
            return false;
        if (cause) {
            prober->failed = load;
            prober->stopped_by = cause;
        } else {
            prober->held = load;
        }
    }
    return true;
}

/* Where file systems take turns on the devices, each round writes every data set again. */
static double affordable_load(const struct prober *prober)
{
    const struct matrix *matrix = &prober->sweep->matrix;
    const double job_s = seconds_to_write(prober, (double)(matrix->families * MIN_LONG_ROUNDS));
    if (!matrix->rebuilds || job_s == 0 ||
        workload_demands(&prober->session->plan.workload).load_is_a_rate)
        return INFINITY;
    return floor(REWRITING_SHARE * sweep_seconds_left(prober->sweep) / job_s);
}

static void set_load(struct sweep *sweep, const struct prober *prober, const char *label)
{
    struct load_choice *choice = &sweep->state.load_choice;
    const double busy = fmax(1, round(BUSY_SHARE * prober->held));
    const uint32_t load = (uint32_t)fmax(1, fmin(busy, affordable_load(prober)));
    choice->probed = xstrdup(label);
    choice->carried = prober->held;
    choice->stopped_by = prober->stopped_by;
    choice->lowered_by = load < busy ? LIMIT_TIME : LIMIT_NONE;
    sweep_set_load(sweep, load);
    sweep_fit_slices(sweep, &prober->session->plan.workload);
    observer_say(sweep->observer, "%s held a load of %u, so the variants are compared at %s", label,
                 prober->held, load_text(load, prober->session->plan.workload.metric).text);
}

/* The probes' further jobs would leave this mount fuller than the others. A set that was there
 * before them may serve other runs, and so stays. */
static bool remove_probed_set(const struct sweep *sweep, const struct plan *plan, const char *name,
                              struct set_listings before, struct error *error)
{
    EACH(set, before)
        if (text_equal(set->name, name))
            return true;
    AUTO(clean_outcome) outcome = {0};
    const struct clean_order order = {plan->options.mounts, name, &plan->options.store,
                                      sweep->observer};
    return plan->store->clean(&order, &outcome, error);
}

static bool probe_variant(struct sweep *sweep, const struct variant *variant, struct error *error)
{
    if (!variant_begin_turn(sweep, variant, error))
        return false;
    AUTO(cell) cell;
    const struct plan *plan = &cell.session.plan;
    if (!cell_plan(&cell, sweep, variant, NULL, error))
        return false;
    AUTO(set_listings) before = {0};
    const bool is_listed =
        plan->store->list_sets(cell.folder, &plan->options.store, &before, IGNORED);
    struct prober prober = {.sweep = sweep, .session = &cell.session};
    if (!testbed_open(&cell.session.testbed, plan, sweep->observer, error) ||
        !find_what_it_carries(&prober, error))
        return false;
    AUTO_FREE char *name = xstrdup(basename(cell.session.testbed.sets[0].path));
    testbed_close(&cell.session.testbed);
    if (variant->folder && is_listed && !remove_probed_set(sweep, plan, name, before, error))
        return false;
    set_load(sweep, &prober, variant->label);
    return true;
}

/* If the reference cannot be mounted, the slices will go on without it, and so the next stands in.
 */
bool busy_load_choose(struct sweep *sweep, struct error *error)
{
    const struct variants variants = sweep->matrix.variants;
    EACH(variant, variants) {
        struct error failure = {0};
        const bool is_chosen = probe_variant(sweep, variant, &failure);
        if (!variant_end_turn(sweep, variant, &(struct flush){0}, error))
            return false;
        if (failure.status == STATUS_SIGNAL)
            return fail_interrupted(error);
        if (!is_chosen && text_equal(failure.code, "time-limit-too-short")) {
            *error = failure;
            return false;
        }
        if (!is_chosen && variant + 2 >= variants.items + variants.count)
            return fail(error, "%s: %s", variant->label, failure.message);
        /* The probes have aged its file system, which would be unfair to it or to the others. */
        if (!variant_destroy_file_system(sweep, error))
            return false;
        if (is_chosen)
            break;
    }
    return true;
}
