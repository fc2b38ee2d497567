#include "engine/store/bucket/diagnosis.h"

#include <ctype.h>

#include "config/compat/libcurl.h"
#include "engine/store/store.h"

#define MAX_QUOTE_BYTES 200
#define MAX_SKEW_SECONDS (15 * 60)
/* A signature has 64 hexadecimal digits, and a server may repeat only a part of a long token. */
#define SECRET_RUN_LENGTH 40
#define RUN_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/=%_"

static size_t secret_length_at(const struct credentials *keys, const char *text)
{
    const char *const secrets[] = {keys->token, keys->secret, keys->key_id};
    size_t length = strspn(text, RUN_LETTERS);
    if (length < SECRET_RUN_LENGTH)
        length = 0;
    EACH_IN_ARRAY(secret, secrets)
        if (*secret && text_starts_with(text, *secret))
            length = MAX(length, strlen(*secret));
    return length;
}

char *diagnosis_quote(const struct bucket *bucket, const char *text)
{
    char quote[MAX_QUOTE_BYTES + sizeof "(withheld)"] = "";
    for (char *end = quote; *text && end < quote + MAX_QUOTE_BYTES;) {
        const size_t secret_length = secret_length_at(&bucket->credentials, text);
        if (secret_length)
            end = stpcpy(end, "(withheld)");
        else
            *end++ = *text;
        text += MAX(secret_length, 1u);
    }
    return text_one_line(quote);
}

static bool diagnose_transport(const struct request *request, struct error *error)
{
    const struct reply *reply = &request->reply;
    const CURLcode code = (CURLcode)reply->transport;
    const char *url = request->endpoint->url;
    const char *proxy = request->bucket->facts.proxy;
    AUTO_FREE char *account =
        diagnosis_quote(request->bucket, text_or(reply->message, "its reply ended early"));
    AUTO_FREE char *via =
        proxy ? xasprintf(" (the environment names the proxy %s)", proxy) : xstrdup("");
    if (libcurl_blames_certificate(code))
        return refuse(error, "bad-certificate",
                      "the certificate of %s cannot be trusted (%s); if a private authority signed "
                      "it, name that with --ca-file, and use a host name that the certificate has",
                      url, account);
    if (code == CURLE_SSL_CACERT_BADFILE)
        return refuse(error, "bad-certificate",
                      "%s holds no certificate that can be read; give --ca-file a PEM file",
                      text_or(request->bucket->ca_file, "the system's file of authorities"));
    if (code == CURLE_SSL_CONNECT_ERROR)
        return refuse(error, "server-unreachable",
                      "%s did not complete a TLS handshake%s; if the server has no TLS on that "
                      "port, use http://",
                      url, via);
    if (code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_RESOLVE_PROXY)
        return refuse(error, "server-unreachable",
                      "cannot reach %s%s, because the host name is not known; check its spelling",
                      url, via);
    if (code == CURLE_COULDNT_CONNECT)
        return refuse(error, "server-unreachable",
                      "cannot connect to %s%s: %s; check that the server is running, and its "
                      "address and port",
                      url, via, strerror(reply->os_error ? reply->os_error : ECONNREFUSED));
    if (code == CURLE_OPERATION_TIMEDOUT)
        return refuse(error, "server-unreachable",
                      "%s did not answer in time%s; check that the server is running, and that no "
                      "firewall is in the way",
                      url, via);
    return refuse(
        error, "server-unreachable",
        "the connection to %s%s broke at every try (%s); check the server's log%s", url, via,
        account,
        request->is_impatient && !request->endpoint->tls ? ", and whether it needs https://" : "");
}

static bool diagnose_fault(const struct request *request, struct error *error)
{
    const struct reply *reply = &request->reply;
    switch (reply->fault) {
    case FAULT_RANGE_IGNORED:
        return fail(error, "the server ignored the range that was asked for, so reads of a part of "
                           "an object cannot be measured on it");
    case FAULT_WRONG_SIZE:
        return fail(error, "the object has %" PRIu64 " bytes, and should have %" PRIu64,
                    reply->fault_bytes, request->object_bytes);
    case FAULT_WRONG_DATA:
        return fail(error, "wrong data in the block at offset %" PRIu64, reply->fault_bytes);
    case FAULT_NOT_ENCRYPTED:
        return refuse(
            error, "no-encryption",
            "%s took an object without confirming that it encrypted it, so --sse would "
            "measure plain objects; turn on encryption (SSE-S3) in the server, or leave --sse out",
            request->endpoint->url);
    default:
        return refuse(error, "server-error", "%s sent a longer reply than was asked for",
                      request->endpoint->url);
    }
}

/* Not every server names this cause, but each says what time it is. */
static bool is_skewed(const struct reply *reply)
{
    return text_equal(reply->code, "RequestTimeTooSkewed") ||
           (reply->status / 100 == 4 && reply->status != 404 && reply->date &&
            fabs(difftime(reply->date, time(NULL))) > MAX_SKEW_SECONDS);
}

static bool names_other_region(const struct request *request)
{
    const struct reply *reply = &request->reply;
    return (reply->status == 301 || reply->status == 400) && reply->region && *reply->region &&
           !text_equal(reply->region, request->bucket->facts.region);
}

