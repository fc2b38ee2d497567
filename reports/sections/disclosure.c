#include "reports/sections/disclosure.h"

#include "config/base/json.h"
#include "reports/formats/document.h"
#include "reports/record/paths.h"
#include "reports/record/warnings.h"
#include "reports/sections/diagram.h"
#include "reports/system/hardware.h"
#include "reports/system/sut.h"

#define NOT_SUPPLIED "not supplied"

struct page {
    xmlNode *root;
    json_object *record, *sut;
    struct mounts mounts;
};

static xmlNode *section_for(const struct page *page, const char *element)
{
    return document_section(page->root, element, sut_field_named(element)->label);
}

static void add_paragraphs(xmlNode *section, const char *text)
{
    AUTO(strings) paragraphs = strings_of(text, "\n");
    EACH(paragraph, paragraphs) {
        if (text_starts_with(*paragraph, "$ "))
            document_code(section, *paragraph + 2);
        else
            document_paragraph(section, TONE_PLAIN, "%s", *paragraph);
    }
}

static void add_notes(const struct page *page, const char *element)
{
    xmlNode *section = section_for(page, element);
    if (js_text(page->sut, element))
        add_paragraphs(section, js_text(page->sut, element));
    else
        document_paragraph(section, TONE_NOTE, NOT_SUPPLIED);
}

/* `keys` picks each column after the item number from an item. */
static xmlNode *add_list(const struct page *page, const char *element, const char *columns,
                         const char *keys)
{
    xmlNode *section = section_for(page, element);
    if (js_length(js_get(page->sut, element)) == 0) {
        document_paragraph(section, TONE_NOTE, NOT_SUPPLIED);
        return section;
    }
    AUTO(strings) names = strings_of(keys, " ");
    xmlNode *table = document_table(section, columns);
    JS_EACH(item, js_get(page->sut, element)) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        if (text_starts_with(columns, ">Item No"))
            document_cell(row, "%zu", item_index + 1);
        EACH(name, names)
            document_cell(row, "%s", js_text_or(item, *name, ""));
    }
    return section;
}

static void add_product(const struct page *page)
{
    static const char *const elements[] = {"vendor",
                                           "product",
                                           "tested-by",
                                           "hardware-available",
                                           "software-available",
                                           "license-number",
                                           "licensee-locations"};
    xmlNode *section = document_section(page->root, "product", "Product and Test Information");
    EACH_IN_ARRAY(element, elements)
        document_field(section, sut_field_named(*element)->label, "%s",
                       js_text_or(page->sut, *element, NOT_SUPPLIED));
    document_field(section, "Date Tested", "%.10s", hardware_value(page->record, "started_utc"));
    add_paragraphs(section, js_text_or(page->sut, "description", ""));
}

static void add_diagrams(const struct page *page)
{
    xmlNode *section = document_section(page->root, "diagrams", "Configuration Diagrams");
    EACH(mount, page->mounts) {
        diagram_draw_stack(document_figure(section, "The storage stack"), mount);
        hardware_add_mount(section, mount);
    }
    if (page->mounts.count == 0)
        document_paragraph(section, TONE_NOTE, "unknown");
}

static void add_filesystems(const struct page *page)
{
    xmlNode *section =
        add_list(page, "storage", ">Item No|Description|Data Protection|Stable Storage|>Qty",
                 "text protection stable qty");
    AUTO_JSON json_object *systems = js_new_array();
    AUTO(strings) types = {0};
    hardware_group(js_get(page->record, "host.mounts"), "source type capacity_bytes", systems);
    double capacity_bytes = js_length(systems) ? 0 : NAN;
    JS_EACH(system, systems) {
        capacity_bytes += js_number(system, "first.capacity_bytes");
        strings_add_once(&types, hardware_value(system, "first.type"));
    }
    AUTO_FREE char *type_list = strings_join(&types, ", ");
    document_field(section, "Number of Filesystems", "%s",
                   types.count ? label_of("%zu", js_length(systems)).text : "unknown");
    document_field(section, "Total Capacity", "%s", hardware_capacity(capacity_bytes).text);
    document_field(section, "Filesystem Type", "%s", types.count ? type_list : "unknown");
}

static void add_processors(const struct page *page)
{
    json_object *cpu = js_get(page->record, "host.cpu");
    xmlNode *section = document_section(page->root, "processors", "Processing Elements - Physical");
    xmlNode *row = document_row(
        document_table(section, ">Item No|>Qty|Type|Location|Description|Processing Function"),
        TONE_PLAIN);
    document_cell(row, "1");
    document_cell(row, "%s", hardware_value(cpu, "sockets"));
    document_cell(row, "CPU");
    document_cell(row, "System Under Test");
    document_cell(row, "%s", hardware_value(cpu, "model"));
    document_cell(row, "Load generation, file system");
}

static double add_memory_row(xmlNode *table, const char *description, double size_bytes,
                             double count)
{
    const double size_gib = size_bytes / (double)GIB;
    const int decimals = size_gib != floor(size_gib);
    xmlNode *row = document_row(table, TONE_PLAIN);
    document_cell(row, "%s", description);
    document_number_cell(row, size_gib, decimals);
    document_cell(row, "%.0f", count);
    document_cell(row, "V");
    document_number_cell(row, size_gib * count, decimals);
    return size_gib * count;
}

