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

static json_object *empty_fields(const struct record *record)
{
    AUTO_JSON json_object *sut = autofill_merged(record->tree);
    json_object *empty = js_new_array();
    for (const struct sut_field *field = sut_fields; field->element; field++) {
        if (js_get(sut, field->element) ||
            text_equal(field->element, "diagrams")) /* one is drawn */
            continue;
        json_object *entry = js_append(empty, js_new_object());
        js_set_text(entry, "element", field->element);
        js_set_text(entry, "label", field->label);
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
    js_set(check, "warnings", js_new_strings(&record->warnings));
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

static void add_empty_fields(xmlNode *section, json_object *fields)
{
    document_paragraph(
        section, TONE_PLAIN,
        js_length(fields)
            ? "Fill these in, in a SUT file such as aiload inventory --template DIR writes."
            : "None.");
    JS_EACH(field, fields)
        document_item(section, "%s: <%s>", js_text(field, "label"), js_text(field, "element"));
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