/* Returns true if it is none of these. `said` is the server's own account. */
static bool check_setup(const struct request *request, const char *said, struct error *error)
{
    const struct reply *reply = &request->reply;
    const struct bucket_facts *facts = &request->bucket->facts;
    const char *url = request->endpoint->url;
    AUTO_FREE char *region = diagnosis_quote(request->bucket, text_or(reply->region, ""));
    if (is_skewed(reply))
        return refuse(
            error, "clock-skew",
            "%s refuses requests because the clocks differ by more than 15 minutes: it is "
            "%s here, and %s there; set the wrong clock, as with NTP",
            url, format_utc(time(NULL)).text,
            reply->date ? format_utc(reply->date).text : "another time");
    if (names_other_region(request))
        return refuse(error, "wrong-region",
                      "the bucket %s is in the region %s, and not in %s; set AWS_REGION=%s%s",
                      facts->name, region, facts->region, region,
                      reply->status == 301 ? ", and give that region's --endpoint" : "");
    if (text_equal(reply->code, "AuthorizationHeaderMalformed"))
        return refuse(error, "wrong-region",
                      "%s does not take the region %s (%s); set AWS_REGION to the server's", url,
                      facts->region, said);
    if (reply->status / 100 == 3)
        return refuse(error, "redirected",
                      "%s sends requests to another address (%s), and aiload follows no redirect; "
                      "give the address that serves %s as --endpoint",
                      url, said, facts->name);
    if (text_equal(reply->code, "InvalidBucketName"))
        return refuse(error, "bad-bucket",
                      "%s does not take %s as a bucket's name; most servers allow only lower-case "
                      "letters, digits, dots and dashes",
                      url, facts->name);
    if (text_equal(reply->code, "NoSuchBucket"))
        return refuse(error, "no-such-bucket",
                      "%s has no bucket named %s, and aiload never creates one; check the name, or "
                      "create the bucket with your own tools",
                      url, facts->name);
    return true;
}

static bool check_keys(const struct request *request, const char *said, struct error *error)
{
    const struct reply *reply = &request->reply;
    const char *url = request->endpoint->url;
    const char *query = text_or(request->query, "");
    /* Garage says AccessDenied for all of them, and the cause only in words. */
    const char *words = text_equal(reply->code, "AccessDenied") ? text_or(reply->message, "") : "";
    if (text_equal(reply->code, "InvalidAccessKeyId") || strcasestr(words, "no such key"))
        return refuse(error, "bad-keys",
                      "%s does not know the access key; check AWS_ACCESS_KEY_ID or your profile, "
                      "and the endpoint",
                      url);
    if (text_equal(reply->code, "SignatureDoesNotMatch") || strcasestr(words, "invalid signature"))
        return refuse(
            error, "bad-keys",
            "%s rejected the signature, so the secret key is wrong or a proxy changed the "
            "request; check AWS_SECRET_ACCESS_KEY or your profile",
            url);
    if (text_is_one_of(reply->code,
                       "ExpiredToken InvalidToken InvalidTokenId TokenRefreshRequired"))
        return refuse(
            error, "bad-keys",
            "%s says that the session token has expired or is not valid; get new keys and "
            "a new AWS_SESSION_TOKEN",
            url);
    if (reply->status == 403 && request->kind != REQUEST_PUT &&
        (strstr(query, "uploads=") || strstr(query, "uploadId=")))
        return refuse(error, "access-denied",
                      "%s would not list or abort an unfinished upload (%s); the keys need "
                      "s3:ListBucketMultipartUploads and s3:AbortMultipartUpload",
                      url, said);
    if (reply->status == 403 || reply->status == 401)
        return refuse(
            error, "access-denied",
            "%s denied a %s request (%s); the keys must be allowed to list the bucket, and "
            "to get, put and delete objects under %s",
            url, request_kind_names[request->kind], said, request->bucket->root);
    return true;
}

static bool is_full(const struct reply *reply)
{
    return reply->status == 507 || strcasestr(text_or(reply->code, ""), "quota") ||
           strcasestr(text_or(reply->message, ""), "quota is reached");
}

/* "404 NoSuchKey: The specified key does not exist." */
static char *account_of(const struct request *request)
{
    const struct reply *reply = &request->reply;
    AUTO_FREE char *said =
        xasprintf("%ld%s%s%s%s", reply->status, reply->code ? " " : "", text_or(reply->code, ""),
                  reply->message ? ": " : "", text_or(reply->message, ""));
    return diagnosis_quote(request->bucket, said);
}

bool diagnose(const struct request *request, struct error *error)
{
    const struct reply *reply = &request->reply;
    const char *url = request->endpoint->url;
    if (reply->fault)
        return diagnose_fault(request, error);
    if (reply->transport)
        return diagnose_transport(request, error);
    AUTO_FREE char *said = account_of(request);
    if (is_full(reply)) {
        fail(error,
             "the server or the bucket's quota is full (%s); aiload clean removes old data sets "
             "[store-full]",
             said);
        text_copy(error->code, sizeof error->code, STORE_FULL_CODE);
        return false;
    }
    if (!check_setup(request, said, error) || !check_keys(request, said, error))
        return false;
    if (request->starts_object && request->bucket->encrypts &&
        (reply->status == 501 || reply->status == 400))
        return refuse(error, "no-encryption",
                      "%s will not encrypt objects (%s); give the server a key for SSE-S3, which "
                      "for MinIO is MINIO_KMS_SECRET_KEY, or leave --sse out",
                      url, said);
    if (request->is_impatient && (!reply->code || reply->status / 100 == 2) && reply->status < 500)
        return refuse(
            error, "not-s3",
            "%s does not answer as an S3 server does (%s); check the port, which may be a "
            "web console's, and whether it needs https://",
            url, said);
    const uint64_t tries = request->report.counted.retries + 1;
    return refuse(error, "server-error", "%s answered %s%s", url, said,
                  tries > 1 ? label_of(" (%" PRIu64 " tries)", tries).text : "");
}

bool diagnosis_fails(struct error *error, const char *doing_format, ...)
{
    FORMATTED(doing, doing_format);
    if (error->status == STATUS_REFUSED)
        error->status = STATUS_FAILED;
    return fail_at(error, "%s", doing);
}
