#include "reports/compare/why.h"

#include "reports/compare/profile.h"
#include "reports/measure/blame.h"

/* Where noise is unknown, a smaller change is not worth a line. */
#define NOTABLE_PERCENT 10
/* The drives' traffic is all but fixed by the workload, so a change can be sure and yet tiny. */
#define NOTABLE_TRAFFIC_RATIO 1.1

static struct traffic traffic_of(const struct group *group, uint64_t load)
{
    struct traffic traffic = {
        .load = load ? (double)load : figure_mean_at(group, FIGURE_SCORE, 0),
        .iops = figure_mean_at(group, FIGURE_DRIVE_IOPS, load),
        .read_iops = figure_mean_at(group, FIGURE_DRIVE_READ_IOPS, load),
        .write_iops = figure_mean_at(group, FIGURE_DRIVE_WRITE_IOPS, load),
        .read_bytes_per_s = figure_mean_at(group, FIGURE_DRIVE_READ_BYTES, load),
        .write_bytes_per_s = figure_mean_at(group, FIGURE_DRIVE_WRITE_BYTES, load)};
    traffic.bytes_per_s = traffic.read_bytes_per_s + traffic.write_bytes_per_s;
    traffic.requests_per_op = traffic.iops / figure_mean_at(group, FIGURE_OPS, load);
    traffic.bytes_per_op = traffic.bytes_per_s / figure_mean_at(group, FIGURE_OPS, load);
    traffic.request_bytes = traffic.bytes_per_s / traffic.iops;
    traffic.read_request_bytes = traffic.read_bytes_per_s / traffic.read_iops;
    traffic.write_request_bytes = traffic.write_bytes_per_s / traffic.write_iops;
    return traffic;
}

static bool is_far_apart(double a, double b)
{
    return a > NOTABLE_TRAFFIC_RATIO * b || b > NOTABLE_TRAFFIC_RATIO * a;
}

static void explain_traffic(struct strings *why, struct traffic theirs, struct traffic own)
{
    if (is_far_apart(theirs.requests_per_op, own.requests_per_op))
        strings_addf(why,
                     "The drives got %.0f IOPS in requests of %s, against %.0f in requests of %s.",
                     own.iops, format_size(own.request_bytes).text, theirs.iops,
                     format_size(theirs.request_bytes).text);
    if (is_far_apart(theirs.bytes_per_op, own.bytes_per_op))
        strings_addf(why, "The drives moved %s for each op, against %s.",
                     format_size(own.bytes_per_op).text, format_size(theirs.bytes_per_op).text);
}

/* A kind of op, and its part in the difference. */
struct mover {
    const char *kind;
    struct contrast change;
    double percent; /* how far it alone would have moved the mean over all ops */
};
DECLARE_LIST(movers, struct mover);

static int compare_movers(const void *a, const void *b)
{
    const double first = fabs(((const struct mover *)a)->percent);
    const double second = fabs(((const struct mover *)b)->percent);
    return (first < second) - (first > second);
}

/* The largest first. */
static struct movers movers_at(const struct overlap *overlap, uint64_t load, double confidence)
{
    const struct group *reference = &overlap->reference;
    const struct group *variant = &overlap->variant;
    const struct ops_by_kind ops = points_at_load(variant->runs.items[0]->points, load)->ops;
    struct figure latency = {.kind = FIGURE_RESPONSE_TIME, .load = load};
    const double whole_ms = contrast_of(reference, reference, &latency, confidence).mean;
    struct movers movers = {0};
    EACH(op, ops) {
        latency.op = op->name;
        const struct contrast change = contrast_of(
            reference, variant, &latency, fmax(confidence, confidence_for_each_of(ops.count)));
        const struct figure rate = {.kind = FIGURE_OPS, .load = load, .op = op->name};
        const double share =
            figure_mean(variant, &rate) / figure_mean_at(variant, FIGURE_OPS, load);
        const double percent = 100 * share * change.difference / whole_ms;
        if (!isnan(percent))
            *APPEND(movers) = (struct mover){op->name, change, percent};
    }
    if (movers.count)
        qsort(movers.items, movers.count, sizeof *movers.items, compare_movers);
    return movers;
}

static const char *remark_on_noise(const struct contrast *change)
{
    if (change->verdict == READS_NOISE_UNKNOWN)
        return ", noise unknown";
    return contrast_differs(change) ? "" : ", within its noise";
}

/* The largest part is named even if it is unsure, or a small sure one could pass for the cause. */
static void explain_ops(struct strings *why, struct movers movers)
{
    bool any_differs = false;
    EACH(mover, movers)
        any_differs |= contrast_differs(&mover->change);
    EACH(mover, movers) {
        const struct contrast *change = &mover->change;
        const bool is_worth_naming_unsure =
            change->verdict == READS_NOISE_UNKNOWN || (any_differs && mover == movers.items);
        if (contrast_differs(change) ||
            (is_worth_naming_unsure && fabs(change->percent) >= NOTABLE_PERCENT))
            strings_addf(why,
                         "Each %s takes %.3g ms, against %.3g ms (%+.1f%%%s). That alone changes "
                         "the mean response time by %+.1f%%.",
                         mover->kind, change->mean, contrast_reference_mean(change),
                         change->percent, remark_on_noise(change), mover->percent);
    }
}

