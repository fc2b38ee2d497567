/* Paced components: ops fall due on a schedule, and a point is valid if enough of them complete. */
#include "reports/sections/sections.h"

#include "reports/measure/blame.h"
#include "reports/sections/brief.h"

static double achieved_share(uint64_t credited, uint64_t due)
{
    return due ? (double)credited / (double)due : 1;
}

static double share_of_component(const struct measurement *m, uint32_t index)
{
    const struct component_tally *component = &m->tally->components[index];
    if (m->workload->components[index].kind != LOAD_PACED)
        return NAN;
    return achieved_share(component->credited, component->due);
}

static void fill_point(struct point *point, const struct measurement *m)
{
    for (uint32_t c = 0; c < point->components.count; c++)
        point->components.items[c].achieved_fraction = share_of_component(m, c);
}

static bool overall_rate(struct rule_outcome *outcome, const struct measurement *m)
{
    uint64_t due = 0;
    uint64_t credited = 0;
    for (uint32_t c = 0; c < m->tally->component_count; c++) {
        due += m->tally->components[c].due;
        credited += m->tally->components[c].credited;
    }
    outcome->observed = 100 * achieved_share(credited, due);
    outcome->limit = m->workload->limits.overall_rate;
    outcome->detail =
        xasprintf("%" PRIu64 " of %" PRIu64 " ops, with those in flight", credited, due);
    return true;
}

static bool stream_rate(struct rule_outcome *outcome, const struct measurement *m)
{
    outcome->observed = 100 * m->tally->slowest_fraction;
    outcome->limit = m->workload->limits.stream_rate;
    if (m->tally->slowest_fraction < 1)
        outcome->detail = xstrdup(layout_stream_folder(m->workload, m->tally->slowest_stream).text);
    return true;
}

static bool balance(struct rule_outcome *outcome, const struct measurement *m)
{
    double low = INFINITY;
    double high = -INFINITY;
    const char *slowest = NULL;
    const char *fastest = NULL;
    for (uint32_t c = 0; c < m->tally->component_count; c++) {
        const double percent = 100 * share_of_component(m, c);
        if (percent < low) {
            low = percent;
            slowest = m->workload->components[c].name;
        }
        if (percent > high) {
            high = percent;
            fastest = m->workload->components[c].name;
        }
    }
    outcome->observed = high - low;
    outcome->limit = m->workload->limits.balance;
    if (slowest != fastest)
        outcome->detail = xasprintf("%s at %.1f%%, %s at %.1f%%", slowest, low, fastest, high);
    return true;
}

static const struct rule_spec rules[] = {
    {.name = "overall-rate",
     .subject = OF_RATE,
     .observe = overall_rate,
     .wording = "achieved",
     .brief = "the requested ops"},
    {.name = "stream-rate",
     .subject = OF_RATE,
     .observe = stream_rate,
     .wording = "the slowest stream achieved",
     .brief = "the requested ops"},
    {.name = "balance", .subject = OF_SPREAD, .observe = balance},
    {0},
};

static double achieved(const struct point *point)
{
    double worst = NAN;
    EACH(component, point->components)
        worst = fmin(worst, component->achieved_fraction);
    return worst;
}

static double sufficiency(const struct point *point, const struct validity_limits *limits)
{
    (void)limits;
    return point->ops_per_s / point->requested_ops_per_s;
}

