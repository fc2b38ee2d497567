#include "reports/sections/sections.h"

#include "config/base/json.h"

static void add_inventories(xmlNode *section, json_object *clients)
{
    xmlNode *table = document_table(
        section, ">Client|Host|CPU|>Threads|>Memory|Kernel|Folder|File system|Options");
    JS_EACH(client, clients) {
        json_object *mounts = js_get(client, "host.mounts");
        for (size_t i = 0; i < MAX(js_length(mounts), 1); i++) {
            xmlNode *row = document_row(table, TONE_PLAIN);
            document_cell(row, "%zu", client_index);
            document_text_cell(row, js_text(client, "host.name"));
            document_text_cell(row, js_text(client, "host.cpu.model"));
            document_number_cell(row, js_number(client, "host.cpu.threads"), 0);
            document_size_cell(row, js_number(client, "host.memory.total_bytes"));
            document_text_cell(row, js_text(client, "host.kernel.release"));
            document_text_cell(row, js_text(js_at(mounts, i), "path"));
            document_text_cell(row, js_text(js_at(mounts, i), "type"));
            document_text_cell(row, js_text(js_at(mounts, i), "options"));
        }
    }
    document_paragraph(section, TONE_NOTE,
                       "The sections on the system describe client 0. result.json has each "
                       "client's whole inventory.");
}

void clients_describe(xmlNode *root, const struct record *record)
{
    if (record->clients.count == 0)
        return;
    xmlNode *section = document_section(root, "clients", "Clients");
    add_inventories(section, js_get(record->tree, "clients"));
    xmlNode *table = document_table(
        section,
        ">Load|>Client|>Jobs|>Ops/s|>Requested|>MB/s (10^6)|>Mean (ms)|>p99 (ms)|>Generator CPU");
    if (record->lead->utilisation)
        document_column(table, true, "Utilisation");
    EACH(point, record->points) {
        EACH(client, point->clients) {
            xmlNode *row =
                document_row(table, client_is_slow(point, client) ? TONE_WARNING : TONE_PLAIN);
            document_number_cell(row, point->load, 0);
            document_cell(row, "%td", client - point->clients.items);
            document_number_cell(row, client->jobs, 0);
            document_number_cell(row, client->ops_per_s, 0);
            document_number_cell(row, client->requested_ops_per_s, 0);
            document_cell(row, "%.1f", client->bytes_per_s / 1e6);
            document_number_cell(row, client->latency_ms.mean, 3);
            document_number_cell(row, client->latency_ms.p99, 3);
            document_percent_cell(row, client->cpu_share);
            if (record->lead->utilisation)
                document_percent_cell(row, client->utilisation / 100);
        }
    }
}
