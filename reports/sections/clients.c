#include "reports/sections/clients.h"

#include "reports/measure/statistics.h"
#include "reports/record/record.h"
#include "reports/system/hardware.h"

#define SLOW_RATIO 2
#define SLOW_LEAST_MS 0.1

void clients_add_figures(json_object *client, const struct workload *workload,
                         const struct tally *tally, const struct usage *usage, double window_s)
{
    AUTO_FREE struct op_tally *all = tally_sum(tally, TALLY_ALL, TALLY_ALL);
    js_set_number(client, "requested_ops_per_s",
                  workload_ops_per_s(workload) * js_number(client, "jobs"));
    js_set_count(client, "op_count", all->completed);
    js_set_number(client, "ops_per_s", (double)all->completed / window_s);
    js_set_number(client, "bytes_per_s", (double)all->bytes / window_s);
    js_set_count(client, "errors", tally->errors);
    js_set_number(client, "cpu_seconds", usage->cpu_seconds);
    js_set_number(client, "cpu_share", usage->busiest_cpu_share);
    js_set(client, "latency_ms", histogram_summary(&all->latency));
    js_set(client, "from_schedule_ms", histogram_summary(&all->from_schedule));
}

static double usual_ms(json_object *point, json_object *client)
{
    return statistics_median_of_others(js_get(point, "clients"), client, "latency_ms.mean", NULL);
}

static bool is_slow(json_object *point, json_object *client)
{
    const double usual = usual_ms(point, client);
    return js_number(client, "latency_ms.mean") > fmax(SLOW_RATIO * usual, usual + SLOW_LEAST_MS);
}

void clients_warn(json_object *warnings, json_object *record)
{
    JS_EACH(point, js_get(record, "points"))
        JS_EACH(client, js_get(point, "clients"))
            if (is_slow(point, client))
                js_append_textf(
                    warnings,
                    "At %s%s, client %zu (%s) was slow: %.3f ms, against %.3f ms for the others.",
                    record_point_name(point).text, record_point_unit(record).text, client_index,
                    hardware_value(client, "name"), js_number(client, "latency_ms.mean"),
                    usual_ms(point, client));
}

static void add_inventories(xmlNode *section, json_object *clients)
{
    xmlNode *table = document_table(
        section, ">Client|Host|CPU|>Threads|>Memory|Kernel|Folder|File system|Options");
    JS_EACH(client, clients) {
        json_object *mounts = js_get(client, "host.mounts");
        for (size_t i = 0; i < MAX(js_length(mounts), 1); i++) {
            xmlNode *row = document_row(table, TONE_PLAIN);
            document_cell(row, "%zu", client_index);
            document_text_cell(row, client, "host.name");
            document_text_cell(row, client, "host.cpu.model");
            document_number_cell(row, client, "host.cpu.threads", 0);
            document_cell(row, "%s",
                          format_size(js_number(client, "host.memory.total_bytes")).text);
            document_text_cell(row, client, "host.kernel.release");
            document_text_cell(row, js_at(mounts, i), "path");
            document_text_cell(row, js_at(mounts, i), "type");
            document_text_cell(row, js_at(mounts, i), "options");
        }
    }
    document_paragraph(section, TONE_NOTE,
                       "The sections on the system describe client 0. result.json has each "
                       "client's whole inventory.");
}

void clients_describe(xmlNode *root, json_object *record)
{
    if (js_length(js_get(record, "clients")) == 0)
        return;
    xmlNode *section = document_section(root, "clients", "Clients");
    add_inventories(section, js_get(record, "clients"));
    xmlNode *table = document_table(
        section,
        ">Load|>Client|>Jobs|>Ops/s|>Requested|>MB/s (10^6)|>Mean (ms)|>p99 (ms)|>Generator CPU");
    JS_EACH(point, js_get(record, "points")) {
        JS_EACH(client, js_get(point, "clients")) {
            xmlNode *row = document_row(table, is_slow(point, client) ? TONE_WARNING : TONE_PLAIN);
            document_number_cell(row, point, "load", 0);
            document_cell(row, "%zu", client_index);
            document_number_cell(row, client, "jobs", 0);
            document_number_cell(row, client, "ops_per_s", 0);
            document_number_cell(row, client, "requested_ops_per_s", 0);
            document_cell(row, "%.1f", js_number(client, "bytes_per_s") / 1e6);
            document_number_cell(row, client, "latency_ms.mean", 3);
            document_number_cell(row, client, "latency_ms.p99", 3);
            document_cell(row, "%s", format_percent(js_number(client, "cpu_share")).text);
        }
    }
}