static void add_points_table(xmlNode *section, const struct record *record)
{
    const char *metric = record_metric(record);
    /* Only a ladder is held against published tables. A search has one MB throughout. */
    const bool in_published_units = record->kind != KIND_SEARCH;
    xmlNode *table = document_table(section, "");
    document_column(table, true, "Business Metric (%s)", metric);
    document_column(table, true, "Average Latency (msec)");
    document_column(table, true, "%s Ops/Sec", metric);
    document_column(table, true, "%s %s", metric, in_published_units ? "MB/Sec" : "MB/s");
    const bool all_valid = record_all_valid(record);
    if (!all_valid)
        document_column(table, false, "Valid");
    EACH(point, record->points) {
        xmlNode *row = point_row(table, point);
        document_number_cell(row, point->latency_ms.mean, 3);
        document_number_cell(row, point->ops_per_s, point->ops_per_s < 100 ? 1 : 0);
        document_number_cell(
            row, in_published_units ? point->disclosure_mb_per_s : point->bytes_per_s / 1e6, 1);
        if (!all_valid)
            document_cell(row, point->valid ? "yes" : "INVALID");
    }
    if (in_published_units)
        document_paragraph(section, TONE_NOTE,
                           "MB/Sec is KiB/s divided by 1000, as in published tables, so it is "
                           "2.3%% lower than true MB/s. The response time at the top is an average "
                           "over the loads up to the score.");
}

static void add_probe_cells(xmlNode *row, const struct point *probe)
{
    document_number_cell(row, probe->ops_per_s, 0);
    document_number_cell(row, probe->requested_ops_per_s, 0);
}

static char *conclude(const struct record *record)
{
    const struct score *score = &record->score;
    const char *of_what =
        text_equal(record->workload.metric, FITTED_METRIC) ? " of the program" : "";
    if (score->load)
        return xasprintf("This storage carries %s%s%s.", score->at_least ? "at least " : "",
                         record_load_text(record, score->load).text, of_what);
    const struct point *failed = record_failure_at_lowest_load(record);
    if (!failed)
        return xstrdup("There is no score, because the test ended before it had confirmed a load.");
    const struct label load = record_load_text(record, failed->load);
    const bool fell_short = failed->ops_per_s < failed->requested_ops_per_s;
    if (blame_why_invalid(failed) == LIMIT_STORAGE && fell_short)
        return xasprintf(
            "This storage cannot carry %s%s: it did %.0f of the %.0f ops a second that are needed.",
            load.text, of_what, failed->ops_per_s, failed->requested_ops_per_s);
    return xasprintf("There is no score, because the lowest load, %s%s, was not valid.", load.text,
                     of_what);
}

/* Only the search for a recorded program stores its answer in words. */
static void answer(struct strings *sentences, struct sizing *sizing, const struct record *record)
{
    if (!text_equal(record->workload.metric, FITTED_METRIC))
        return;
    strings_take(sentences, conclude(record));
    strings_addf(sentences, "The search was stopped by %s.", sizing->cause);
}

static double mean_latency_ms(const struct point *point)
{
    return point->latency_ms.mean;
}

static void abridge(struct brief *brief, const struct record *record,
                    const struct brief_context *context)
{
    (void)context;
    const struct point *scored = points_at_load(record->points, record->score.load);
    brief_plot(brief, record, "Response time (ms)", mean_latency_ms);
    const struct point *failed = record_failure_at_lowest_load(record);
    if (!scored && failed && blame_why_invalid(failed) != LIMIT_STORAGE)
        brief_append(&brief->answer, "It did %.0f of the %.0f ops a second that are needed.",
                     failed->ops_per_s, failed->requested_ops_per_s);
    if (!scored)
        return;
    const double ms = scored->latency_ms.mean;
    const struct label time = label_of("%.*f ms", ms < 0.1 ? 3 : 2, ms);
    brief_append(&brief->answer, "At that load, the mean response time is %s.", time.text);
    struct brief_figure *figure =
        brief_add_figure(brief, "response_time_ms", "Response time at that load", ms, time.text);
    figure->lower_is_better = figure->is_at_load = figure->is_headline = true;
}

const struct kind_report paced_report = {.fill_point = fill_point,
                                         .rules = rules,
                                         .achieved = achieved,
                                         .sufficiency = sufficiency,
                                         .add_tables = add_points_table,
                                         .margins = "overall-rate stream-rate balance",
                                         .probe_columns = ">Ops/s|>Requested",
                                         .add_probe_cells = add_probe_cells,
                                         .conclude = conclude,
                                         .abridge = abridge,
                                         .is_rehearsed = true,
                                         .answer = answer};
