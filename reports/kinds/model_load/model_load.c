/* Model loading: how long a server takes to read its model from a cold cache. */
#include "workloads/kinds/model_load.h"
#include "reports/kinds/model_load/answer.h"
#include "reports/kinds/model_load/remedy.h"
#include "reports/measure/figure_specs.h"
#include "reports/record/warnings.h"
#include "reports/sections/brief.h"
#include "workloads/models/models.h"

DEFINE_FIELDS(model_load_figures,
              FIELDS(model_load_figures, count, rounds, bytes, measured_bytes, estimated),
              FIELDS(model_load_figures, seconds, min_seconds, max_seconds, all_seconds),
              FIELDS(model_load_figures, bytes_per_s, measured_share, between_seconds,
                     reading_share, cpu_share),
              LIST(model_load_figures, round_seconds, number));
DEFINE_FIELDS(stored_model_load,
              FIELDS(stored_model_load, size_bytes, measured_bytes, shards, method),
              FIELDS(stored_model_load, readers, transfer_bytes, bucket_readers,
                     bucket_transfer_bytes, within_s));

static const struct figure_spec figures[] = {
    {KIND_FIGURE(model_load.seconds), .name = "model-load", .heading = "Model load time (s)",
     .noun = "model load time", .detail = "load s", .caption = "Load time against servers",
     .column = "model_load_seconds", .gauge = "model_load_seconds",
     .help = "The mean time to load the whole model. It is an estimate unless "
             "aiload_model_load_measured_ratio is 1.",
     .is_judged = true},
    {KIND_FIGURE(model_load.max_seconds), .column = "model_load_max_seconds",
     .gauge = "model_load_max_seconds",
     .help = "The longest of those loads, and likewise an estimate."},
    {KIND_FIGURE(model_load.measured_share), .column = "model_load_measured_share",
     .gauge = "model_load_measured_ratio", .direction = NEITHER_IS_BETTER,
     .help = "The part of the model that was read. Below 1, its load times are estimates."},
    {0},
};

static bool is_in_point(const struct point_parts *parts)
{
    return parts->model_load.bytes > 0;
}

static bool is_in_workload(const struct workload_parts *parts)
{
    return parts->model_load.size_bytes > 0;
}

static void merge_tally(struct tally_parts *into, const struct tally_parts *from)
{
    if (from->model_load.rounds)
        into->model_load = from->model_load;
}

static double scale_of(const struct measurement *m)
{
    return (double)m->workload->model_load.size_bytes /
           (double)model_load_measured_bytes(m->workload);
}

static double all_seconds(const struct measurement *m)
{
    const struct model_load_tally *tally = &m->tally->parts.model_load;
    return scale_of(m) * tally->rounds_s / (double)tally->rounds;
}

static void fill_point(struct point *point, const struct measurement *m)
{
    const struct model_load_tally *tally = &m->tally->parts.model_load;
    const double scale = tally->rounds ? scale_of(m) : NAN;
    struct model_load_figures *loads = &point->parts.model_load;
    *loads = (struct model_load_figures){.count = tally->rounds * m->load,
                                         .rounds = tally->rounds,
                                         .bytes = m->workload->model_load.size_bytes,
                                         .measured_bytes = model_load_measured_bytes(m->workload),
                                         .estimated = scale_of(m) > 1,
                                         .measured_share = 1 / scale_of(m),
                                         .min_seconds = scale * tally->min_s,
                                         .max_seconds = scale * tally->max_s,
                                         .all_seconds = all_seconds(m)};
    loads->between_seconds = m->parts.model_load.between_seconds;
    loads->reading_share = fmin(1, tally->reading_s / (m->window_s + loads->between_seconds));
    loads->cpu_share = fmin(1, tally->cpu_s / tally->sum_s);
    loads->seconds = scale * tally->sum_s / (double)loads->count;
    loads->bytes_per_s = (double)loads->bytes / loads->seconds;
    for (size_t i = 0; i < MIN(tally->rounds, COUNT_OF(tally->first_rounds_s)); i++)
        *APPEND(loads->round_seconds) = scale * tally->first_rounds_s[i];
    /* Each load starts cold, so the latency is not meant to be steady. */
    point->steady.range_percent = NAN;
}

static double halted_seconds(const struct point *point)
{
    return fmax(0, point->parts.model_load.between_seconds);
}

