/* Signature Version 4. libcurl's own signer cannot serve S3 in the versions that RHEL has. */
#pragma once

#include <time.h>

#include "engine/store/bucket/bucket.h"

#define DIGEST_BYTES 32
#define MAX_SIGNED_HEADERS 8

struct header {
    const char *name, *value; /* The name is in lower case. */
};

struct signable {
    const char *method;
    const char *path, *query; /* both encoded, and the query sorted */
    const char *payload_hash;
    struct header headers[MAX_SIGNED_HEADERS]; /* sorted by name */
    size_t header_count;
};

/* One thread's. It keeps the day's key and the time's text, which cost more than a signature. */
struct signer {
    const struct credentials *credentials;
    const char *region;
    time_t time;
    char stamp[sizeof "20130524T000000Z"];
    unsigned char key[DIGEST_BYTES];
};

/* Sets `stamp`, for the header x-amz-date. */
void signer_set_time(struct signer *signer, time_t time);
/* The whole Authorization header. The caller frees it. */
char *signer_authorize(const struct signer *signer, const struct signable *request);
