#include "engine/store/bucket/contact.h"

#include <libxml/parser.h>
#include <xxhash.h>

#include "config/compat/libcurl.h"
#include "config/mounts.h"
#include "engine/store/bucket/address.h"
#include "engine/store/bucket/client.h"
#include "engine/store/bucket/diagnosis.h"
#include "engine/store/bucket/profile.h"

static DECLARE_LIST(buckets, struct bucket *) known;

/* That which libcurl takes unless no_proxy says otherwise, without its user and password. */
static char *proxy_in_environment(bool tls)
{
    AUTO(strings) names = strings_of(tls ? "https_proxy HTTPS_PROXY all_proxy ALL_PROXY"
                                         : "http_proxy all_proxy ALL_PROXY",
                                     " ");
    EACH(name, names) {
        const char *value = getenv(*name);
        if (!value || !*value)
            continue;
        const char *after_scheme =
            strstr(value, "://") ? strstr(value, "://") + strlen("://") : value;
        const char *host = strrchr(value, '@') ? strrchr(value, '@') + 1 : after_scheme;
        return xstrndup(host, strcspn(host, "/"));
    }
    return NULL;
}

static bool went_through_proxy(const struct request *request)
{
    const char *proxy = request->bucket->facts.proxy;
    const long port = request->reply.port;
    return proxy &&
           (port != request->endpoint->port || text_ends_with(proxy, label_of(":%ld", port).text));
}

/* A listing, since the reply to a HEAD has no body that could name the cause of a refusal. */
static bool greet(struct bucket *bucket, const struct endpoint *endpoint, bool *uses_proxy,
                  struct error *error)
{
    AUTO(request) request = {bucket, REQUEST_LIST, .is_impatient = true, .keeps_to_endpoint = true,
                             .endpoint = endpoint};
    request_add_parameter(&request, "list-type", "2");
    request_add_parameter(&request, "max-keys", "1");
    request_add_parameter(&request, "prefix", bucket->root);
    if (!client_perform(bucket->client, &request) ||
        !strstr(text_or(request.reply.body.data, ""), "<ListBucketResult"))
        return diagnose(&request, error);
    *uses_proxy |= went_through_proxy(&request);
    if (request.reply.server && !bucket->facts.server)
        bucket->facts.server = diagnosis_quote(bucket, request.reply.server);
    return true;
}

static void ask_for_versioning(struct bucket *bucket)
{
    AUTO(request) request = {bucket, .kind = REQUEST_GET};
    request_add_parameter(&request, "versioning", "");
    const bool is_answered = client_perform(bucket->client, &request);
    AUTO_XML xmlDoc *document = is_answered ? reply_parse(&request.reply) : NULL;
    xmlNode *root = xmlDocGetRootElement(document);
    AUTO_FREE char *status = reply_value(root, "Status");
    if (text_is_one_of(status, "Enabled Suspended"))
        bucket->facts.versioning = text_lower_case(status);
    else if (xml_is(root, "VersioningConfiguration") || request.reply.status == 501)
        bucket->facts.versioning = xstrdup("off");
}

static bool reach(struct bucket *bucket, struct error *error)
{
    /* Both libraries must be started before any other thread uses them. */
    curl_global_init(CURL_GLOBAL_DEFAULT);
    xmlInitParser();
    bucket->client = client_new();
    if (!bucket->client)
        return fail(error, "cannot reach %s: %m; raise ulimit -n", bucket->location);
    bucket->facts.proxy = proxy_in_environment(bucket->facts.tls);
    bool uses_proxy = false;
    EACH(endpoint, bucket->endpoints)
        if (!greet(bucket, endpoint, &uses_proxy, error))
            return false;
    if (!uses_proxy) {
        free(bucket->facts.proxy);
        bucket->facts.proxy = NULL;
    }
    ask_for_versioning(bucket);
    return true;
}

struct bucket *contact_bucket(const char *location, const struct store_options *options,
                              struct error *error)
{
    EACH(bucket, known)
        if (text_equal((*bucket)->location, location))
            return *bucket;
    struct bucket *bucket = xcalloc(1, sizeof *bucket);
    address_place(bucket, location);
    if (profile_apply(bucket, options, error) && reach(bucket, error))
        return *APPEND(known) = bucket;
    client_free(bucket->client);
    bucket_free(bucket);
    free(bucket);
    return NULL;
}

struct mount contact_describe(const char *location, const struct store_options *options)
{
    AUTO(bucket) silent = {0};
    const struct bucket *bucket = contact_bucket(location, options, IGNORED);
    if (!bucket) {
        address_place(&silent, location);
        profile_apply(&silent, options, IGNORED);
        bucket = &silent;
    }
    AUTO_FREE char *endpoints = strings_join(&bucket->facts.endpoints, " ");
    struct mount mount = {
        .path = xstrdup(location),
        .mount_point = xasprintf(BUCKET_SCHEME "%s", bucket->facts.name),
        .source = xstrdup(endpoints),
        .type = xstrdup("s3"),
        .options =
            xasprintf("%s%s", bucket->facts.tls ? "https" : "http", bucket->encrypts ? ",sse" : ""),
        .fingerprint = xasprintf("%016" PRIx64, (uint64_t)XXH64(endpoints, strlen(endpoints), 0)),
        .capacity_bytes = NAN,
        .read_ahead_bytes = NAN};
    fields_copy(&bucket_facts_fields, &mount.bucket, &bucket->facts);
    return mount;
}