static bool in_time(struct rule_outcome *outcome, const struct measurement *m)
{
    const double within_s = seconds_of(m->workload->model_load.within_ns);
    if (within_s == 0 || !m->tally->parts.model_load.rounds)
        return false;
    outcome->observed = 100 * within_s / all_seconds(m);
    outcome->limit = 100;
    outcome->detail = xasprintf("%s%s, where %s is allowed", scale_of(m) > 1 ? "an estimated " : "",
                                format_seconds(all_seconds(m)).text, format_seconds(within_s).text);
    return true;
}

static const struct rule_spec rules[] = {
    {.name = "load-time",
     .subject = OF_RATE,
     .observe = in_time,
     .wording = "the last server loaded at",
     .brief = "the speed that is needed"},
    {0},
};

static double achieved(const struct point *point)
{
    const struct rule_outcome *rule = rules_find(point->rules, "load-time");
    if (!point->parts.model_load.count)
        return NAN;
    return rule ? fmin(1, rule->observed / 100) : 1;
}

static double sufficiency(const struct point *point, const struct validity_limits *limits)
{
    (void)limits;
    return achieved(point);
}

static void warn(struct warning_list *warnings, const struct record *record)
{
    const struct stored_model_load *model = &record->workload.parts.model_load;
    if (model->measured_bytes < model->size_bytes)
        add_warning(warnings, "model-load-estimated",
                    "The load times are estimates: each load read %s of the model's %s, and its "
                    "time was scaled up.",
                    format_size((double)model->measured_bytes).text,
                    format_size((double)model->size_bytes).text);
}

static struct label pattern_text(uint64_t readers, uint64_t transfer_bytes)
{
    return label_of("%" PRIu64 " %s %s at a time", readers,
                    readers == 1 ? "thread reads" : "threads read",
                    format_size((double)transfer_bytes).text);
}

static char *method_text(const struct stored_model_load *model)
{
    const struct label of_files = pattern_text(model->readers, model->transfer_bytes);
    const struct label of_objects =
        pattern_text(model->bucket_readers, model->bucket_transfer_bytes);
    if (text_equal(model->method, "mmap"))
        return xasprintf("%s, through mmap", of_files.text);
    if (text_equal(of_files.text, of_objects.text))
        return xstrdup(of_files.text);
    return xasprintf("%s; from a bucket, %s", of_files.text, of_objects.text);
}

static void describe(xmlNode *section, const struct stored_workload *workload)
{
    const struct stored_model_load *model = &workload->parts.model_load;
    AUTO_FREE char *method = method_text(model);
    document_field(section, "Model", "%s for each server",
                   model_size_text(MODEL_WEIGHTS, model->size_bytes).text);
    document_field(section, "Each load reads", "%s, in %" PRIu64 " file%s%s",
                   format_size((double)model->measured_bytes).text, model->shards,
                   plural(model->shards),
                   model->measured_bytes < model->size_bytes ? ", so the times are estimates" : "");
    document_field(section, "Method", "%s", method);
    if (model->within_s > 0)
        document_field(section, "To be valid",
                       "the last server must have loaded within %s, on average",
                       format_seconds(model->within_s).text);
}

static void add_method(struct tags *facts, const struct stored_workload *workload)
{
    const struct stored_model_load *model = &workload->parts.model_load;
    AUTO_FREE char *method = method_text(model);
    facts_add(facts, "model", format_size((double)model->size_bytes).text);
    facts_add(facts, "loader", method);
    facts_add(facts, "bound on the load time",
              model->within_s > 0 ? format_seconds(model->within_s).text : "none");
}

static void add_times(struct chart *chart, const char *name, struct points points, bool of_last)
{
    if (points.count)
        chart_series(chart, name);
    EACH(point, points)
        chart_mark(chart, (double)point->load,
                   of_last ? point->parts.model_load.all_seconds : point->parts.model_load.seconds,
                   !point->valid);
}

static void draw(xmlNode *section, const struct record *record)
{
    const struct stored_model_load *model = &record->workload.parts.model_load;
    const char *axis =
        model->measured_bytes < model->size_bytes ? "Estimated load time (s)" : "Load time (s)";
    if (record->points.count + record->probes.count > 1) {
        AUTO_FREE struct points probes = record_probes_by_load(record);
        struct chart chart = chart_new("Servers that load at once", axis);
        chart.limit = model->within_s > 0 ? model->within_s : 0;
        add_times(&chart, "mean", record->points, false);
        add_times(&chart, "last server", record->points, true);
        add_times(&chart, "probes", probes, true);
        chart_draw(&chart, document_figure(section, "Load time against servers"));
    }
    struct chart chart = chart_new("Round", axis);
    EACH(point, record->points) {
        const struct numbers rounds = point->parts.model_load.round_seconds;
        if (rounds.count < 2 || chart.series.count == CHART_COLOURS)
            continue;
        chart_series(&chart, record_place(record, point).text);
        EACH(seconds, rounds)
            chart_mark(&chart, (double)(seconds - rounds.items + 1), *seconds, false);
    }
    if (chart.series.count)
        chart_draw(&chart, document_figure(section, "Load time, round by round"));
}

