#include "reports/formats/document.h"

static void set_tone(xmlNode *node, enum tone tone)
{
    if (tone != TONE_PLAIN)
        xml_set(node, "tone", tone == TONE_NOTE ? "note" : "warning");
}

__attribute__((format(printf, 3, 0))) static xmlNode *
add_formatted(xmlNode *parent, const char *name, const char *format, va_list arguments)
{
    AUTO_FREE char *text = xvasprintf(format, arguments);
    return xml_add(parent, name, text);
}

/* Adds an element with the formatted text, and leaves it in `node`. */
#define ADD_FORMATTED(node, parent, name, format)                                                  \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    xmlNode *node = add_formatted(parent, name, format, arguments);                                \
    va_end(arguments)

xmlNode *document_new(const char *root_name, const char *title_format, ...)
{
    AUTO_FREE char *title = NULL;
    FORMAT_ARGUMENTS(title, title_format);
    xmlNode *root = xml_new(root_name);
    xml_set(root, "title", title);
    return root;
}

xmlNode *document_section(xmlNode *root, const char *id, const char *title)
{
    xmlNode *section = xml_add(root, "section", NULL);
    xml_set(section, "id", id);
    if (title)
        xml_set(section, "title", title);
    return section;
}

void document_headline(xmlNode *section, const char *label, const char *format, ...)
{
    ADD_FORMATTED(headline, section, "headline", format);
    xml_set(headline, "label", label);
}

void document_field(xmlNode *section, const char *label, const char *format, ...)
{
    ADD_FORMATTED(field, section, "field", format);
    xml_set(field, "label", label);
}

void document_paragraph(xmlNode *section, enum tone tone, const char *format, ...)
{
    ADD_FORMATTED(paragraph, section, "paragraph", format);
    set_tone(paragraph, tone);
}

void document_item(xmlNode *section, const char *format, ...)
{
    ADD_FORMATTED(item, section, "item", format);
    (void)item;
}

void document_code(xmlNode *section, const char *line)
{
    xml_add(section, "code", line);
}

xmlNode *document_figure(xmlNode *section, const char *caption)
{
    xmlNode *figure = xml_add(section, "figure", NULL);
    xml_set(figure, "caption", caption);
    return figure;
}

xmlNode *document_table(xmlNode *section, const char *columns)
{
    AUTO_STRINGS struct strings names = {0};
    strings_split(&names, columns, "|");
    xmlNode *table = xml_add(section, "table", NULL);
    for (size_t i = 0; i < names.count; i++) {
        const bool right = *names.items[i] == '>';
        document_column(table, right, "%s", names.items[i] + right);
    }
    return table;
}

void document_column(xmlNode *table, bool right, const char *format, ...)
{
    ADD_FORMATTED(column, table, "column", format);
    if (right)
        xml_set(column, "align", "right");
}

xmlNode *document_row(xmlNode *table, enum tone tone)
{
    xmlNode *row = xml_add(table, "row", NULL);
    set_tone(row, tone);
    return row;
}

void document_cell(xmlNode *row, const char *format, ...)
{
    ADD_FORMATTED(cell, row, "cell", format);
    (void)cell;
}

void document_text_cell(xmlNode *row, const char *text)
{
    xml_add(row, "cell", or_unknown(text));
}
