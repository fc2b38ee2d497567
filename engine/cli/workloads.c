#include "config/base/json.h"
#include "engine/cli/command.h"
#include "engine/cli/console.h"
#include "reports/formats/document.h"
#include "reports/formats/text.h"
#include "workloads/load_kind.h"
#include "workloads/loader.h"
#include "workloads/stored.h"

static void add_row(xmlNode *table, const struct workload *workload)
{
    xmlNode *row = document_row(table, TONE_PLAIN);
    const struct training *training = &workload->training;
    document_text_cell(row, workload->name);
    document_text_cell(row, workload->metric);
    document_text_cell(row, training->step.accelerator);
    document_number_cell(
        row, training->step_count ? 1000 * seconds_of(training->step.compute_ns) : NAN, 2);
    document_number_cell(row, training->step_count ? workload->limits.utilisation : NAN, 0);
    document_number_cell(
        row, workload_demands(workload).pooled_streams ? workload_ops_per_s(workload) : NAN, 0);
    document_number_cell(row, workload_demands(workload).read_bytes_per_s / 1e6, 1);
    document_number_cell(row, workload_demands(workload).write_bytes_per_s / 1e6, 1);
    document_text_cell(row, format_size((double)workload->full_bytes).text);
}

/* A row for each accelerator, the default first. */
static void list_one(xmlNode *table, json_object *list, struct workload *workload)
{
    json_object *entry = js_append(list, workload_to_json(workload));
    for (uint32_t i = 0; i < MAX(workload->training.step_count, 1); i++) {
        workload->training.step = workload->training.steps[i];
        add_row(table, workload);
        if (workload->training.step_count)
            js_set_number(js_get(entry, "accelerators")
                              ? js_get(entry, "accelerators")
                              : js_set(entry, "accelerators", js_new_object()),
                          workload->training.step.accelerator,
                          workload_demands(workload).unpaced_bytes_per_s);
    }
}

static char *list_all(bool as_json)
{
    AUTO_TREE xmlNode *root = document_new("workloads", "aiload workloads");
    AUTO_JSON json_object *list = js_new_array();
    xmlNode *section = document_section(root, "workloads", NULL);
    xmlNode *table = document_table(
        section,
        "Name|A job is|Accelerator|>Step (ms)|>Limit (%)|>Ops/s|>Read MB/s|>Write MB/s|>Data set");
    struct workload workload;
    for (size_t i = 0; workload_built_in(i, &workload); i++) {
        list_one(table, list, &workload);
        workload_free(&workload);
    }
    document_paragraph(
        section, TONE_NOTE,
        "The figures are for one job, and a MB is 10^6 bytes. A model's first accelerator is its "
        "default. aiload workloads NAME prints a file to start your own from.");
    return as_json ? js_format(list) : document_to_text(root);
}

static bool workloads(const struct settings *settings, struct error *error)
{
    if (settings->operands.count == 0)
        return console_emit(list_all(settings->json), error);
    AUTO(workload) workload = {0};
    AUTO(strings) names = {0};
    const char *text = workload_find_built_in(&workload, settings->operands.items[0], &names);
    AUTO_FREE char *list = strings_join(&names, ", ");
    if (!text)
        return refuse(error, "unknown-workload",
                      "'%.80s' is not built in; the built-in workloads are: %s",
                      settings->operands.items[0], list);
    AUTO_JSON json_object *figures = workload_to_json(&workload);
    return console_emit(settings->json ? js_format(figures) : xstrdup(text), error);
}

const struct command_spec workloads_command = {
    "workloads",
    COMMAND_WORKLOADS,
    "[NAME]",
    0,
    1,
    "List the built-in workloads with what one job asks for, or print one as XML",
    "  aiload workloads\n"
    "  aiload workloads RESNET50 >mine.xml",
    workloads};