static void add_memory(const struct page *page)
{
    xmlNode *section = document_section(page->root, "memory", "Memory - Physical");
    xmlNode *table = document_table(
        section, "Description|>Size in GiB|>Number of Instances|Nonvolatile|>Total GiB");
    AUTO_JSON json_object *groups = js_new_array();
    hardware_group(js_get(page->record, "host.memory.dimms"), "size_bytes type speed_mt_per_s",
                   groups);
    double total_gib = 0;
    JS_EACH(group, groups) {
        const struct label speed =
            js_get(group, "first.speed_mt_per_s")
                ? label_of(" at %s MT/s", hardware_value(group, "first.speed_mt_per_s"))
                : label_of("%s", "");
        total_gib += add_memory_row(
            table, label_of("%s%s", js_text_or(group, "first.type", "DIMM"), speed.text).text,
            js_number(group, "first.size_bytes"), js_number(group, "count"));
    }
    if (js_length(groups) == 0)
        total_gib = add_memory_row(table, "Usable memory; modules unknown",
                                   js_number(page->record, "host.memory.total_bytes"), 1);
    document_field(section, "Grand Total Memory Gibibytes", "%s",
                   format_number(total_gib, total_gib != floor(total_gib)).text);
}

void disclosure_describe_system(xmlNode *root, const struct record *record, json_object *sut)
{
    static const char *const closing_notes[] = {
        "memory-notes", "stable-storage", "configuration-notes", "other-solution-notes",
        "dataflow",     "other-notes",    "other-report-notes"};
    const struct page page = {root, record->tree, sut, record->host.mounts};
    add_product(&page);
    add_list(&page, "bill-of-materials", ">Item No|>Qty|Type|Vendor|Model/Name|Description",
             "qty type vendor model text");
    add_diagrams(&page);
    add_list(&page, "software", ">Item No|Component|Type|Name and Version|Description",
             "component type name text");
    add_list(&page, "hardware-tuning", "Parameter Name|Value|Description", "name value text");
    add_notes(&page, "hardware-tuning-notes");
    add_list(&page, "software-tuning", "Parameter Name|Value|Description", "name value text");
    add_notes(&page, "software-tuning-notes");
    add_notes(&page, "service-sla-notes");
    add_filesystems(&page);
    add_notes(&page, "filesystem-creation-notes");
    add_notes(&page, "storage-notes");
    add_list(&page, "transports", ">Item No|Transport Type|Number of Ports Used|Notes",
             "type ports text");
    add_list(&page, "switches",
             ">Item No|Switch Name|Switch Type|Total Port Count|Used Port Count|Notes",
             "name type total-ports used-ports text");
    add_processors(&page);
    add_memory(&page);
    EACH_IN_ARRAY(closing_note, closing_notes)
        add_notes(&page, *closing_note);
}

static void add_paths(xmlNode *section, const struct record *record)
{
    AUTO_FREE char *paths = record_paths_text(record);
    const struct shared_ring_figures ring = record_shared_ring(record);
    document_field(section, "Paths", "%s", text_or(paths, "unknown"));
    JS_EACH(reason, js_get(record->tree, "unshared"))
        document_field(section, "No shared ring", "%s", js_text_or(reason, "", ""));
    if (ring.transfers)
        document_field(
            section, "Shared ring",
            "carried %s of its transfers, up to %" PRIu64 " at once and on up to %s of a "
            "CPU; added at most %.3f ms to their mean latency",
            format_percent((double)ring.transfers / (double)(ring.transfers + ring.passed_on)).text,
            ring.depth, format_percent(ring.cpu_share).text, ring.added_ms);
}

void disclosure_describe_test(xmlNode *root, const struct record *record)
{
    if (!js_get(record->tree, "settings.mounts"))
        return;
    xmlNode *section = document_section(root, "test", "Test Settings");
    AUTO_FREE char *mounts = js_join(js_get(record->tree, "settings.mounts"), ", ");
    document_field(section, "Result", "%s, by aiload %s", or_unknown(record->suffix),
                   hardware_value(record->tree, "version"));
    document_field(section, "Time", "%s to %s", hardware_value(record->tree, "started_utc"),
                   hardware_value(record->tree, "finished_utc"));
    document_field(section, "Workload", "%s, %s a job, seed %s", or_unknown(record->workload.name),
                   format_size(record->workload.dataset_bytes_per_job).text,
                   hardware_value(record->tree, "settings.seed"));
    document_field(section, "Mounts", "%s", mounts);
    document_field(section, "Engine", "%s, %s I/O%s%s", or_unknown(record->engine),
                   or_unknown(record->io),
                   warnings_direct_is_unconfirmed(record) ? " (asked for, but not confirmed)" : "",
                   js_flag(record->tree, "settings.verify") ? ", every block verified" : "");
    if (record->paths.count)
        add_paths(section, record);
    if (record_drops_cache(record) || record->settings.cold_metadata)
        document_field(
            section, "Caches", "%s; %s",
            record_drops_cache(record) ? "files evicted once read" : "files kept once read",
            record->settings.cold_metadata ? "dentries and inodes dropped before each point"
                                           : "dentries and inodes kept");
    JS_EACH_KEY(name, value, js_get(record->tree, "tuned"))
        document_field(section, "Tunable", "%s = %s", name, js_text_or(value, "", "unknown"));
    AUTO_FREE char *nodes = js_join(js_get(record->tree, "numa.nodes"), ", ");
    if (*nodes)
        document_field(section, "NUMA",
                       "jobs spread over nodes %s, each with its threads and buffers", nodes);
    else
        document_field(section, "NUMA", "not placed: %s",
                       hardware_value(record->tree, "numa.why_not"));
    document_field(section, "Each point", "%s of warm-up, %s measured",
                   format_duration(record->settings.warmup_s).text,
                   format_duration(record->settings.runtime_s).text);
}
