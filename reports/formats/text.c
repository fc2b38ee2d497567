/* A document as plain text. */
#include "reports/formats/text.h"

#include <libsmartcols/libsmartcols.h>
#include <locale.h>

static char *line_of(const xmlNode *node)
{
    AUTO_FREE char *content = xml_content(node);
    return text_one_line(content);
}

static char *attribute_line(const xmlNode *node, const char *name)
{
    AUTO_FREE char *value = xml_attribute(node, name);
    return value ? text_one_line(value) : NULL;
}

static struct libscols_table *new_table(void)
{
    struct libscols_table *table = must_have(scols_new_table());
    /* The same bytes on any terminal. The cells hold no control characters. */
    scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
    scols_table_enable_noencoding(table, 1);
    scols_table_set_column_separator(table, "  ");
    return table;
}

static void print_table(FILE *out, struct libscols_table *table)
{
    AUTO_FREE char *text = NULL;
    scols_print_table_to_string(table, &text);
    scols_unref_table(table);
    for (char *rest = text, *line; rest && (line = text_next_line(&rest));) {
        text_trim(line);
        fprintf(out, "%s\n", line);
    }
}

static void write_table(FILE *out, xmlNode *source)
{
    struct libscols_table *table = new_table();
    XML_EACH(child, source) {
        if (xml_is(child, "column")) {
            AUTO_FREE char *name = line_of(child);
            must_have(scols_table_new_column(
                table, name, 0, xml_attribute_is(child, "align", "right") ? SCOLS_FL_RIGHT : 0));
            continue;
        }
        struct libscols_line *line = must_have(scols_table_new_line(table, NULL));
        size_t column = 0;
        XML_EACH(cell, child) {
            AUTO_FREE char *text = line_of(cell);
            scols_line_set_data(line, column++, text);
        }
    }
    print_table(out, table);
}

/* Writes a run of fields as two aligned columns, and returns its last node. */
static xmlNode *write_fields(FILE *out, xmlNode *field)
{
    struct libscols_table *table = new_table();
    scols_table_enable_noheadings(table, 1);
    must_have(scols_table_new_column(table, "label", 0, 0));
    must_have(scols_table_new_column(table, "value", 0, 0));
    for (;; field = xmlNextElementSibling(field)) {
        struct libscols_line *line = must_have(scols_table_new_line(table, NULL));
        AUTO_FREE char *label = attribute_line(field, "label");
        AUTO_FREE char *value = line_of(field);
        scols_line_set_data(line, 0, label);
        scols_line_set_data(line, 1, value);
        if (!xml_is(xmlNextElementSibling(field), "field"))
            break;
    }
    print_table(out, table);
    return field;
}

static void write_line(FILE *out, const xmlNode *node)
{
    AUTO_FREE char *label = attribute_line(node, "label");
    AUTO_FREE char *text = line_of(node);
    if (xml_is(node, "headline"))
        fprintf(out, "%s = %s\n", label, text);
    else if (xml_is(node, "paragraph"))
        fprintf(out, "%s\n", text);
    else
        fprintf(out, "%s%s\n", xml_is(node, "item") ? "  - " : "    ", text);
}

static bool continues(const xmlNode *node, const xmlNode *previous)
{
    return previous &&
           (xml_is(node, "item") || (xml_is(node, (const char *)previous->name) &&
                                     !xml_is(node, "paragraph") && !xml_is(node, "table")));
}

static void write_heading(FILE *out, const xmlNode *node, char underline)
{
    AUTO_FREE char *title = attribute_line(node, "title");
    if (!title)
        return;
    fprintf(out, "%s%s\n", xml_is(node, "section") ? "\n" : "", title);
    for (int i = xmlUTF8Strlen(BAD_CAST title); i > 0; i--)
        fputc(underline, out);
    fputc('\n', out);
}

static void write_section(FILE *out, xmlNode *section)
{
    write_heading(out, section, '-');
    const xmlNode *previous = NULL;
    XML_EACH(node, section) {
        if (xml_is(node, "figure"))
            continue;
        if (!continues(node, previous))
            fputc('\n', out);
        if (xml_is(node, "table"))
            write_table(out, node);
        else if (xml_is(node, "field"))
            node = write_fields(out, node);
        else
            write_line(out, node);
        previous = node;
    }
}

char *document_to_text(xmlNode *root)
{
    /* libsmartcols measures text in the thread's locale, and the text is always UTF-8. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    struct bytes text = {0};
    FILE *out = must_have(open_memstream(&text.data, &text.size));
    write_heading(out, root, '=');
    XML_EACH(section, root)
        if (xml_is(section, "section"))
            write_section(out, section);
    fclose(out);
    uselocale(previous);
    if (utf8)
        freelocale(utf8);
    return must_have(text.data);
}
