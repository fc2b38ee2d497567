#include "reports/measure/requests.h"

const char *const request_kind_names[] = {[REQUEST_GET] = "GET",
                                          [REQUEST_PUT] = "PUT",
                                          [REQUEST_HEAD] = "HEAD",
                                          [REQUEST_LIST] = "LIST",
                                          [REQUEST_DELETE] = "DELETE"};

#define KIND(key, kind)                                                                            \
    {                                                                                              \
        key, offsetof(struct requests, of_kind[kind]), .type = FIELD_COUNT                         \
    }

DEFINE_FIELDS(requests, KIND("get", REQUEST_GET), KIND("put", REQUEST_PUT),
              KIND("head", REQUEST_HEAD), KIND("list", REQUEST_LIST),
              KIND("delete", REQUEST_DELETE), FIELDS(requests, retries, throttled));

DEFINE_FIELDS(bucket_traffic, INLINE(bucket_traffic, requests, requests),
              FIELDS(bucket_traffic, read_bytes, write_bytes));

uint64_t requests_total(const struct requests *requests)
{
    uint64_t total = 0;
    EACH_IN_ARRAY(count, requests->of_kind)
        total += *count;
    return total;
}

void requests_add(struct requests *sum, const struct requests *more)
{
    for (enum request_kind kind = 0; kind < REQUEST_KIND_COUNT; kind++)
        sum->of_kind[kind] += more->of_kind[kind];
    sum->retries += more->retries;
    sum->throttled += more->throttled;
}

char *requests_text(const struct requests *requests)
{
    AUTO(strings) parts = {0};
    for (enum request_kind kind = 0; kind < REQUEST_KIND_COUNT; kind++)
        if (requests->of_kind[kind])
            strings_addf(&parts, "%" PRIu64 " %s", requests->of_kind[kind],
                         request_kind_names[kind]);
    return parts.count ? strings_join(&parts, ", ") : xstrdup("none");
}
