#include "reports/sections/check.h"

#include "config/base/json.h"
#include "reports/formats/document.h"
#include "reports/formats/text.h"
#include "reports/measure/figure_specs.h"
#include "reports/record/conformance.h"
#include "reports/record/warnings.h"
#include "reports/sections/sections.h"
#include "reports/system/autofill.h"
#include "reports/system/contradictions.h"
#include "reports/system/sut.h"

struct point_margins {
    uint64_t load;
    bool valid;
    struct named_figures margins;
};

struct unknown_cell {
    uint64_t item;
    char *attribute;
};

/* A field of the SUT file that is empty, or a list that has `unknown` cells. */
struct empty_field {
    char *element, *label;
    DECLARE_LIST(unknown_cells, struct unknown_cell) unknown;
};

struct check {
    char *kind;
    bool conforming;
    struct strings unpreconditioned; /* the folders that are on such flash */
    struct conformance rules;
    DECLARE_LIST(margins_by_point, struct point_margins) points;
    DECLARE_LIST(empty_fields, struct empty_field) empty_fields;
    struct warning_list warnings;
    struct contradictions contradictions;
};

static DEFINE_FIELDS(point_margins, FIELDS(point_margins, load, valid),
                     NESTED(point_margins, margins, named_figures));
static DEFINE_FIELDS(unknown_cell, FIELDS(unknown_cell, item, attribute));
static DEFINE_FIELDS(empty_field, FIELDS(empty_field, element, label),
                     LIST(empty_field, unknown, unknown_cell, .optional = true));
static DEFINE_FIELDS(check, FIELDS(check, kind, conforming), NESTED(check, rules, conformance),
                     FIELD(check, unpreconditioned), LIST(check, points, point_margins),
                     LIST(check, empty_fields, empty_field), INLINE(check, warnings, warning_list),
                     NESTED(check, contradictions, contradictions));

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

/* The cells of a list that the disclosure would print blank or as a placeholder. */
static struct unknown_cells unknown_cells(json_object *items, const struct sut_field *field)
{
    AUTO(strings) attributes = strings_of(text_or(field->attributes, ""), " ");
    struct unknown_cells cells = {0};
    JS_EACH(item, items) {
        EACH(attribute, attributes) {
            const char *value = js_text_or(item, *attribute, "");
            if (!*value || is_placeholder(value))
                *APPEND(cells) = (struct unknown_cell){item_index + 1, xstrdup(*attribute)};
        }
        /* A row needs no description, so a blank one is not listed. */
        if (is_placeholder(js_text_or(item, "text", "")))
            *APPEND(cells) = (struct unknown_cell){item_index + 1, xstrdup("text")};
    }
    return cells;
}

static struct empty_fields empty_fields(const struct record *record)
{
    AUTO_JSON json_object *sut = autofill_merged(record->tree);
    struct empty_fields empty = {0};
    for (const struct sut_field *field = sut_fields; field->element; field++) {
        if (text_equal(field->element, "diagrams")) /* The disclosure draws one by itself. */
            continue;
        json_object *value = js_get(sut, field->element);
        const struct unknown_cells cells = unknown_cells(value, field);
        if (!value || is_placeholder(js_text_or(value, "", "")) || cells.count)
            *APPEND(empty) = (struct empty_field){.element = xstrdup(field->element),
                                                  .label = xstrdup(field->label),
                                                  .unknown = cells};
    }
    return empty;
}

