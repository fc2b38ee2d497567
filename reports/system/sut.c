#include "reports/system/sut.h"

#include <libgen.h>

#include "config/base/file_kind.h"
#include "config/base/json.h"
#include "config/base/xml.h"
#include "config/base/xml_schema.h"
#include "config/limits.h"
#include "reports/system/marks.h"
#include "reports/system/picture.h"

const struct sut_field sut_fields[] = {
    {"vendor", "Vendor", "Who sells the system", NULL},
    {"product", "Product", "Its name or model", NULL},
    {"tested-by", "Tested by", "Your organisation", NULL},
    {"hardware-available", "Hardware Available", "Month and year", NULL},
    {"software-available", "Software Available", "Month and year", NULL},
    {"license-number", "License Number", "For the submission that this rehearses, or None", NULL},
    {"licensee-locations", "Licensee Locations", "Where the test was run", NULL},
    {"description", "Product Description", "A paragraph on the system", NULL},
    {"bill-of-materials", "Solution Under Test Bill of Materials",
     "An item for each part, with its description as the text", "qty type vendor model"},
    {"diagrams", "Configuration Diagrams",
     "An item for each PNG, JPEG or SVG file, from this file's folder, with its caption as the "
     "text",
     "file"},
    {"software", "Component Software", "An item for each piece of software", "component type name"},
    {"hardware-tuning", "Hardware Configuration and Tuning - Physical",
     "An item for each BIOS or controller setting", "name value"},
    {"hardware-tuning-notes", "Hardware Configuration and Tuning Notes",
     "BIOS and power settings, which no program can read", NULL},
    {"software-tuning", "Software Configuration and Tuning - Physical", "An item for each setting",
     "name value"},
    {"software-tuning-notes", "Software Configuration and Tuning Notes",
     "What you changed, and why", NULL},
    {"service-sla-notes", "Service SLA Notes", "For cloud services; otherwise None", NULL},
    {"storage", "Storage and Filesystems",
     "An item for each kind of drive; stable is Yes if it keeps synced data without power",
     "protection stable qty"},
    {"filesystem-creation-notes", "Filesystem Creation Notes",
     "How the array and file system were made, unless by aiload provision", NULL},
    {"storage-notes", "Storage and Filesystem Notes", "Mount options and the like", NULL},
    {"transports", "Transport Configuration - Physical",
     "An item for each network between clients and storage", "type ports"},
    {"switches", "Switches - Physical",
     "An item for each switch on those networks, or one with N/A",
     "name type total-ports used-ports"},
    {"processors", "Processing Elements - Physical", "An item for each kind of processor",
     "qty type location function"},
    {"memory", "Memory - Physical", "An item for each kind of module; nonvolatile is V or NV",
     "size-gib instances nonvolatile"},
    {"memory-notes", "Memory Notes", "Anything more about memory and caches", NULL},
    {"stable-storage", "Stable Storage", "How synced data survives a loss of power", NULL},
    {"configuration-notes", "Solution Under Test Configuration Notes",
     "How the parts are put together", NULL},
    {"other-solution-notes", "Other Solution Notes", "Or None", NULL},
    {"dataflow", "Dataflow", "The way from the load generator to the media", NULL},
    {"other-notes", "Other Notes", "Or None", NULL},
    {"other-report-notes", "Other Report Notes", "Trademarks, or None", NULL},
    {NULL, NULL, NULL, NULL},
};

const struct sut_field *sut_field_named(const char *element)
{
    for (const struct sut_field *field = sut_fields; field->element; field++)
        if (text_equal(field->element, element))
            return field;
    abort();
}

/* Joins wrapped lines, and keeps a blank line as the break between paragraphs. */
static char *tidy_text(const xmlNode *node)
{
    AUTO_FREE char *content = xml_content(node);
    char *tidy = xcalloc(strlen(content) + 1, 1);
    char *end = tidy;
    const char *gap = "";
    for (char *rest = content, *line; (line = text_next_line(&rest));) {
        line = text_trim(line);
        if (*line)
            end = stpcpy(stpcpy(end, gap), line);
        gap = *line ? " " : "\n";
    }
    return tidy;
}

static void keep_text(json_object *object, const char *key, char *text)
{
    if (text && *text)
        js_set_text(object, key, text);
    free(text);
}

static void read_list(json_object *sut, const struct sut_field *field, xmlNode *list)
{
    AUTO(strings) attributes = strings_of(field->attributes, " ");
    AUTO_JSON json_object *items = js_new_array();
    XML_EACH(node, list) {
        AUTO_JSON json_object *item = js_new_object();
        EACH(attribute, attributes)
            keep_text(item, *attribute, xml_attribute(node, *attribute));
        keep_text(item, "text", tidy_text(node));
        if (json_object_object_length(item))
            js_append(items, json_object_get(item));
    }
    if (js_length(items))
        js_set(sut, field->element, json_object_get(items));
}

