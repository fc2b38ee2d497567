/* Requests to a bucket, by the kinds that clouds charge for. */
#pragma once

#include "config/base/fields.h"

/* The requests that start and complete a multipart upload are priced, and counted, as PUTs. */
enum request_kind { REQUEST_GET, REQUEST_PUT, REQUEST_HEAD, REQUEST_LIST, REQUEST_DELETE };
#define REQUEST_KIND_COUNT (REQUEST_DELETE + 1)

extern const char *const request_kind_names[];

struct requests {
    uint64_t of_kind[REQUEST_KIND_COUNT]; /* each once, however often it was tried */
    uint64_t retries;                     /* tries after a request's first */
    uint64_t throttled;                   /* replies that asked aiload to slow down */
};
DECLARE_FIELDS(requests);

/* With the bytes of test data that they carried, in failed tries too. */
struct bucket_traffic {
    struct requests requests;
    uint64_t read_bytes, write_bytes;
};
DECLARE_FIELDS(bucket_traffic);

uint64_t requests_total(const struct requests *requests);
void requests_add(struct requests *sum, const struct requests *more);
/* "1200 GET, 35 PUT, 2 LIST"; the caller frees it. */
char *requests_text(const struct requests *requests);
