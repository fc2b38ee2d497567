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

/* Each kind's part is how far it alone would have moved the mean over all ops. */
static void explain_ops(json_object *why, const struct group *reference, const struct group *group,
                        uint64_t load)
{
    const struct record *run = group->runs.items[0];
    const struct point *point = points_at_load(run->points, load);
    const double whole_ms =
        contrast_of(reference, reference, &(struct figure){METRIC_RESPONSE_TIME, .load = load},
                    CONFIDENCE)
            .mean;
    for (size_t i = 0; point && i < point->ops.count; i++) {
        const char *kind = point->ops.items[i].name;
        const struct contrast change = contrast_of(
            reference, group, &(struct figure){METRIC_RESPONSE_TIME, .load = load, .op = kind},
            contrast_headline_confidence(point->ops.count + 1));
        const bool is_unsure = change.verdict == READS_NOISE_UNKNOWN;
        if (!contrast_differs(&change) && !(is_unsure && fabs(change.percent) >= NOTABLE_PERCENT))
            continue;
        const double share = figure_mean(group, &(struct figure){OPS, .load = load, .op = kind}) /
                             mean_at(group, OPS, load);
        js_append_textf(why,
                        "%s takes %.3g ms, against %.3g (%+.1f%%%s), which moves the mean of all "
                        "ops by %+.1f%%.",
                        kind, change.mean, change.mean - change.difference, change.percent,
                        is_unsure ? ", noise unknown" : "",
                        100 * share * change.difference / whole_ms);
    }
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
                 uint64_t load)
{
    const struct traffic own = traffic_of(group, load);
    json_object *why = js_list(variant, "why");
    js_set(variant, "drives", isnan(own.iops) ? NULL : fields_store(&traffic_fields, &own));
    if (group == reference)
        return;
    if (load) /* at unlike loads, latencies would differ on the same storage */
        explain_ops(why, reference, group, load);
    explain_traffic(why, traffic_of(reference, load), own);
    explain_flush(why, reference, js_get(variant, "flush"));
    explain_stalls(why, reference, group, js_get(variant, "stalls"));
}
