/* Training: a job is an accelerator, and a point is valid if the accelerators seldom wait. */
#include "workloads/kinds/training.h"
#include "reports/kinds/training/answer.h"
#include "reports/measure/figure_specs.h"
#include "reports/record/warnings.h"
#include "reports/sections/sections.h"

DEFINE_FIELDS(training_figures, FIELDS(training_figures, utilisation, steps, samples_per_s),
              NESTED(training_figures, stall_ms, latencies),
              FIELDS(training_figures, accelerators, readers_busy_share, corpus_files),
              FIELD(training_figures, sample_ms, .optional = true),
              FIELD(training_figures, clients_step_together, .optional = true),
              FIELD(training_figures, message_share, .optional = true));
DEFINE_FIELDS(stored_training,
              FIELDS(stored_training, accelerator, batch, readers, prefetch, samples_per_file),
              FIELDS(stored_training, sample_bytes, files_per_job, compute_s, demand_bytes_per_s));

static const struct figure_spec figures[] = {
    {KIND_FIGURE(training.utilisation), .name = "utilisation", .heading = "Utilisation (%)",
     .noun = "accelerator utilisation", .detail = "utilisation %",
     .caption = "Utilisation against accelerators", .column = "utilisation",
     .gauge = "utilisation_ratio", .scale = 0.01,
     .help = "The part of the time that the accelerators computed.", .direction = HIGHER_IS_BETTER,
     .is_judged = true, .is_achieved_rate = true},
    {KIND_FIGURE(training.samples_per_s), .column = "samples_per_s", .gauge = "samples_per_second",
     .help = "Samples that were trained on."},
    {KIND_FIGURE(training.sample_ms), .name = "sample-time",
     .heading = "Time to read a sample (ms)", .noun = "time to read a sample", .is_per_op = true},
    {KIND_FIGURE(training.stall_ms.mean), .column = "stall_mean_ms"},
    {0},
};

static bool is_in_point(const struct point_parts *parts)
{
    return parts->training.accelerators > 0;
}

static bool is_in_workload(const struct workload_parts *parts)
{
    return parts->training.batch > 0;
}

static void merge_tally(struct tally_parts *sum, const struct tally_parts *part)
{
    struct training_tally *into = &sum->training;
    const struct training_tally *from = &part->training;
    if (from->accelerators) {
        into->supply_share =
            fmin(into->accelerators ? into->supply_share : NAN, from->supply_share);
        if (!into->accelerators || from->stepping_share < into->stepping_share) {
            into->stepping_share = from->stepping_share;
            into->steps = from->steps;
            into->corpus_files = from->corpus_files;
        }
    }
    into->accelerators += from->accelerators;
    into->samples += from->samples;
    into->message_share = fmax(into->message_share, from->message_share);
    into->reading_ns += from->reading_ns;
    histogram_merge(&into->stalls, &from->stalls);
}

static double utilisation(const struct tally *tally)
{
    return tally->parts.training.accelerators ? 100 * tally->parts.training.stepping_share : NAN;
}

static void fill_point(struct point *point, const struct measurement *m)
{
    const struct training_tally *tally = &m->tally->parts.training;
    const struct component *loader = workload_component_of(m->workload, LOAD_TRAINING);
    const double readers = (double)tally->accelerators * loader->instances;
    const double samples_read =
        (double)m->tally->components[loader - m->workload->components].kinds[OP_READ].bytes /
        file_set_mean_bytes(&loader->files) * m->workload->training.samples_per_file;
    point->parts.training = (struct training_figures){
        .utilisation = utilisation(m->tally),
        .accelerators = tally->accelerators,
        .steps = tally->steps,
        .clients_step_together = m->clients > 1,
        .message_share = m->clients > 1 ? tally->message_share : NAN,
        .corpus_files = tally->corpus_files,
        .samples_per_s = tally->samples / m->window_s,
        .sample_ms = samples_read > 0 ? (double)tally->reading_ns / NS_PER_MS / samples_read : NAN,
        .readers_busy_share = (double)tally->reading_ns / 1e9 / readers / m->window_s,
        .stall_ms = histogram_summary(&tally->stalls)};
}

static bool busy_enough(struct rule_outcome *outcome, const struct measurement *m)
{
    outcome->observed = utilisation(m->tally);
    outcome->limit = m->workload->limits.utilisation;
    return true;
}

/* A window can be busy on batches that were fetched before it, which a longer one could not. */
static bool supply(struct rule_outcome *outcome, const struct measurement *m)
{
    outcome->observed = 100 * m->tally->parts.training.supply_share;
    outcome->limit = m->workload->limits.utilisation;
    return outcome->observed < outcome->limit && utilisation(m->tally) >= outcome->limit;
}

