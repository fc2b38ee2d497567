#include "engine/store/bucket/request.h"

#include <libxml/parser.h>

#include "engine/store/bucket/address.h"

struct request request_of(const struct bucket *bucket, enum request_kind kind,
                          const char *key_format, ...)
{
    struct request request = {.bucket = bucket, .kind = kind};
    va_list arguments;
    va_start(arguments, key_format);
    const int length = vsnprintf(request.key, sizeof request.key, key_format, arguments);
    va_end(arguments);
    if (length >= KEY_SIZE) /* A key that was cut short would be another object's. */
        abort();
    return request;
}

void request_add_parameter(struct request *request, const char *name, const char *value)
{
    if (!value)
        return;
    AUTO_FREE char *earlier = request->query;
    AUTO_FREE char *encoded = address_encode(value, false);
    request->query =
        xasprintf("%s%s%s=%s", text_or(earlier, ""), earlier ? "&" : "", name, encoded);
}

/* Without indentation, which Garage refuses. */
void request_set_document(struct request *request, const xmlNode *root)
{
    xmlChar *text = NULL;
    int size = 0;
    xmlDocDumpMemoryEnc(root->doc, &text, &size, "UTF-8");
    request->text = take_from_libxml(text);
}

bool request_succeeded(const struct request *request)
{
    const struct reply *reply = &request->reply;
    return !reply->transport && reply->status / 100 == 2 && !reply->code && !reply->fault;
}

void request_free(struct request *request)
{
    free(request->query);
    free(request->text);
    request->query = request->text = NULL;
    reply_free(&request->reply);
}

xmlDoc *reply_parse(const struct reply *reply)
{
    if (!reply->body.size)
        return NULL;
    /* A server that is slow to complete an upload sends blanks first, to keep the connection. */
    const size_t blanks = strspn(reply->body.data, " \t\r\n");
    return xmlReadMemory(reply->body.data + blanks, (int)(reply->body.size - blanks), NULL, NULL,
                         XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                             XML_PARSE_COMPACT);
}

char *reply_value(xmlNode *parent, const char *name)
{
    xmlNode *child = parent ? xml_child(parent, name) : NULL;
    return child ? take_from_libxml(xmlNodeGetContent(child)) : NULL;
}

void reply_free(struct reply *reply)
{
    bytes_free(&reply->body);
    free(reply->code);
    free(reply->message);
    free(reply->etag);
    free(reply->region);
    free(reply->server);
    free(reply->version);
    *reply = (struct reply){0};
}
