#include "engine/store/bucket/signer.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

#define DATE_LENGTH 8
#define HEX_BYTES (2 * DIGEST_BYTES + 1)

static void hmac(const void *key, size_t key_bytes, const char *text,
                 unsigned char result[DIGEST_BYTES])
{
    must_have(HMAC(EVP_sha256(), key, (int)key_bytes, (const unsigned char *)text, strlen(text),
                   result, NULL));
}

static void to_hex(const unsigned char digest[DIGEST_BYTES], char hex[HEX_BYTES])
{
    for (size_t i = 0; i < DIGEST_BYTES; i++) {
        hex[2 * i] = "0123456789abcdef"[digest[i] >> 4];
        hex[2 * i + 1] = "0123456789abcdef"[digest[i] & 15];
    }
    hex[HEX_BYTES - 1] = 0;
}

static void derive_key(struct signer *signer)
{
    AUTO_FREE char *secret = xasprintf("AWS4%s", signer->credentials->secret);
    unsigned char of_date[DIGEST_BYTES];
    unsigned char of_region[DIGEST_BYTES];
    unsigned char of_service[DIGEST_BYTES];
    hmac(secret, strlen(secret), label_of("%.*s", DATE_LENGTH, signer->stamp).text, of_date);
    hmac(of_date, DIGEST_BYTES, signer->region, of_region);
    hmac(of_region, DIGEST_BYTES, "s3", of_service);
    hmac(of_service, DIGEST_BYTES, "aws4_request", signer->key);
}

void signer_set_time(struct signer *signer, time_t time)
{
    if (time == signer->time)
        return;
    struct tm parts;
    signer->time = time;
    strftime(signer->stamp, sizeof signer->stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&time, &parts));
    derive_key(signer);
}

/* Also gives the headers' names, as the signature lists them. */
static void hash_request(const struct signable *request, char *names, char hash[HEX_BYTES])
{
    size_t size = strlen(request->path) + strlen(request->query) + 512;
    for (size_t i = 0; i < request->header_count; i++)
        size += strlen(request->headers[i].value) + 64;
    AUTO_FREE char *text = xcalloc(size, 1);
    char *at = text + sprintf(text, "%s\n%s\n%s\n", request->method, request->path, request->query);
    char *names_end = names;
    for (size_t i = 0; i < request->header_count; i++) {
        const struct header *header = &request->headers[i];
        at = stpcpy(stpcpy(stpcpy(stpcpy(at, header->name), ":"), header->value), "\n");
        names_end = stpcpy(stpcpy(names_end, i ? ";" : ""), header->name);
    }
    at = stpcpy(stpcpy(stpcpy(stpcpy(at, "\n"), names), "\n"), request->payload_hash);
    unsigned char digest[DIGEST_BYTES];
    to_hex(SHA256((const unsigned char *)text, (size_t)(at - text), digest), hash);
}

char *signer_authorize(const struct signer *signer, const struct signable *request)
{
    char names[MAX_SIGNED_HEADERS * 32] = "";
    char hash[HEX_BYTES];
    hash_request(request, names, hash);

    char scope[128];
    char to_sign[256];
    snprintf(scope, sizeof scope, "%.*s/%s/s3/aws4_request", DATE_LENGTH, signer->stamp,
             signer->region);
    snprintf(to_sign, sizeof to_sign, "AWS4-HMAC-SHA256\n%s\n%s\n%s", signer->stamp, scope, hash);
    unsigned char digest[DIGEST_BYTES];
    char signature[HEX_BYTES];
    hmac(signer->key, DIGEST_BYTES, to_sign, digest);
    to_hex(digest, signature);
    return xasprintf(
        "Authorization: AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s",
        signer->credentials->key_id, scope, names, signature);
}
