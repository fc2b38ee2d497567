#include "engine/store/bucket/listing.h"

#include "engine/store/bucket/client.h"
#include "engine/store/bucket/diagnosis.h"

static const struct {
    const char *root, *next_key, *next_id, *id;
} elements[] = {
    [LIST_OBJECTS] = {"ListBucketResult", .next_id = "NextContinuationToken"},
    [LIST_FOLDERS] = {"ListBucketResult", .next_id = "NextContinuationToken"},
    [LIST_VERSIONS] = {"ListVersionsResult", "NextKeyMarker", "NextVersionIdMarker", "VersionId"},
    [LIST_UPLOADS] = {"ListMultipartUploadsResult", "NextKeyMarker", "NextUploadIdMarker",
                      "UploadId"}};

struct listing listing_of(const struct bucket *bucket, enum listing_kind kind,
                          const char *prefix_format, ...)
{
    FORMATTED(prefix, prefix_format);
    return (struct listing){bucket, kind, .prefix = xasprintf("%s%s", bucket->root, prefix)};
}

/* Keys come encoded, since XML cannot hold every character that another program's key may have. */
struct request listing_request(const struct bucket *bucket, const char *prefix, bool by_folder,
                               const char *token)
{
    struct request request = {bucket, .kind = REQUEST_LIST};
    request_add_parameter(&request, "continuation-token", token);
    request_add_parameter(&request, "delimiter", by_folder ? "/" : NULL);
    request_add_parameter(&request, "encoding-type", "url");
    request_add_parameter(&request, "list-type", "2");
    request_add_parameter(&request, "prefix", prefix);
    return request;
}

static struct request request_for_page(const struct listing *listing)
{
    if (!elements[listing->kind].id)
        return listing_request(listing->bucket, listing->prefix, listing->kind == LIST_FOLDERS,
                               listing->after_id);
    const bool of_uploads = listing->kind == LIST_UPLOADS;
    struct request request = {listing->bucket, .kind = REQUEST_LIST};
    request_add_parameter(&request, "encoding-type", "url");
    request_add_parameter(&request, "key-marker", listing->after_key);
    request_add_parameter(&request, "prefix", listing->prefix);
    request_add_parameter(&request, of_uploads ? "upload-id-marker" : "version-id-marker",
                          listing->after_id);
    request_add_parameter(&request, of_uploads ? "uploads" : "versions", "");
    return request;
}

/* NULL if it is missing or empty. */
static char *value_in(xmlNode *parent, const char *name)
{
    char *value = name ? reply_value(parent, name) : NULL;
    if (value && *value)
        return value;
    free(value);
    return NULL;
}

static char *key_in(const struct listing *listing, xmlNode *parent, const char *name)
{
    AUTO_FREE char *key = value_in(parent, name);
    if (!key || !listing->is_encoded)
        return text_clone(key);
    for (char *plus = key; (plus = strchr(plus, '+'));)
        *plus = ' ';
    return text_unescape(key);
}

static bool is_truncated(xmlNode *root)
{
    AUTO_FREE char *flag = reply_value(root, "IsTruncated");
    return text_equal(flag, "true");
}

bool listing_read_token(const struct reply *reply, char **token)
{
    *token = NULL;
    /* Parsing a whole page takes milliseconds, which would hold up the other ops of a load. */
    if (strstr(text_or(reply->body.data, ""), "<IsTruncated>false</IsTruncated>"))
        return true;
    AUTO_XML xmlDoc *page = reply_parse(reply);
    xmlNode *root = xmlDocGetRootElement(page);
    if (!xml_is(root, elements[LIST_OBJECTS].root))
        return false;
    if (!is_truncated(root))
        return true;
    *token = value_in(root, elements[LIST_OBJECTS].next_id);
    return *token != NULL;
}

/* A page can be short or empty, and yet not the last. Returns false if the listing cannot go on. */
static bool note_next_page(struct listing *listing, xmlNode *root)
{
    AUTO_FREE char *last_key = listing->after_key;
    AUTO_FREE char *last_id = listing->after_id;
    listing->after_key = key_in(listing, root, elements[listing->kind].next_key);
    listing->after_id = value_in(root, elements[listing->kind].next_id);
    listing->is_last_page = !is_truncated(root);
    const bool moves_on = (listing->after_key && !text_equal(listing->after_key, last_key)) ||
                          (listing->after_id && !text_equal(listing->after_id, last_id));
    return listing->is_last_page || moves_on;
}

static bool fetch_page(struct listing *listing, struct error *error)
{
    AUTO(request) request = request_for_page(listing);
    const bool is_answered = client_perform(listing->bucket->client, &request);
    listing->status = request.reply.status;
    listing->server_time = request.reply.date ? request.reply.date : time(NULL);
    if (!is_answered)
        return diagnose(&request, error);
    xml_release(&listing->page);
    listing->page = reply_parse(&request.reply);
    xmlNode *root = xmlDocGetRootElement(listing->page);
    AUTO_FREE char *encoding = reply_value(root, "EncodingType");
    listing->is_encoded = text_equal(encoding, "url");
    if (!xml_is(root, elements[listing->kind].root) || !note_next_page(listing, root))
        return refuse(error, "server-error",
                      "%s sent a listing that is malformed, or that never ends",
                      request.endpoint->url);
    listing->next = xmlFirstElementChild(root);
    return true;
}

static void forget_item(struct listing *listing)
{
    free(listing->item.key);
    free(listing->item.id);
    listing->item = (struct listed){0};
}

static bool read_item(struct listing *listing, xmlNode *node)
{
    AUTO_FREE char *key = key_in(listing, node, xml_is(node, "CommonPrefixes") ? "Prefix" : "Key");
    /* What is listed may be deleted, so no server is trusted to keep to the prefix. */
    if (!text_starts_with(key, listing->prefix))
        return false;
    AUTO_FREE char *size = reply_value(node, "Size");
    AUTO_FREE char *modified = reply_value(node, "LastModified");
    struct tm parts = {0};
    listing->item =
        (struct listed){.key = xstrdup(key + strlen(listing->bucket->root)),
                        .id = value_in(node, elements[listing->kind].id),
                        .size_bytes = strtoull(text_or(size, "0"), NULL, 10),
                        .modified = strptime(text_or(modified, ""), "%Y-%m-%dT%H:%M:%S", &parts)
                                        ? timegm(&parts)
                                        : listing->server_time,
                        .is_delete_marker = xml_is(node, "DeleteMarker")};
    return true;
}

const struct listed *listing_next(struct listing *listing, struct error *error)
{
    forget_item(listing);
    while (!listing->has_failed) {
        xmlNode *node = listing->next;
        if (node) {
            listing->next = xmlNextElementSibling(node);
            if (read_item(listing, node))
                return &listing->item;
        } else if (listing->is_last_page) {
            break;
        } else {
            listing->has_failed = !fetch_page(listing, error);
        }
    }
    return NULL;
}

void listing_free(struct listing *listing)
{
    forget_item(listing);
    xml_release(&listing->page);
    free(listing->prefix);
    free(listing->after_key);
    free(listing->after_id);
}
