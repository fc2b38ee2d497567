/* One s3://BUCKET/PREFIX, and how to reach it. */
#pragma once

#include "reports/system/mount.h"

struct credentials {
    char *key_id, *secret;
    char *token; /* of a session, or NULL */
};

struct endpoint {
    char *url;       /* "https://s3.example.com:9000", as the user named it */
    char *host;      /* of requests: with the port unless that is the usual one */
    char *base_path; /* of the bucket: "/BUCKET", or "" where the host names it */
    bool tls, is_local;
    long port;
};
DECLARE_LIST(endpoints, struct endpoint);

struct client;

struct bucket {
    char *location;
    /* "PREFIX/aiload-data/". Every key that aiload names is relative to this, so no request can
     * write or delete outside it. */
    char *root;
    char *encoded_root;
    struct endpoints endpoints;
    struct credentials credentials;
    char *ca_file; /* NULL for libcurl's own choice */
    bool encrypts;
    struct bucket_facts facts;
    struct client *client; /* the main thread's */
};
DECLARE_FIELDS(bucket);
