#include "reports/formats/convert.h"

#include "reports/formats/html.h"
#include "reports/formats/text.h"

static void remove_figures(xmlNode *root)
{
    for (xmlNode *section = xmlFirstElementChild(root), *next; section; section = next) {
        next = xmlNextElementSibling(section);
        for (xmlNode *figure; (figure = xml_child(section, "figure"));)
            xml_remove(figure);
        for (xmlNode *image; (image = xml_child(section, "image"));) {
            xmlNodeSetName(image, BAD_CAST "paragraph");
            xmlUnsetProp(image, BAD_CAST "caption");
            xmlUnsetProp(image, BAD_CAST "url");
        }
        if (xml_is(section, "section") && !xmlFirstElementChild(section))
            xml_remove(section);
    }
}

char *document_render(xmlNode *root, enum report_format format)
{
    if (format == FORMAT_HTML)
        return document_to_html(root);
    remove_figures(root);
    return format == FORMAT_XML ? xml_format(root->doc) : document_to_text(root);
}