static void add_rules(xmlNode *section, const struct check *check, const struct record *record)
{
    if (!record->lead->is_rehearsed)
        document_paragraph(section, TONE_PLAIN,
                           "This is a measurement for sizing. Only AI_IMAGE has formal results, so "
                           "it cannot meet the rules below.");
    document_paragraph(
        section, TONE_PLAIN, "%s It is not a SPEC result.",
        check->conforming
            ? "The result conforms to the rules, so it can be shared as a formal aiload result."
            : "The result does not conform to the rules for a formal result. Share it only as an "
              "informal test.");
    document_paragraph(section, TONE_PLAIN,
                       "Its disclosure has %zu warning%s and %zu field%s to fill in.",
                       check->warnings.sentences.count, plural(check->warnings.sentences.count),
                       check->empty_fields.count, plural(check->empty_fields.count));
    AUTO_FREE char *folders = strings_join(&check->unpreconditioned, ", ");
    if (check->unpreconditioned.count)
        document_paragraph(section, TONE_WARNING,
                           "The flash under %s was not preconditioned to a steady state. No rule "
                           "below requires that, but a reviewer will ask.",
                           folders);
    EACH(mount, record->host.mounts) {
        AUTO_FREE char *text = preconditioning_text(&mount->preconditioned);
        if (mount->preconditioned.started_utc)
            document_paragraph(section, TONE_PLAIN, "Was %s preconditioned? %s",
                               or_unknown(mount->path), text);
    }
    xmlNode *table = document_table(section, "Rule|Verdict|Found");
    EACH(rule, check->rules) {
        xmlNode *row = document_named_row(table, rule->requirement);
        document_text_cell(row, rule->met ? "met" : "NOT MET");
        document_text_cell(row, text_or(rule->deviation, ""));
    }
    EACH(warning, check->warnings.sentences)
        document_paragraph(section, TONE_WARNING, "Warning: %s", *warning);
}

static void add_margins(xmlNode *section, const struct record *record)
{
    AUTO(strings) names = strings_of(record->lead->margins, " ");
    xmlNode *table = document_table(section, ">Load|Valid");
    EACH(name, names)
        document_column(table, true, "%s", *name);
    EACH(point, record->points) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_number_cell(row, point->load, 0);
        document_text_cell(row, point->valid ? "yes" : "INVALID");
        EACH(name, names) {
            const struct rule_outcome *rule = rules_find(point->rules, *name);
            document_number_cell(row, rule ? rule->margin : NAN, 2);
        }
    }
    document_paragraph(section, TONE_NOTE,
                       "Each figure is the percentage points that the load had to spare in that "
                       "rule. A negative figure means that the rule failed.");
}

static void add_empty_fields(xmlNode *section, struct empty_fields fields)
{
    document_paragraph(
        section, TONE_PLAIN,
        fields.count
            ? "Fill these in, in a SUT file such as aiload inventory --template DIR writes."
            : "None.");
    EACH(field, fields) {
        AUTO(strings) cells = {0};
        EACH(cell, field->unknown)
            strings_addf(&cells, "the attribute '%s' in item %" PRIu64, cell->attribute,
                         cell->item);
        AUTO_FREE char *list = strings_join(&cells, ", ");
        document_item(section, "%s: <%s>%s%s", field->label, field->element,
                      cells.count ? " lacks " : "", list);
    }
}

static char *check_text(const struct check *check, const struct record *record)
{
    AUTO_TREE xmlNode *root = document_new("check", "aiload check");
    add_rules(document_section(root, "rules", NULL), check, record);
    if (record->points.count)
        add_margins(document_section(root, "margins", "Margins"), record);
    add_empty_fields(document_section(root, "empty", "Empty disclosure fields"),
                     check->empty_fields);
    advice_describe(root, record);
    return document_to_text(root);
}

char *check_render(const struct record *record, bool as_json, bool *conforming)
{
    struct check check = {.kind = xstrdup("check"),
                          .conforming = true,
                          .rules = conformance_judge(record),
                          .unpreconditioned = warnings_unprepared_flash(record),
                          .empty_fields = empty_fields(record),
                          .contradictions = contradictions_find(record->tree)};
    warning_list_extend(&check.warnings, &record->warnings);
    EACH(rule, check.rules)
        check.conforming &= rule->met;
    EACH(point, record->points) {
        struct point_margins row = {.load = point->load, .valid = point->valid};
        EACH(rule, point->rules)
            *APPEND(row.margins) =
                (struct named_figure){xstrdup(text_or(rule->rule, "")), rule->margin};
        *APPEND(check.points) = row;
    }
    *conforming = check.conforming;
    char *text = as_json ? fields_format(&check_fields, &check) : check_text(&check, record);
    fields_free(&check_fields, &check);
    return text;
}