/* Other programs' I/O on a shared drive comes and goes. */
static bool traffic_is_alike(const struct overlap *overlap, uint64_t load)
{
    static const enum figure_kind kinds[] = {FIGURE_DRIVE_IOPS, FIGURE_DRIVE_READ_BYTES,
                                             FIGURE_DRIVE_WRITE_BYTES};
    if (!overlap->variant.rounds.count)
        return false;
    EACH_IN_ARRAY(kind, kinds) {
        const struct contrast traffic = contrast_of(&overlap->reference, &overlap->variant,
                                                    &(struct figure){.kind = *kind, .load = load},
                                                    confidence_for_each_of(COUNT_OF(kinds)));
        if (traffic.verdict != READS_ALIKE)
            return false;
    }
    return true;
}

/* The drives' traffic then says little about the variant. */
static bool shared_its_drives(const struct group *group)
{
    EACH(run, group->runs)
        EACH(point, (*run)->points)
            if (point_shared_drives(point))
                return true;
    return false;
}

static void explain_stops(struct strings *why, const struct group *group)
{
    AUTO(strings) limits = {0};
    EACH(run, group->runs)
        if ((*run)->kind == KIND_SEARCH && (*run)->score.at_least)
            strings_add_once(&limits, limit_specs[(*run)->score.stopped_by].name);
    AUTO_FREE char *list = strings_join(&limits, ", ");
    if (limits.count)
        strings_addf(why, "Searches of %s stopped short of the storage's limit, on: %s.",
                     group->label, list);
}

static struct label flush_text(double seconds, double bytes)
{
    if (isnan(bytes))
        return label_of("%.1f ms", 1000 * seconds);
    return label_of("%s (flushed in %.1f ms)", format_size(round(bytes)).text, 1000 * seconds);
}

static void explain_flush(struct compared_variant *variant, const struct group *reference)
{
    const struct flush_summary *flush = &variant->flush;
    if (!verdict_differs(flush->against_reference))
        return;
    strings_addf(&variant->why, "It leaves %s to write after a slice: %s, against %s.",
                 excess_names[flush->against_reference],
                 flush_text(flush->seconds, flush->bytes).text,
                 flush_text(figure_mean_at(reference, FIGURE_FLUSH_SECONDS, 0),
                            figure_mean_at(reference, FIGURE_FLUSH_BYTES, 0))
                     .text);
}

static void explain_stalls(struct compared_variant *variant, const struct group *reference)
{
    const struct stalls *stalls = &variant->stalls;
    if (!stalls->matter)
        return;
    strings_addf(&variant->why,
                 "%s stalled in %" PRIu64 " of the %" PRIu64 " rounds, and %s in %" PRIu64
                 ", which %s chance. With every slice counted in full, the difference is %+.1f%%.",
                 variant->label, stalls->own, variant->rounds, reference->label, stalls->reference,
                 verdict_differs(stalls->beyond_chance) ? "is not" : "may be",
                 stalls->plain_mean_percent);
}

/* The highest that was compared, or else that both measured. 0 stands for each run's own score. */
static uint64_t load_to_explain(const struct overlap *overlap)
{
    struct group both[] = {overlap->reference, overlap->variant};
    if (group_is_of_searches(&overlap->variant))
        return 0;
    if (overlap->loads.count)
        return overlap->loads.items[overlap->loads.count - 1];
    AUTO(counts) shared = profile_shared_loads((struct groups){both, COUNT_OF(both)});
    return shared.count ? shared.items[shared.count - 1] : 0;
}

void why_explain(struct compared_variant *variant, const struct matchup *matchup,
                 const struct overlap *overlap)
{
    const uint64_t load = load_to_explain(overlap);
    const struct traffic reference_traffic = traffic_of(&overlap->reference, load);
    if (matchup->variant == matchup->reference) {
        variant->drives = reference_traffic;
        return;
    }
    variant->drives = traffic_of(&overlap->variant, load);
    explain_stops(&variant->why, matchup->reference);
    explain_stops(&variant->why, matchup->variant);
    /* At unlike loads, latencies would differ on the same storage. */
    if (load && matchup->question.metric != FIGURE_CPU && !matchup_has_unlike_ops(matchup)) {
        AUTO_FREE struct movers movers = movers_at(overlap, load, matchup->confidence);
        explain_ops(&variant->why, movers);
    }
    if (!traffic_is_alike(overlap, load) && !shared_its_drives(&overlap->reference) &&
        !shared_its_drives(&overlap->variant))
        explain_traffic(&variant->why, reference_traffic, variant->drives);
    explain_flush(variant, matchup->reference);
    explain_stalls(variant, matchup->reference);
}
