#include "reports/compare/why.h"

#include "config/base/json.h"

/* Where noise is unknown, a smaller change is not worth a line. */
#define NOTABLE_PERCENT 10
/* The drives' traffic is all but fixed by the workload, so a change can be sure and yet tiny. */
#define NOTABLE_TRAFFIC_RATIO 1.1

/* What the drives beneath a variant did. NAN where none was counted. */
struct traffic {
    double load, iops, bytes_per_s, requests_per_op, bytes_per_op, request_bytes;
    double read_iops, read_bytes_per_s, read_request_bytes;
    double write_iops, write_bytes_per_s, write_request_bytes;
};

static DEFINE_FIELDS(traffic, WHOLE(traffic, load),
                     FIELDS(traffic, iops, bytes_per_s, requests_per_op, bytes_per_op,
                            request_bytes),
                     FIELDS(traffic, read_iops, read_bytes_per_s, read_request_bytes),
                     FIELDS(traffic, write_iops, write_bytes_per_s, write_request_bytes));

static double mean_at(const struct group *group, unsigned what, uint64_t load)
{
    return figure_mean(group, &(struct figure){what, .load = load});
}

static struct traffic traffic_of(const struct group *group, uint64_t load)
{
    struct traffic traffic = {.load = load ? (double)load : mean_at(group, METRIC_SCORE, 0),
                              .iops = mean_at(group, DRIVE_IOPS, load),
                              .read_iops = mean_at(group, DRIVE_READ_IOPS, load),
                              .write_iops = mean_at(group, DRIVE_WRITE_IOPS, load),
                              .read_bytes_per_s = mean_at(group, DRIVE_READ_BYTES, load),
                              .write_bytes_per_s = mean_at(group, DRIVE_WRITE_BYTES, load)};
    traffic.bytes_per_s = traffic.read_bytes_per_s + traffic.write_bytes_per_s;
    traffic.requests_per_op = traffic.iops / mean_at(group, OPS, load);
    traffic.bytes_per_op = traffic.bytes_per_s / mean_at(group, OPS, load);
    traffic.request_bytes = traffic.bytes_per_s / traffic.iops;
    traffic.read_request_bytes = traffic.read_bytes_per_s / traffic.read_iops;
    traffic.write_request_bytes = traffic.write_bytes_per_s / traffic.write_iops;
    return traffic;
}

static bool is_far_apart(double a, double b)
{
    return a > NOTABLE_TRAFFIC_RATIO * b || b > NOTABLE_TRAFFIC_RATIO * a;
}

static void explain_traffic(json_object *why, struct traffic theirs, struct traffic own)
{
    if (is_far_apart(theirs.requests_per_op, own.requests_per_op))
        js_append_textf(
            why, "The drives got %.0f IOPS in requests of %s, against %.0f in requests of %s.",
            own.iops, format_size(own.request_bytes).text, theirs.iops,
            format_size(theirs.request_bytes).text);
    if (is_far_apart(theirs.bytes_per_op, own.bytes_per_op))
        js_append_textf(why, "The drives moved %s for each op, against %s.",
                        format_size(own.bytes_per_op).text, format_size(theirs.bytes_per_op).text);
}

struct mover {
    const char *kind;
    struct contrast change;
    double percent; /* how far it alone would have moved the mean over all ops */
};

static int compare_movers(const void *a, const void *b)
{
    const double first = fabs(((const struct mover *)a)->percent);
    const double second = fabs(((const struct mover *)b)->percent);
    return (first < second) - (first > second);
}

