#include "reports/system/picture.h"

#include <libxml/parser.h>
#include <libxml/xmlwriter.h>

#include "config/base/file_kind.h"
#include "config/base/json.h"
#include "config/base/xml.h"
#include "config/limits.h"

#define PNG "image/png"
#define JPEG "image/jpeg"
#define SVG "image/svg+xml"
#define BASE64_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="

/* Drawing programs write a DOCTYPE, so one is allowed; nothing that it names is loaded. */
static bool is_svg(const struct bytes *image)
{
    AUTO_XML xmlDoc *document =
        xmlReadMemory(image->data, (int)image->size, NULL, NULL,
                      XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    const xmlNode *root = xmlDocGetRootElement(document);
    return xml_is(root, "svg") && root->ns &&
           text_equal((const char *)root->ns->href, "http://www.w3.org/2000/svg");
}

/* By how it starts and ends, since a page would show one that is cut short as a broken image. */
static const char *media_type_of(const struct bytes *image)
{
    if (text_starts_with(image->data, "\x89PNG\r\n"))
        return memmem(image->data, image->size, "IEND", 4) ? PNG : NULL;
    if (text_starts_with(image->data, "\xff\xd8\xff"))
        return memmem(image->data, image->size, "\xff\xd9", 2) ? JPEG : NULL;
    return is_svg(image) ? SVG : NULL;
}

static char *base64_of(const struct bytes *image)
{
    xmlBuffer *buffer = must_have(xmlBufferCreate());
    xmlTextWriter *writer = must_have(xmlNewTextWriterMemory(buffer, 0));
    xmlTextWriterWriteBase64(writer, image->data, 0, (int)image->size);
    xmlFreeTextWriter(writer);
    AUTO(strings) lines = strings_of((const char *)xmlBufferContent(buffer), "\r\n");
    xmlBufferFree(buffer);
    return strings_join(&lines, "");
}

/* Returns the image's media type. */
static const char *read_image(const char *path, struct bytes *image, struct error *error)
{
    if (!file_read(path, MAX_DIAGRAM_BYTES, image, error))
        return NULL;
    const char *type = media_type_of(image);
    if (!type)
        refuse(error, "bad-diagram",
               "%s is cut short, or is not a PNG, JPEG or SVG image (SVG must be well-formed and "
               "have its xmlns); export the diagram again in one of those formats",
               path);
    return type;
}

bool picture_attach(json_object *item, const char *path, struct error *error)
{
    AUTO(bytes) image = {0};
    const char *type = read_image(path, &image, error);
    if (!type) {
        file_kind_explain(path, AS_DIAGRAM, error);
        return false;
    }
    AUTO_FREE char *base64 = base64_of(&image);
    js_set_text(item, "file", basename(path));
    js_set_text(item, "media-type", type);
    js_set_text(item, "base64", base64);
    return true;
}

char *picture_data_url(json_object *item)
{
    const char *base64 = js_text_or(item, "base64", "");
    const char *type = js_text(item, "media-type");
    return text_is_one_of(type, PNG " " JPEG " " SVG) && *base64 &&
                   !base64[strspn(base64, BASE64_LETTERS)]
               ? xasprintf("data:%s;base64,%s", type, base64)
               : NULL;
}
