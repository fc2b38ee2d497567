/* Ops on a store that takes each one whole, as a bucket does. It makes, checks and discards the
 * data as that flows, so an op needs no buffer, and one thread keeps many ops under way. */
#pragma once

#include "config/base/error.h"
#include "reports/measure/requests.h"
#include "workloads/op_kind.h"
#include "workloads/payload.h"

struct dataset;

/* One of the requests that an op is made of, once its last try has ended. */
struct request_report {
    struct requests counted;
    uint64_t issued_ns, completed_ns; /* of its first try; of its last */
    uint64_t first_byte_ns;           /* of its reply's body; 0 unless it reads or lists */
    uint64_t data_bytes;              /* 0 if it failed */
};

/* It stays where it is, and so does its path, until it has ended. */
struct exchange {
    enum io_call action;
    const struct dataset *set;
    const char *path;           /* within the set */
    struct payload_place place; /* where its data starts */
    uint64_t size_bytes;
    uint64_t file_bytes; /* that a read must find */
    uint64_t entries;    /* that a listing must find */
    bool in_parts;       /* it takes several requests at once, if it is large enough */
    bool verifies;

    void *owner;
    void (*on_request)(struct exchange *exchange, const struct request_report *report);
    /* `failure` is NULL if the op succeeded. The exchange may be started again from here. */
    void (*on_end)(struct exchange *exchange, const struct error *failure);
};

/* One thread at a time uses a context, except that any may wake it. */
struct exchanger {
    /* A read in parts asks for ranges of this size, and any op has so many parts under way. */
    uint32_t range_bytes, parts_at_once;
    uint32_t request_memory_bytes; /* an allowance for each request under way */

    /* NULL, with errno set, if there are no descriptors for it. */
    void *(*open)(void);
    /* Drops the ops under way, without a call back. */
    void (*close)(void *context);
    void (*start)(void *context, struct exchange *exchange);
    /* Moves the ops on, and is the only function that calls back. If there is nothing to do, it
     * sleeps until there is, until it is woken, or until the deadline. */
    void (*attend)(void *context, uint64_t deadline_ns);
    void (*wake)(void *context);
};