/* The largest part is named even if it is unsure, or a small sure one could pass for the cause. */
static void explain_ops(json_object *why, const struct group *reference, const struct group *group,
                        uint64_t load)
{
    const struct point *point = points_at_load(group->runs.items[0]->points, load);
    const double whole_ms =
        contrast_of(reference, reference, &(struct figure){METRIC_RESPONSE_TIME, .load = load},
                    CONFIDENCE)
            .mean;
    struct mover movers[OP_KIND_COUNT];
    size_t count = 0;
    for (size_t i = 0; point && i < MIN(point->ops.count, OP_KIND_COUNT); i++) {
        const char *kind = point->ops.items[i].name;
        const struct contrast change = contrast_of(
            reference, group, &(struct figure){METRIC_RESPONSE_TIME, .load = load, .op = kind},
            contrast_headline_confidence(point->ops.count + 1));
        const double share = figure_mean(group, &(struct figure){OPS, .load = load, .op = kind}) /
                             mean_at(group, OPS, load);
        movers[count] = (struct mover){kind, change, 100 * share * change.difference / whole_ms};
        count += isnan(movers[count].percent) ? 0 : 1;
    }
    qsort(movers, count, sizeof *movers, compare_movers);
    const bool any_differs =
        ANY(for (size_t i = 0; i < count; i++), contrast_differs(&movers[i].change));
    for (const struct mover *mover = movers; mover < movers + count; mover++) {
        const struct contrast *change = &mover->change;
        const bool is_unknown = change->verdict == READS_NOISE_UNKNOWN;
        const bool is_notable = fabs(change->percent) >= NOTABLE_PERCENT &&
                                (is_unknown || (any_differs && mover == movers));
        if (contrast_differs(change) || is_notable)
            js_append_textf(
                why,
                "%s takes %.3g ms, against %.3g (%+.1f%%%s), which moves the mean of all "
                "ops by %+.1f%%.",
                mover->kind, change->mean, change->mean - change->difference, change->percent,
                is_unknown                 ? ", noise unknown"
                : contrast_differs(change) ? ""
                                           : ", within its noise",
                mover->percent);
    }
}

/* Other programs' I/O on a shared drive comes and goes. */
static bool traffic_is_alike(const struct group *reference, const struct group *group,
                             uint64_t load)
{
    static const unsigned figures[] = {DRIVE_IOPS, DRIVE_READ_BYTES, DRIVE_WRITE_BYTES};
    return group->rounds.count &&
           ALL(EACH_IN_ARRAY(what, figures),
               contrast_of(reference, group, &(struct figure){*what, .load = load},
                           contrast_headline_confidence(COUNT_OF(figures) + 1))
                       .verdict == READS_ALIKE);
}

static void explain_stops(json_object *why, const struct group *group)
{
    AUTO(strings) limits = {0};
    EACH(run, group->runs)
        if ((*run)->score.at_least)
            strings_add_once(&limits, limit_specs[(*run)->score.stopped_by].name);
    AUTO_FREE char *list = strings_join(&limits, ", ");
    if (limits.count)
        js_append_textf(why, "Searches of %s stopped short of the storage's limit, on: %s.",
                        group->label, list);
}

static void explain_flush(json_object *why, const struct group *reference, json_object *flush)
{
    const double their_bytes = mean_at(reference, FLUSH_BYTES, 0);
    if (!js_text(flush, "against_reference"))
        return;
    js_append_textf(why, "It leaves %s to write after a slice: %.1f ms%s, against %.1f ms%s.",
                    js_text(flush, "against_reference"), 1000 * js_number(flush, "seconds"),
                    js_get(flush, "bytes")
                        ? label_of(" for %s", format_size(js_number(flush, "bytes")).text).text
                        : "",
                    1000 * mean_at(reference, FLUSH_SECONDS, 0),
                    isnan(their_bytes) ? ""
                                       : label_of(" for %s", format_size(their_bytes).text).text);
}

static void explain_stalls(json_object *why, const struct group *reference,
                           const struct group *group, json_object *stalls)
{
    if (js_flag(stalls, "matter"))
        js_append_textf(
            why,
            "%s stalled in %" PRIu64 " of the %zu rounds, and %s in %" PRIu64
            ", which %s chance. With every slice counted in full, the difference is %+.1f%%.",
            group->label, js_count(stalls, "own"), group->rounds.count, reference->label,
            js_count(stalls, "reference"),
            js_text(stalls, "against_reference") ? "is not" : "may be",
            js_number(stalls, "plain_mean_percent"));
}

void why_explain(json_object *variant, const struct group *reference, const struct group *group,
                 uint64_t load, const struct question *question)
{
    const struct traffic own = traffic_of(group, load);
    json_object *why = js_list(variant, "why");
    js_set(variant, "drives", isnan(own.iops) ? NULL : fields_store(&traffic_fields, &own));
    if (group == reference)
        return;
    if (question->of_searches) {
        explain_stops(why, reference);
        explain_stops(why, group);
    }
    if (load && question->metric !=
                    METRIC_CPU) /* at unlike loads, latencies would differ on the same storage */
        explain_ops(why, reference, group, load);
    if (!traffic_is_alike(reference, group, load))
        explain_traffic(why, traffic_of(reference, load), own);
    explain_flush(why, reference, js_get(variant, "flush"));
    explain_stalls(why, reference, group, js_get(variant, "stalls"));
}
