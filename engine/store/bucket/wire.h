/* One try of a request, on one of libcurl's handles: its headers, the data as it flows, and the
 * reading of its reply. */
#pragma once

#include "config/compat/libcurl.h"
#include "engine/store/bucket/request.h"
#include "engine/store/bucket/signer.h"
#include "workloads/workload.h"

#define WIRE_BUFFER_BYTES (256 * KIB)

struct wire {
    CURL *handle;
    struct request *request;
    struct curl_slist *headers;
    struct payload_source payload;
    uint64_t moved_bytes;  /* of the test data, or of the text that is sent */
    uint64_t resent_bytes; /* of test data, before libcurl began again by itself */
    uint64_t first_byte_ns;
    unsigned sends;
    /* As the reply's headers give them; UINT64_MAX where they do not. */
    uint64_t length_bytes, range_from_bytes, range_total_bytes;
    char account[CURL_ERROR_SIZE];
    unsigned char block[BLOCK_BYTES]; /* where a piece of data starts or ends inside one */
};

/* The wire stays where it is from then on. */
void wire_init(struct wire *wire);
/* Readies the handle for a try of the request, to its endpoint. */
void wire_prepare(struct wire *wire, struct request *request, struct signer *signer);
/* Completes the request's reply. */
void wire_finish(struct wire *wire, CURLcode result);
void wire_free(struct wire *wire);