static const struct rule_spec rules[] = {
    {.name = "utilisation",
     .subject = OF_RATE,
     .observe = busy_enough,
     .wording = "the accelerators were busy for",
     .brief = "the time"},
    {.name = "supply",
     .subject = OF_RATE,
     .observe = supply,
     .wording = "the accelerators drew on their queues, while the readers fetched at most",
     .brief = "the samples that keep them busy"},
    {0},
};

static double achieved(const struct point *point)
{
    return is_in_point(&point->parts) ? point->parts.training.utilisation / 100 : NAN;
}

static double sufficiency(const struct point *point, const struct validity_limits *limits)
{
    return 100 * achieved(point) / limits->utilisation;
}

#define NOTABLE_MESSAGE_SHARE 0.02

static void warn_of_messages(struct warning_list *warnings, const struct record *record)
{
    EACH(point, record->points)
        if (point->parts.training.message_share > NOTABLE_MESSAGE_SHARE)
            add_warning(warnings, "slow-messages",
                        "At %s, reads waited for messages between the clients, which cost up to "
                        "%.1f points of utilisation. That loss is not the storage's.",
                        record_place(record, point).text,
                        100 * point->parts.training.message_share);
}

static void warn(struct warning_list *warnings, const struct record *record)
{
    const struct stored_training *model = &record->workload.parts.training;
    AUTO(strings) with_few_steps = {0};
    AUTO(strings) with_few_batches = {0};
    bool some_stepped_apart = false;
    EACH(point, record->points) {
        const struct training_figures *training = &point->parts.training;
        some_stepped_apart |= !training->clients_step_together;
        if (training->steps < MIN_STEPS)
            strings_add(&with_few_steps, point_name(point).text);
        else if (training->utilisation < 100 &&
                 training->steps < MIN_BURSTS * MIN(model->readers, model->prefetch))
            strings_add(&with_few_batches, point_name(point).text);
    }
    warn_at(warnings, record, &with_few_steps, "few-steps",
            "the window held fewer than 20 steps, so the utilisation is rough.");
    warn_at(warnings, record, &with_few_batches, "few-batches",
            "the window held fewer than four batches of each reader, so the utilisation is rough.");
    training_warn_of_readers(warnings, record);
    warn_of_messages(warnings, record);
    if (record->clients.count > 1 && some_stepped_apart)
        add_warning(warnings, "clients-step-apart",
                    "Accelerators stepped together only within each client, and the utilisation is "
                    "the slowest client's. With one step across all clients it could be lower.");
}

static void add_headlines(xmlNode *section, const struct point *scored)
{
    document_headline(section, "Accelerator utilisation", "%.1f%%",
                      scored->parts.training.utilisation);
}

static void describe(xmlNode *section, const struct stored_workload *workload)
{
    const struct stored_training *model = &workload->parts.training;
    document_field(section, "Accelerator",
                   "%s%s%g ms a step on %" PRIu64 " sample%s of %s, so each needs %.1f MB/s",
                   text_or(model->accelerator, ""), model->accelerator ? ": " : "",
                   1000 * model->compute_s, model->batch, plural(model->batch),
                   format_size((double)model->sample_bytes).text, model->demand_bytes_per_s / 1e6);
    document_field(section, "Loader",
                   "%" PRIu64 " readers and %" PRIu64 " batches of prefetch, on %" PRIu64
                   " file%s, for each accelerator",
                   model->readers, model->prefetch, model->files_per_job,
                   plural(model->files_per_job));
    document_field(
        section, "To count as fed",
        "an accelerator must compute for %g%% of the time or more, and not wait for data",
        workload->limits.utilisation);
}

static void add_method(struct tags *facts, const struct stored_workload *workload)
{
    const struct stored_training *model = &workload->parts.training;
    const struct stored_checkpoint *checkpoint = &workload->parts.checkpoint;
    facts_addf(facts, "accelerator", "%s, %g ms a step", text_or(model->accelerator, "unnamed"),
               1000 * model->compute_s);
    facts_addf(facts, "loader", "%" PRIu64 " readers, prefetch %" PRIu64, model->readers,
               model->prefetch);
    /* Stated here, since training without checkpoints differs from training with them. */
    facts_addf(facts, "checkpoint", checkpoint->size_bytes ? "%s every %g s" : "none",
               format_size((double)checkpoint->size_bytes).text, checkpoint->every_s);
}

static void add_utilisation(struct chart *chart, const char *name, struct points points)
{
    if (points.count)
        chart_series(chart, name);
    EACH(point, points)
        chart_mark(chart, (double)point->load, point->parts.training.utilisation, !point->valid);
}

