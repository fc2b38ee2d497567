#include "reports/measure/figure_specs.h"

#include <assert.h>

#include "reports/measure/load_kind.h"

static DEFINE_FIELDS(named_figure,
                     {"", offsetof(struct named_figure, value), .type = FIELD_NUMBER});
DEFINE_FIELDS(named_figures, {"", .type = FIELD_MAP, &named_figure_fields});

#define FIGURE(member) .key = #member, .offset = offsetof(struct point, member)
#define LATENCY(member)                                                                            \
    .key = "latency_ms." #member, .offset = offsetof(struct point, latency_ms.member),             \
    .gauge = "latency_seconds", .statistic = #member, .scale = 1e-3,                               \
    .help = "From an op's issue to its completion.", .is_per_op = true

struct figure_spec figure_specs[MAX_FIGURES] = {
    [FIGURE_VALID] = {.key = "valid", .gauge = "valid", .help = "1 if the point met every rule."},
    [FIGURE_OPS] = {FIGURE(ops_per_s), .gauge = "ops_per_second", .help = "Ops that completed."},
    [FIGURE_REQUESTED_OPS] = {FIGURE(requested_ops_per_s), .gauge = "requested_ops_per_second",
                              .help = "Ops that were asked for."},
    [FIGURE_BYTES] = {FIGURE(bytes_per_s), .gauge = "throughput_bytes_per_second",
                      .help = "Bytes read and written."},
    [FIGURE_READ_BYTES] = {FIGURE(read_bytes_per_s), .gauge = "read_bytes_per_second",
                           .help = "Bytes read."},
    [FIGURE_WRITE_BYTES] = {FIGURE(write_bytes_per_s), .gauge = "write_bytes_per_second",
                            .help = "Bytes written."},
    [FIGURE_RESPONSE_TIME] = {LATENCY(mean), .name = "response-time",
                              .heading = "Response time (ms)", .noun = "response time"},
    [FIGURE_P50] = {LATENCY(p50)},
    [FIGURE_P99] = {LATENCY(p99), .name = "p99", .heading = "p99 (ms)",
                    .noun = "99th-percentile latency"},
    [FIGURE_P999] = {LATENCY(p999), .name = "p999", .heading = "p99.9 (ms)",
                     .noun = "99.9th-percentile latency"},
    [FIGURE_MAX_LATENCY] = {LATENCY(max)},
    [FIGURE_ERRORS] = {.key = "errors",
                       .name = "errors",
                       .noun = "errors",
                       .gauge = "errors",
                       .help = "Ops that failed."},
    [FIGURE_CACHE_SHARE] = {FIGURE(cache_share), .direction = NEITHER_IS_BETTER,
                            .gauge = "cache_ratio",
                            .help = "The part of the bytes read that a cache served."},
    [FIGURE_FROM_SCHEDULE] = {FIGURE(from_schedule_ms.mean), .name = "from-schedule",
                              .heading = "From schedule (ms)", .noun = "time from schedule",
                              .is_per_op = true},
    [FIGURE_CPU] = {.name = "cpu",
                    .heading = "CPU an op (us)",
                    .noun = "CPU time for an op",
                    .is_per_op = true},
    [FIGURE_SCORE] = {.name = "score",
                      .heading = "Mean score",
                      .noun = "score",
                      .direction = HIGHER_IS_BETTER},
    [FIGURE_RATE] = {.name = "rate",
                     .heading = "Share of the load achieved",
                     .noun = "achieved rate",
                     .direction = HIGHER_IS_BETTER},
    [FIGURE_STALLS] = {.name = "stalls", .noun = "stalls"},
    [FIGURE_WRITE_BACK] = {.name = "write-back", .noun = "write-back"},
};

/* C cannot join arrays from several files, so the kinds' rows are copied in before main starts. */
__attribute__((constructor)) static void add_figures_of_kinds(void)
{
    enum figure_kind next = FIRST_FIGURE_OF_KINDS;
    for (enum load_kind_id id = 0; id < LOAD_KIND_COUNT; id++) {
        for (const struct figure_spec *row = kind_reports[id]->figures; row && row->key; row++) {
            assert(next < MAX_FIGURES);
            figure_specs[next] = *row;
            figure_specs[next++].load_kind = id;
        }
    }
}

enum figure_kind figure_of_metric(enum compare_metric metric)
{
    enum figure_kind kind = 0;
    while (!text_equal(figure_specs[kind].name, compare_metric_names[metric]))
        kind++;
    return kind;
}

bool figure_applies(enum figure_kind kind, const bool *has)
{
    return kind < FIRST_FIGURE_OF_KINDS || has[figure_specs[kind].load_kind];
}

double figure_in_point(enum figure_kind kind, const struct point *point)
{
    const struct figure_spec *spec = &figure_specs[kind];
    if (!spec->offset)
        return NAN;
    if (kind >= FIRST_FIGURE_OF_KINDS && !kind_reports[spec->load_kind]->is_in_point(&point->parts))
        return NAN;
    return *(const double *)((const char *)point + spec->offset);
}

void add_named_figure(struct named_figures *figures, enum figure_kind kind, double value)
{
    if (!isnan(value))
        *APPEND(*figures) = (struct named_figure){xstrdup(figure_specs[kind].name), value};
}
