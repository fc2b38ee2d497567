#include "reports/sections/check.h"

#include "config/base/json.h"
#include "reports/formats/document.h"
#include "reports/formats/text.h"
#include "reports/record/conformance.h"
#include "reports/system/autofill.h"
#include "reports/system/contradictions.h"
#include "reports/system/sut.h"

static json_object *margins_of(const struct point *point)
{
    json_object *entry = js_new_object();
    js_set_count(entry, "load", point->load);
    js_set_flag(entry, "valid", point->valid);
    json_object *margins = js_set(entry, "margins", js_new_object());
    EACH(rule, point->rules)
        js_set_number(margins, rule_specs[rule->rule].name, rule->margin);
    return entry;
}

/* Whether a value only holds the place of a real one. aiload writes "unknown" for what it cannot
 * read, and the others are what firmware reports when its maker entered nothing. */
static bool is_placeholder(const char *text)
{
    static const char *const placeholders[] = {
        "unknown",       "unknown model",       "To Be Filled By O.E.M.", "Default string",
        "Not Specified", "System manufacturer", "System Product Name"};
    EACH_IN_ARRAY(placeholder, placeholders)
        if (strcasecmp(text, *placeholder) == 0)
            return true;
    return false;
}

static void add_unknown_cell(json_object *cells, size_t item_index, const char *attribute)
{
    json_object *cell = js_append(cells, js_new_object());
    js_set_count(cell, "item", item_index + 1);
    js_set_text(cell, "attribute", attribute);
}

/* The cells of a list that the disclosure would print blank or as a placeholder. */
static json_object *unknown_cells(json_object *items, const struct sut_field *field)
{
    AUTO(strings) attributes = strings_of(field->attributes, " ");
    json_object *cells = js_new_array();
    JS_EACH(item, items) {
        EACH(attribute, attributes) {
            const char *value = js_text_or(item, *attribute, "");
            if (!*value || is_placeholder(value))
                add_unknown_cell(cells, item_index, *attribute);
        }
        /* A row needs no description, so a blank one is not listed. */
        if (is_placeholder(js_text_or(item, "text", "")))
            add_unknown_cell(cells, item_index, "text");
    }
    return cells;
}

static json_object *add_empty_field(json_object *empty, const struct sut_field *field)
{
    json_object *entry = js_append(empty, js_new_object());
    js_set_text(entry, "element", field->element);
    js_set_text(entry, "label", field->label);
    return entry;
}

static json_object *empty_fields(const struct record *record)
{
    AUTO_JSON json_object *sut = autofill_merged(record->tree);
    json_object *empty = js_new_array();
    for (const struct sut_field *field = sut_fields; field->element; field++) {
        if (text_equal(field->element, "diagrams")) /* The disclosure draws one by itself. */
            continue;
        json_object *value = js_get(sut, field->element);
        if (!value || is_placeholder(js_text_or(value, "", ""))) {
            add_empty_field(empty, field);
        } else if (field->attributes) {
            AUTO_JSON json_object *cells = unknown_cells(value, field);
            if (js_length(cells))
                js_set(add_empty_field(empty, field), "unknown", json_object_get(cells));
        }
    }
    return empty;
}

json_object *check_record(const struct record *record)
{
    json_object *rules = conformance_judge(record);
    const bool conforming = ALL(JS_EACH(rule, rules), js_flag(rule, "met"));
    json_object *check = js_new_object();
    js_set_text(check, "kind", "check");
    js_set_flag(check, "conforming", conforming);
    js_set(check, "rules", rules);
    json_object *points = js_set(check, "points", js_new_array());
    EACH(point, record->points)
        js_append(points, margins_of(point));
    js_set(check, "empty_fields", empty_fields(record));
    js_set(check, "warnings", js_new_strings(&record->warnings.sentences));
    js_set(check, "warning_codes", js_new_strings(&record->warnings.codes));
    AUTO(contradictions) contradictions = contradictions_find(record->tree);
    js_set(check, "contradictions", fields_store(&contradictions_fields, &contradictions));
    return check;
}

static void add_rules(xmlNode *section, json_object *check)
{
    document_paragraph(section, TONE_PLAIN,
                       "The result %s to the rehearsal rules. It is not a SPEC result.",
                       js_flag(check, "conforming") ? "conforms" : "does not conform");
    xmlNode *table = document_table(section, "Rule|Verdict|Found");
    JS_EACH(rule, js_get(check, "rules")) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_text_cell(row, js_text(rule, "requirement"));
        document_cell(row, js_flag(rule, "met") ? "met" : "NOT MET");
        document_cell(row, "%s", js_text_or(rule, "deviation", ""));
    }
    JS_EACH(warning, js_get(check, "warnings"))
        document_paragraph(section, TONE_WARNING, "Warning: %s", js_text_or(warning, "", ""));
}

static void add_margins(xmlNode *section, json_object *check)
{
    const bool trains = js_get(js_at(js_get(check, "points"), 0), "margins.utilisation") != NULL;
    xmlNode *table = document_table(section, ">Load|Valid|>overall-rate|>stream-rate|>balance");
    if (trains)
        document_column(table, true, "utilisation");
    JS_EACH(point, js_get(check, "points")) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_number_cell(row, js_number(point, "load"), 0);
        document_cell(row, js_flag(point, "valid") ? "yes" : "INVALID");
        document_number_cell(row, js_number(point, "margins.overall-rate"), 2);
        document_number_cell(row, js_number(point, "margins.stream-rate"), 2);
        document_number_cell(row, js_number(point, "margins.balance"), 2);
        if (trains)
            document_number_cell(row, js_number(point, "margins.utilisation"), 2);
    }
    document_paragraph(section, TONE_NOTE, "Percentage points to spare before each rule fails.");
}

/* Returns " lacks the vendor of item 1, the model of item 1", or "" for an empty field. */
static char *name_unknown_cells(json_object *field)
{
    AUTO(strings) names = {0};
    JS_EACH(cell, js_get(field, "unknown"))
        strings_addf(&names, "the %s of item %" PRIu64, js_text(cell, "attribute"),
                     js_count(cell, "item"));
    AUTO_FREE char *list = strings_join(&names, ", ");
    return xasprintf("%s%s", names.count ? " lacks " : "", list);
}

static void add_empty_fields(xmlNode *section, json_object *fields)
{
    document_paragraph(
        section, TONE_PLAIN,
        js_length(fields)
            ? "Fill these in, in a SUT file such as aiload inventory --template DIR writes."
            : "None.");
    JS_EACH(field, fields) {
        AUTO_FREE char *cells = name_unknown_cells(field);
        document_item(section, "%s: <%s>%s", js_text(field, "label"), js_text(field, "element"),
                      cells);
    }
}

char *check_text(json_object *check)
{
    AUTO_TREE xmlNode *root = document_new("check", "aiload check");
    add_rules(document_section(root, "rules", NULL), check);
    add_margins(document_section(root, "margins", "Margins"), check);
    add_empty_fields(document_section(root, "empty", "Empty disclosure fields"),
                     js_get(check, "empty_fields"));
    return document_to_text(root);
}
