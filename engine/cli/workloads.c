#include "config/base/json.h"
#include "engine/cli/command.h"
#include "reports/formats/document.h"
#include "reports/formats/text.h"
#include "reports/measure/load_kind.h"
#include "workloads/load_kind.h"
#include "workloads/loader.h"
#include "workloads/stored.h"

static void add_row(xmlNode *table, const struct workload *workload, struct preset preset)
{
    const struct demands demands = workload_demands(workload);
    const bool has_rates = !demands.is_a_task && !demands.load_is_a_rate;
    xmlNode *row = document_named_row(table, workload->name);
    document_text_cell(row, workload->metric);
    document_text_cell(row, preset.accelerator);
    document_number_cell(row, preset.step_ms, 2);
    document_number_cell(row, preset.limit_percent, 0);
    document_number_cell(row, demands.pooled_streams ? workload_ops_per_s(workload) : NAN, 0);
    document_number_cell(row, has_rates ? demands.read_bytes_per_s / 1e6 : NAN, 1);
    document_number_cell(row, has_rates ? demands.write_bytes_per_s / 1e6 : NAN, 1);
    document_size_cell(
        row, demands.side.rounds || demands.load_is_a_rate ? NAN : (double)workload->full_bytes);
}

/* A row for each preset, the default first. */
static void list_one(xmlNode *table, json_object *list, struct workload *workload)
{
    const struct kind_report *lead = kind_leading(workload->has);
    json_object *entry = js_append(list, workload_to_json(workload));
    struct preset preset = {.accelerator = "", .step_ms = NAN, .limit_percent = NAN};
    if (!lead->choose_preset) {
        add_row(table, workload, preset);
        return;
    }
    json_object *demands = js_set(entry, "accelerators", js_new_object());
    for (uint32_t number = 0; lead->choose_preset(workload, number, &preset); number++) {
        add_row(table, workload, preset);
        js_set_number(demands, preset.accelerator, workload_demands(workload).unpaced_bytes_per_s);
    }
}

static char *list_all(bool as_json)
{
    AUTO_TREE xmlNode *root = document_new("workloads", "aiload workloads");
    AUTO_JSON json_object *list = js_new_array();
    xmlNode *section = document_section(root, "workloads", NULL);
    xmlNode *table = document_table(section, "Name|Unit of load|Accelerator|>Step (ms)|>Limit "
                                             "(%)|>Ops/s|>Read MB/s|>Write MB/s|>Data set");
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
    AUTO(strings) others = {0};
    const char *text = workload_find_built_in(&workload, settings->operands.items[0], &others);
    if (!text && !workload_load(&workload, settings->operands.items[0], error))
        return false;
    console_flush_notices(&workload.remarks);
    AUTO_JSON json_object *figures = workload_to_json(&workload);
    return console_emit(
        settings->json ? js_format(figures) : xstrdup(text_or(text, workload.source)), error);
}

const struct command_spec workloads_command = {
    .name = "workloads",
    .id = COMMAND_WORKLOADS,
    .operands = "[NAME|FILE]",
    .max_operands = 1,
    .summary = "List the built-in workloads, or print one, or a file of DLIO, as XML",
    .details = "The list shows what one job of each workload asks of the storage.",
    .examples = "  # List them\n"
                "  aiload workloads\n"
                "  # Copy one, to edit and give to --workload\n"
                "  aiload workloads RESNET50 >mine.xml\n"
                "  # See how aiload reads a file of DLIO or MLPerf Storage\n"
                "  aiload workloads unet3d_h100.yaml",
    .run = workloads,
};