/* Over the points of a run, or all the attempts of a search. */
static void draw(xmlNode *section, const struct record *record)
{
    if (record->points.count + record->probes.count == 0)
        return;
    AUTO_FREE struct points probes = record_probes_by_load(record);
    struct chart chart = chart_new(record_metric(record), "Utilisation (%)");
    chart.is_percent = true;
    chart.limit = record->workload.limits.utilisation;
    add_utilisation(&chart, probes.count ? "confirming" : "", record->points);
    add_utilisation(&chart, "probes", probes);
    chart_draw(&chart, document_figure(section, "Utilisation against accelerators"));
}

static void draw_timeline(xmlNode *figure, const struct point *point)
{
    const struct numbers steps = point->timeline.stepping_percent;
    const struct numbers halts = point->timeline.halted_percent;
    if (!steps.count)
        return;
    AUTO_FREE struct numbers stalls = {0};
    for (size_t i = 0; i < MIN(steps.count, halts.count); i++)
        *APPEND(stalls) = fmax(0, 100 - steps.items[i] - halts.items[i]);
    struct chart chart = {
        .y_label = "time (%)", .is_percent = true, .width = TIMELINE_WIDTH, .plot_height = 60};
    curves_add_samples(&chart, "steps", point, steps);
    curves_add_samples(&chart, "stalls", point, stalls);
    if (point->parts.checkpoint.count)
        curves_add_samples(&chart, "checkpoints", point, halts);
    chart_draw(&chart, figure);
}

static void add_tables(xmlNode *section, const struct record *record)
{
    xmlNode *table =
        document_table(section, ">Load|>Utilisation|>Steps|>Samples/s|>Read MB/s|>Files/s|>Mean "
                                "stall (ms)|>p99 stall (ms)|>Cache share|Valid");
    EACH(point, record->points) {
        const struct training_figures *training = &point->parts.training;
        xmlNode *row = point_row(table, point);
        document_percent_cell(row, training->utilisation / 100);
        document_number_cell(row, training->steps, 0);
        document_number_cell(row, training->samples_per_s, 1);
        document_number_cell(row, point->read_bytes_per_s / 1e6, 1);
        document_number_cell(row, point->files_per_s, 1);
        document_number_cell(row, training->stall_ms.mean, 2);
        document_number_cell(row, training->stall_ms.p99, 2);
        document_percent_cell(row, point->cache_share);
        document_text_cell(row, point->valid ? "yes" : "INVALID");
    }
    document_paragraph(
        section, TONE_NOTE,
        "A MB is 10^6 bytes here. A stall is the wait before a step. Decoding and augmentation, "
        "which cost CPU on a real node, are not emulated. This is not an MLPerf result.");
}

static void add_probe_cells(xmlNode *row, const struct point *probe)
{
    document_number_cell(row, probe->parts.training.utilisation, 1);
    document_number_cell(row, probe->read_bytes_per_s / 1e6, 0);
}

static struct label progress(const struct point *point)
{
    return label_of("%.1f%% utilisation, %.0f MB/s, ", point->parts.training.utilisation,
                    point->bytes_per_s / 1e6);
}

static double step_seconds(const struct stored_workload *workload)
{
    return workload->parts.training.compute_s;
}

static bool choose_preset(struct workload *workload, uint32_t number, struct preset *preset)
{
    struct training *training = &workload->training;
    if (number >= training->step_count)
        return false;
    training_take_step(training, number);
    *preset = (struct preset){.accelerator = training->step.accelerator,
                              .step_ms = 1000 * seconds_of(training->step.compute_ns),
                              .limit_percent = workload->limits.utilisation};
    return true;
}

const struct kind_report training_report = {.is_in_point = is_in_point,
                                            .is_in_workload = is_in_workload,
                                            .merge_tally = merge_tally,
                                            .fill_point = fill_point,
                                            .rules = rules,
                                            .figures = figures,
                                            .achieved = achieved,
                                            .sufficiency = sufficiency,
                                            .warn = warn,
                                            .describe = describe,
                                            .draw = draw,
                                            .add_tables = add_tables,
                                            .add_method = add_method,
                                            .metric_across_stores = METRIC_SAMPLE_TIME,
                                            .margins =
                                                "overall-rate stream-rate balance utilisation",
                                            .probe_columns = ">Utilisation (%)|>Read MB/s",
                                            .add_probe_cells = add_probe_cells,
                                            .unit = training_unit,
                                            .add_headlines = add_headlines,
                                            .conclude = training_conclude,
                                            .abridge = training_abridge,
                                            .answer = training_answer,
                                            .progress = progress,
                                            .utilisation = utilisation,
                                            .draw_timeline = draw_timeline,
                                            .step_seconds = step_seconds,
                                            .choose_preset = choose_preset};
