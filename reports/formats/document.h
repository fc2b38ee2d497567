/* What a report says, apart from how it looks: an XML tree of sections that each format renders.
 * reports/disclosure.xsd describes the elements. */
#pragma once

#include "config/base/units.h"
#include "config/base/xml.h"
#include "config/choices.h"

enum tone { TONE_PLAIN, TONE_NOTE, TONE_WARNING, TONE_LEAD };

/* Returns the root; AUTO_TREE frees it. */
PRINTF_LIKE(2) xmlNode *document_new(const char *root_name, const char *title_format, ...);
/* As text, HTML or XML. The two without pictures remove them from the document. */
char *document_render(xmlNode *root, enum report_format format);

/* `title` is NULL for an opening section that continues the document's title. */
xmlNode *document_section(xmlNode *root, const char *id, const char *title);

PRINTF_LIKE(3) void document_headline(xmlNode *section, const char *label, const char *format, ...);
PRINTF_LIKE(3) void document_field(xmlNode *section, const char *label, const char *format, ...);
/* A field whose text HTML makes a link to a file. `path` is relative to the page, or absolute. */
void document_link(xmlNode *section, const char *label, const char *text, const char *path);
/* A field that limits how far a figure can be trusted. */
PRINTF_LIKE(3) void document_caveat(xmlNode *section, const char *label, const char *format, ...);
PRINTF_LIKE(3) void document_paragraph(xmlNode *section, enum tone tone, const char *format, ...);
PRINTF_LIKE(2) void document_item(xmlNode *section, const char *format, ...);
void document_code(xmlNode *section, const char *line);
/* Returns the parent for an SVG drawing. Only HTML shows it. */
xmlNode *document_figure(xmlNode *section, const char *caption);
/* Other formats than HTML give its caption alone. */
void document_image(xmlNode *section, const char *caption, const char *data_url);

/* Columns are separated by "|", and one that starts with ">" is aligned right. */
xmlNode *document_table(xmlNode *section, const char *columns);
PRINTF_LIKE(3) void document_column(xmlNode *table, bool right, const char *format, ...);
xmlNode *document_row(xmlNode *table, enum tone tone);
xmlNode *document_named_row(xmlNode *table, const char *first_cell); /* in a plain tone */
PRINTF_LIKE(2) void document_cell(xmlNode *row, const char *format, ...);
void document_text_cell(xmlNode *row, const char *text); /* NULL is "unknown" */
/* Takes a count too. NAN is "-". */
#define document_number_cell(row, value, decimals)                                                 \
    xml_add(row, "cell", format_number((double)(value), decimals).text)
#define document_percent_cell(row, share) xml_add(row, "cell", format_percent(share).text)
#define document_size_cell(row, bytes) xml_add(row, "cell", format_size((double)(bytes)).text)
