#include "reports/sections/sections.h"

#include "config/base/json.h"
#include "reports/record/paths_text.h"
#include "reports/record/warnings.h"
#include "reports/sections/diagram.h"
#include "reports/system/autofill.h"
#include "reports/system/contradictions.h"
#include "reports/system/hardware.h"
#include "reports/system/picture.h"
#include "reports/system/sut.h"

#define NOT_SUPPLIED "not supplied"

struct page {
    xmlNode *root;
    json_object *record, *sut;
    struct mounts mounts;
    struct contradictions contradictions;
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

static void add_contradictions(const struct page *page, xmlNode *section, const char *element)
{
    EACH(found, page->contradictions)
        if (text_equal(found->element, element))
            document_paragraph(section, TONE_WARNING, "%s", found->sentence);
}

static xmlNode *add_row(const struct page *page, xmlNode *table, const char *element, size_t index)
{
    EACH(found, page->contradictions)
        if (text_equal(found->element, element) && found->item == (double)index + 1)
            return document_row(table, TONE_WARNING);
    return document_row(table, TONE_PLAIN);
}

static void add_notes(const struct page *page, const char *element)
{
    xmlNode *section = section_for(page, element);
    if (js_text(page->sut, element))
        add_paragraphs(section, js_text(page->sut, element));
    else
        document_paragraph(section, TONE_NOTE, NOT_SUPPLIED);
    add_contradictions(page, section, element);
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
        xmlNode *row = add_row(page, table, element, item_index);
        if (text_starts_with(columns, ">Item No"))
            document_cell(row, "%zu", item_index + 1);
        EACH(name, names)
            document_cell(row, "%s", js_text_or(item, *name, ""));
    }
    add_contradictions(page, section, element);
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
    xmlNode *section = section_for(page, "diagrams");
    JS_EACH(item, js_get(page->sut, "diagrams")) {
        AUTO_FREE char *url = picture_data_url(item);
        if (url)
            document_image(section, js_text_or(item, "text", js_text_or(item, "file", "")), url);
    }
    EACH(mount, page->mounts) {
        diagram_draw_stack(document_figure(section, "The storage stack"), mount);
        hardware_add_mount(section, mount);
    }
    if (!xmlFirstElementChild(section))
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

static struct label gibibytes(double gib)
{
    return format_number(gib, gib != floor(gib));
}

static void add_memory(const struct page *page)
{
    AUTO(strings) keys = strings_of("text size-gib instances nonvolatile", " ");
    json_object *items = js_get(page->sut, "memory");
    xmlNode *section = section_for(page, "memory");
    if (js_length(items) == 0) {
        document_paragraph(section, TONE_NOTE, NOT_SUPPLIED);
        return;
    }
    xmlNode *table = document_table(
        section, "Description|>Size in GiB|>Number of Instances|Nonvolatile|>Total GiB");
    double total_gib = 0;
    JS_EACH(item, items) {
        total_gib += autofill_memory_gib(item);
        xmlNode *row = add_row(page, table, "memory", item_index);
        EACH(key, keys)
            document_text_cell(row, js_text_or(item, *key, ""));
        document_text_cell(row, gibibytes(autofill_memory_gib(item)).text);
    }
    document_field(section, "Grand Total Memory Gibibytes", "%s", gibibytes(total_gib).text);
    add_contradictions(page, section, "memory");
}

void disclosure_describe_system(xmlNode *root, const struct record *record, json_object *sut)
{
    static const char *const closing_notes[] = {
        "memory-notes", "stable-storage", "configuration-notes", "other-solution-notes",
        "dataflow",     "other-notes",    "other-report-notes"};
    AUTO(contradictions) contradictions = contradictions_find(record->tree);
    const struct page page = {root, record->tree, sut, record->host.mounts, contradictions};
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
    add_list(&page, "processors", ">Item No|>Qty|Type|Location|Description|Processing Function",
             "qty type location text function");
    add_memory(&page);
    EACH_IN_ARRAY(closing_note, closing_notes)
        add_notes(&page, *closing_note);
}

static void add_paths(xmlNode *section, const struct record *record)
{
    AUTO_FREE char *paths = record_paths_text(record);
    const struct shared_ring_figures ring = record_shared_ring(record);
    document_field(section, "Paths", "%s", text_or(paths, "unknown"));
    EACH(reason, record->unshared)
        document_field(section, "No shared ring", "%s", *reason);
    if (ring.transfers)
        document_field(
            section, "Shared ring",
            "carried %s of its transfers, up to %" PRIu64 " at once and on up to %s of a "
            "CPU; added at most %.3f ms to their mean latency",
            format_percent((double)ring.transfers / (double)(ring.transfers + ring.passed_on)).text,
            ring.depth, format_percent(ring.cpu_share).text, ring.added_ms);
}

static void add_huge_pages(xmlNode *section, const struct record *record)
{
    double min = NAN;
    double max = NAN;
    EACH(point, record->measured) {
        min = fmin(min, point->generator.huge_page_share);
        max = fmax(max, point->generator.huge_page_share);
    }
    if (isnan(min))
        return;
    const struct label share =
        min == max ? format_percent(min)
                   : label_of("%s to %s", format_percent(min).text, format_percent(max).text);
    document_field(section, "I/O buffers", "got %s of the huge pages that they asked for%s",
                   share.text, min < 1 ? "; direct I/O can be much slower without them" : "");
}

static void add_replaced_points(xmlNode *section, const struct record *record)
{
    AUTO(strings) loads = {0};
    JS_EACH(point, js_get(record->tree, "replaced_points"))
        strings_add_once(&loads, format_number(js_number(point, "load"), 0).text);
    if (!loads.count)
        return;
    AUTO_FREE char *list = strings_join(&loads, ", ");
    AUTO_FREE char *places = record_places(record, list);
    document_field(section, "Measured again", "%s, since a pause spoiled an earlier attempt",
                   places);
}

static struct label describe_warmup(const struct record *record)
{
    if (!record->settings.warmup_word)
        return label_of("%s of warm-up", format_duration(record->settings.warmup_s).text);
    double shortest_s = NAN;
    double longest_s = NAN;
    EACH(point, record->points) {
        shortest_s = fmin(shortest_s, point->warmup_seconds);
        longest_s = fmax(longest_s, point->warmup_seconds);
    }
    if (longest_s > shortest_s)
        return label_of("an automatic warm-up of %s to %s", format_duration(shortest_s).text,
                        format_duration(longest_s).text);
    return label_of("an automatic warm-up of %s", format_duration(shortest_s).text);
}

void disclosure_describe_test(xmlNode *root, const struct record *record)
{
    if (!record->settings.mounts.count)
        return;
    xmlNode *section = document_section(root, "test", "Test Settings");
    AUTO_FREE char *mounts = strings_join(&record->settings.mounts, ", ");
    document_field(section, "Result", "%s, by aiload %s", or_unknown(record->suffix),
                   or_unknown(record->version));
    document_field(section, "Time", "%s to %s", or_unknown(record->started_utc),
                   or_unknown(record->finished_utc));
    document_field(section, "Workload", "%s, %s a job, seed %s", or_unknown(record->workload.name),
                   format_size(record->workload.dataset_bytes_per_job).text,
                   hardware_value(record->tree, "settings.seed"));
    document_field(section, record_is_of_bucket(record) ? "Buckets" : "Mounts", "%s", mounts);
    add_replaced_points(section, record);
    AUTO_FREE char *tags = tags_text(record->tags);
    if (*tags)
        document_field(section, "Tags", "%s", tags);
    document_field(section, "Engine", "%s, %s%s%s", or_unknown(record->engine),
                   record_is_of_bucket(record) ? "HTTP/1.1"
                                               : label_of("%s I/O", or_unknown(record->io)).text,
                   warnings_direct_is_unconfirmed(record) ? " (asked for, but not confirmed)" : "",
                   js_flag(record->tree, "settings.verify") ? ", every block verified" : "");
    if (record->paths.count)
        add_paths(section, record);
    add_huge_pages(section, record);
    if (record_drops_cache(record) || record->settings.cold_metadata)
        document_field(
            section, "Caches", "%s; %s",
            record_drops_cache(record) ? "files evicted once read" : "files kept once read",
            record->settings.cold_metadata ? "dentries and inodes dropped before each point"
                                           : "dentries and inodes kept");
    EACH(tunable, record->tuned)
        document_field(section, "Tunable", "%s = %s", tunable->key, or_unknown(tunable->value));
    AUTO_FREE char *nodes = js_join(js_get(record->tree, "numa.nodes"), ", ");
    if (*nodes)
        document_field(section, "NUMA",
                       "jobs spread over nodes %s, each with its threads and buffers", nodes);
    else
        document_field(section, "NUMA", "not placed: %s",
                       hardware_value(record->tree, "numa.why_not"));
    if (record->lead->is_a_task)
        document_field(section, "Each point", "up to about %s",
                       format_duration(record->settings.runtime_s).text);
    else
        document_field(section, "Each point", "%s, %s measured", describe_warmup(record).text,
                       format_duration(record->settings.runtime_s).text);
}
