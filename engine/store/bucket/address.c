#include "engine/store/bucket/address.h"

#include <ctype.h>
#include <libxml/uri.h>

#include "config/mounts.h"
#include "workloads/layout.h"

/* A key has at most 1,024 bytes, and aiload's own names need the rest. */
#define MAX_PREFIX_BYTES 700
#define MAX_NAME_BYTES 255
#define MAX_ENDPOINTS 256
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* Servers and proxies may tidy such a path, and the key would then lie outside the prefix. */
static bool could_be_tidied(const char *prefix)
{
    AUTO_FREE char *enclosed = xasprintf("/%s/", prefix);
    return strstr(enclosed, "//") || strstr(enclosed, "/./") || strstr(enclosed, "/../") ||
           strchr(prefix, '\\');
}

static bool check_prefix(const char *prefix, struct error *error)
{
    AUTO_FREE char *plain = text_one_line(prefix);
    AUTO(strings) parts = strings_of(prefix, "/");
    if (strlen(prefix) > MAX_PREFIX_BYTES)
        return refuse(error, "bad-bucket",
                      "the prefix has %zu bytes, above the limit of %d; give a shorter one",
                      strlen(prefix), MAX_PREFIX_BYTES);
    if (!text_equal(plain, prefix) || could_be_tidied(prefix))
        return refuse(error, "bad-bucket",
                      "the prefix '%s' has an empty part, a part that is . or .., a backslash or a "
                      "control character, which servers read in different ways; give a plain one",
                      prefix);
    if (strings_contain(&parts, DATA_ROOT_NAME))
        return refuse(error, "bad-bucket",
                      "the prefix '%s' lies within " DATA_ROOT_NAME
                      ", which aiload adds by itself; "
                      "give only the part before that",
                      prefix);
    return true;
}

char *address_resolve(const char *location, struct error *error)
{
    AUTO_FREE char *name = xstrdup(location + strlen(BUCKET_SCHEME));
    for (size_t end = strlen(name); end && name[end - 1] == '/'; end--)
        name[end - 1] = 0;
    const size_t length = strcspn(name, "/");
    /* The text is not quoted back, since it may be KEY:SECRET@HOST. */
    if (length < 3 || length > MAX_NAME_BYTES || strspn(name, NAME_LETTERS) < length ||
        !isalnum((unsigned char)*name)) {
        refuse(error, "bad-bucket",
               "s3:// must be followed by a bucket's name, of 3 or more letters, digits, dots or "
               "dashes, as in s3://bench/try. The server's address goes in --endpoint");
        return NULL;
    }
    if (name[length] && !check_prefix(name + length + 1, error))
        return NULL;
    return xasprintf(BUCKET_SCHEME "%s", name);
}

void address_place(struct bucket *bucket, const char *location)
{
    const char *name = location + strlen(BUCKET_SCHEME);
    const char *slash = strchrnul(name, '/');
    bucket->location = xstrdup(location);
    bucket->facts.name = xstrndup(name, (size_t)(slash - name));
    bucket->root =
        *slash ? xasprintf("%s/" DATA_ROOT_NAME "/", slash + 1) : xstrdup(DATA_ROOT_NAME "/");
    bucket->encoded_root = address_encode(bucket->root, true);
}

/* Amazon wants the bucket in the host's name, unless its certificate could not cover that. */
static bool names_bucket_in_host(const char *server, const char *bucket)
{
    const bool is_amazon =
        text_ends_with(server, ".amazonaws.com") || text_ends_with(server, ".amazonaws.com.cn");
    return is_amazon && text_starts_with(server, "s3") && !strpbrk(bucket, "._");
}

static struct endpoint endpoint_of(const xmlURI *uri, const char *bucket)
{
    const bool tls = strcasecmp(uri->scheme, "https") == 0;
    const long usual_port = tls ? 443 : 80;
    const long port = uri->port > 0 ? uri->port : usual_port;
    const struct label port_text = port == usual_port ? label_of("%s", "") : label_of(":%ld", port);
    AUTO_FREE char *server = text_lower_case(uri->server);
    const bool in_host = names_bucket_in_host(server, bucket);
    return (struct endpoint){
        .url = xasprintf("%s://%s%s", tls ? "https" : "http", server, port_text.text),
        .host = xasprintf("%s%s%s%s", in_host ? bucket : "", in_host ? "." : "", server,
                          port_text.text),
        .base_path = in_host ? xstrdup("") : xasprintf("/%s", bucket),
        .tls = tls,
        .is_local = host_is_loopback(server) || text_equal(server, "[::1]"),
        .port = port};
}

static bool is_plain_address(const xmlURI *uri)
{
    if (!uri || !uri->scheme || !uri->server || uri->port > UINT16_MAX ||
        strlen(uri->server) > MAX_NAME_BYTES)
        return false;
    const bool is_http =
        strcasecmp(uri->scheme, "http") == 0 || strcasecmp(uri->scheme, "https") == 0;
    const bool has_more = uri->query || uri->fragment || (uri->path && !text_equal(uri->path, "/"));
    return is_http && !has_more && *uri->server &&
           !uri->server[strspn(uri->server, NAME_LETTERS "[]:")];
}

static bool add_endpoint(struct bucket *bucket, const char *url, const char *origin,
                         struct error *error)
{
    xmlURI *uri = xmlParseURI(url);
    const bool is_good = is_plain_address(uri);
    if (is_good)
        *APPEND(bucket->endpoints) = endpoint_of(uri, bucket->facts.name);
    xmlFreeURI(uri);
    if (!is_good)
        return refuse(error, "bad-endpoint",
                      "%s: '%.*s' is not the address of a server; give http:// or https://, a host "
                      "and perhaps a port, and nothing more, as in https://s3.example.com:9000",
                      origin, (int)MIN(strcspn(url, "?"), 200u), url);
    const struct endpoint *added = &bucket->endpoints.items[bucket->endpoints.count - 1];
    if (added->tls != bucket->endpoints.items[0].tls)
        return refuse(
            error, "bad-endpoint",
            "%s mixes http:// and https://, so the figures would be of neither; give one kind",
            origin);
    strings_add(&bucket->facts.endpoints, added->url);
    bucket->facts.tls = added->tls;
    bucket->facts.is_local |= added->is_local;
    return true;
}

bool address_add_endpoints(struct bucket *bucket, const char *list, const char *origin,
                           struct error *error)
{
    AUTO(strings) urls = strings_of(list, " \t\r\n,;");
    if (strchr(list, '@'))
        return refuse(error, "bad-endpoint",
                      "%s has a user name or keys in it; give only the server's address, and put "
                      "the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
                      origin);
    if (bucket->endpoints.count + urls.count > MAX_ENDPOINTS)
        return refuse(error, "too-large", "%s names more endpoints than the limit of %d", origin,
                      MAX_ENDPOINTS);
    EACH(url, urls)
        if (!add_endpoint(bucket, *url, origin, error))
            return false;
    return true;
}

char *address_encode_at(char *result, const char *text, bool is_path)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (isalnum(*at) || strchr("-._~", *at) || (is_path && *at == '/'))
            *result++ = (char)*at;
        else
            result += sprintf(result, "%%%02X", *at);
    }
    *result = 0;
    return result;
}

char *address_encode(const char *text, bool is_path)
{
    char *result = xcalloc(3 * strlen(text) + 1, 1);
    address_encode_at(result, text, is_path);
    return result;
}