json_object *sut_parse(const struct bytes *xml, const char *name, struct error *error)
{
    AUTO_XML xmlDoc *document = xml_parse(xml, name, error);
    if (!document)
        return NULL;
    xmlNode *root = xmlDocGetRootElement(document);
    AUTO_FREE char *format = xml_attribute(root, "format");
    if (format && strtod(format, NULL) > SUT_FORMAT) {
        refuse(error, "newer-format",
               "%s has SUT format %.20s, newer than this aiload reads (%d); use a newer aiload",
               name, format, SUT_FORMAT);
        return NULL;
    }
    if (!xml_validate(document, "reports/sut.xsd", name, error))
        return NULL;
    json_object *sut = js_new_object();
    if (xml_attribute_is(root, "complete", "yes"))
        js_set_flag(sut, "complete", true);
    if (xml_child(root, MARKS_ELEMENT))
        keep_text(sut, MARKS_ELEMENT, tidy_text(xml_child(root, MARKS_ELEMENT)));
    for (const struct sut_field *field = sut_fields; field->element; field++) {
        xmlNode *node = xml_child(root, field->element);
        if (node && field->attributes)
            read_list(sut, field, node);
        else if (node)
            keep_text(sut, field->element, tidy_text(node));
    }
    return sut;
}

static bool check_diagram_count(json_object *sut, struct error *error)
{
    if (js_length(js_get(sut, "diagrams")) > MAX_DIAGRAMS)
        return refuse(
            error, "too-large",
            "a report can have at most %d diagrams; remove some from --diagram or the SUT file",
            MAX_DIAGRAMS);
    return true;
}

static bool load_diagrams(json_object *sut, const char *sut_path, struct error *error)
{
    AUTO_FREE char *copy = xstrdup(sut_path);
    const char *folder = dirname(copy);
    if (!check_diagram_count(sut, error))
        return false;
    JS_EACH(item, js_get(sut, "diagrams")) {
        const char *file = js_text(item, "file");
        if (!file)
            return refuse(error, "bad-diagram",
                          "diagram %zu names no file; add file=\"PATH\" to its <item>",
                          item_index + 1);
        AUTO_FREE char *path = *file == '/' ? xstrdup(file) : xasprintf("%s/%s", folder, file);
        if (!picture_attach(item, path, error))
            return false;
    }
    return true;
}

json_object *sut_load(const char *path, struct error *error)
{
    AUTO(bytes) xml = {0};
    AUTO_JSON json_object *sut =
        file_read(path, MAX_INPUT_BYTES, &xml, error) ? sut_parse(&xml, path, error) : NULL;
    if (!sut) {
        file_kind_explain(path, AS_SUT, error);
        return NULL;
    }
    if (!load_diagrams(sut, path, error)) {
        error_prefix(error, "%s", path);
        return NULL;
    }
    return json_object_get(sut);
}

bool sut_add_diagram(json_object *record, const char *path, struct error *error)
{
    if (!json_object_is_type(js_get(record, "sut"), json_type_object))
        js_set(record, "sut", js_new_object());
    json_object *sut = js_get(record, "sut");
    json_object *item = js_append(js_list(sut, "diagrams"), js_new_object());
    return check_diagram_count(sut, error) && picture_attach(item, path, error);
}

static void add_comment(xmlNode *parent, const char *text)
{
    AUTO_FREE char *padded = xasprintf(" %s ", text);
    xmlAddChild(parent, must_have(xmlNewDocComment(parent->doc, BAD_CAST padded)));
}

/* `values` may be NULL, for a blank one. */
static void add_item(xmlNode *list, const struct sut_field *field, json_object *values)
{
    AUTO(strings) attributes = strings_of(field->attributes, " ");
    xmlNode *item = xml_add(list, "item", js_text_or(values, "text", ""));
    EACH(attribute, attributes)
        xml_set(item, *attribute, js_text_or(values, *attribute, ""));
}

static void add_paragraphs(xmlNode *root, const char *element, const char *text)
{
    AUTO(strings) paragraphs = strings_of(text, "\n");
    AUTO_FREE char *joined = strings_join(&paragraphs, "\n\n    ");
    xml_addf(root, element, paragraphs.count > 1 ? "\n    %s\n  " : "%s", joined);
}

char *sut_template(json_object *filled)
{
    AUTO_TREE xmlNode *root = xml_new("sut");
    xml_setf(root, "format", "%d", SUT_FORMAT);
    xml_set(root, "complete", "yes");
    add_comment(
        root, "This holds what aiload found. Add to it, correct it or delete from it, and give it "
              "to aiload run or aiload report with the sut option. A blank line starts a "
              "paragraph. Write an ampersand as &amp; and a less-than sign as &lt;");
    for (const struct sut_field *field = sut_fields; field->element; field++) {
        json_object *found = js_get(filled, field->element);
        add_comment(root, field->hint);
        if (!field->attributes) {
            add_paragraphs(root, field->element, js_text_or(found, "", ""));
            continue;
        }
        xmlNode *list = xml_add(root, field->element, NULL);
        for (size_t i = 0; i < MAX(js_length(found), 1); i++)
            add_item(list, field, js_at(found, i));
    }
    AUTO_FREE char *marks = marks_of(filled);
    add_comment(
        root,
        "Leave this. By it aiload knows its own lines, and tells you when they are out of date");
    xml_add(root, MARKS_ELEMENT, marks);
    return xml_format(root->doc);
}