static void add_time_cell(xmlNode *row, const struct model_load_figures *loads, double seconds)
{
    document_cell(row, "%s%s", loads->estimated && loads->count ? "~" : "",
                  format_number(seconds, seconds < 10 ? 3 : 1).text);
}

static void add_tables(xmlNode *section, const struct record *record)
{
    xmlNode *table = document_table(section, ">Servers|>Loads|>Mean (s)|>Fastest (s)|>Slowest "
                                             "(s)|>GB/s each|>GB/s in all|>Cache share|Valid");
    EACH(point, record->points) {
        const struct model_load_figures *loads = &point->parts.model_load;
        xmlNode *row = point_row(table, point);
        document_number_cell(row, loads->count, 0);
        add_time_cell(row, loads, loads->seconds);
        add_time_cell(row, loads, loads->min_seconds);
        add_time_cell(row, loads, loads->max_seconds);
        document_number_cell(row, loads->bytes_per_s / 1e9, 3);
        document_number_cell(row, point->read_bytes_per_s / 1e9, 3);
        document_percent_cell(row, point->cache_share);
        document_text_cell(row, point->valid ? "yes" : "INVALID");
    }
    document_paragraph(
        section, TONE_NOTE,
        "The seconds are for the whole model, and ~ marks an estimate. %s The copy to an "
        "accelerator and the server's own start-up are not emulated. A GB is 10^9 bytes.",
        record_is_of_bucket(record)
            ? "aiload cannot empty the cache of a bucket's server."
            : "Each load starts with the files evicted from this host's page cache.");
}

static void add_probe_cells(xmlNode *row, const struct point *probe)
{
    add_time_cell(row, &probe->parts.model_load, probe->parts.model_load.all_seconds);
    document_number_cell(row, probe->read_bytes_per_s / 1e6, 0);
}

static void abridge(struct brief *brief, const struct record *record,
                    const struct brief_context *context)
{
    const struct point *point = points_at_load(record->points, record->score.load);
    if (!point)
        return;
    const struct model_load_figures *loads = &point->parts.model_load;
    struct brief_figure *figure =
        brief_add_figure(brief, "load_seconds",
                         label_of("Model load (%s)", format_size((double)loads->bytes).text).text,
                         loads->seconds, format_seconds(loads->seconds).text);
    figure->estimated = loads->estimated;
    figure->lowest = loads->min_seconds;
    figure->highest = loads->max_seconds;
    figure->lower_is_better = figure->is_headline = true;
    if (loads->count < 2)
        brief_append(&brief->trust,
                     "There was time for only one load, so the spread is not known.");
    else
        brief_append(&brief->trust, "In %" PRIu64 " loads, each took between %s and %s.",
                     loads->count, format_seconds(loads->min_seconds).text,
                     format_seconds(loads->max_seconds).text);
    remedy_say_limit(brief, record, context);
    brief_add_speed(brief, "Loading", loads->bytes_per_s, false);
    brief_add_speed(brief, "Raw read limit", context->raw_read_bytes_per_s, true);
}

const struct kind_report model_load_report = {.is_in_point = is_in_point,
                                              .is_in_workload = is_in_workload,
                                              .merge_tally = merge_tally,
                                              .fill_point = fill_point,
                                              .halted_seconds = halted_seconds,
                                              .rules = rules,
                                              .figures = figures,
                                              .achieved = achieved,
                                              .sufficiency = sufficiency,
                                              .warn = warn,
                                              .add_headlines = model_load_add_headlines,
                                              .add_findings = remedy_add_findings,
                                              .advise = remedy_advise,
                                              .describe = describe,
                                              .draw = draw,
                                              .add_tables = add_tables,
                                              .add_method = add_method,
                                              .evicts = true,
                                              .margins = "errors load-time",
                                              .probe_columns = ">Load time (s)|>Read MB/s",
                                              .add_probe_cells = add_probe_cells,
                                              .is_a_task = true,
                                              .metric = METRIC_MODEL_LOAD,
                                              .metric_across_stores = METRIC_MODEL_LOAD,
                                              .conclude = model_load_conclude,
                                              .abridge = abridge,
                                              .suggest = remedy_suggest,
                                              .answer = model_load_answer,
                                              .progress = model_load_progress};
