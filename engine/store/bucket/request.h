/* One request to a bucket, over all its tries, and the reply to the last. */
#pragma once

#include "config/base/files.h"
#include "config/base/xml.h"
#include "engine/io/exchange.h"
#include "engine/store/bucket/bucket.h"

/* Holds the longest key that aiload makes, below the bucket's root. */
#define KEY_SIZE 256

/* What a reply can get wrong although it says that all is well. */
enum reply_fault {
    FAULT_NONE,
    FAULT_RANGE_IGNORED,
    FAULT_WRONG_SIZE,
    FAULT_WRONG_DATA,
    FAULT_NOT_ENCRYPTED,
    FAULT_TOO_LONG
};

struct reply {
    int transport; /* a CURLcode */
    int os_error;  /* behind that, or 0 */
    long status;
    enum reply_fault fault;
    uint64_t fault_bytes; /* the size that the object has, or the offset of the wrong block */
    struct bytes body;    /* unless it is test data */
    char *code, *message; /* of an <Error>; the second is also libcurl's own account */
    char *etag, *region, *server, *version;
    time_t date; /* 0 if the server gave none */
    bool is_encrypted;
    long port; /* to which the connection went */
};

struct request {
    const struct bucket *bucket;
    enum request_kind kind;
    bool posts;         /* instead of the kind's own method */
    char key[KEY_SIZE]; /* below the root; empty for the bucket itself */
    char *query;        /* encoded and sorted; may be NULL */
    char *text;         /* to send, or NULL */
    bool needs_md5;     /* of that text */
    bool starts_object; /* It is the one that asks for encryption, if the user did. */

    /* Test data, to send or to receive. */
    struct payload_place place;
    uint64_t data_bytes;
    uint64_t object_bytes; /* that a read must find */
    bool verifies;

    /* A first request must name a wrong address within seconds, and so is hardly tried again. */
    bool is_impatient;
    bool may_take_minutes;
    bool is_uncounted; /* It comes by the clock, and so belongs to no point. */
    bool keeps_to_endpoint;
    const struct endpoint *endpoint; /* of its last try */

    void (*on_end)(struct request *request);
    void *owner;
    struct reply reply;
    struct request_report report;
};

PRINTF_LIKE(3)
struct request request_of(const struct bucket *bucket, enum request_kind kind,
                          const char *key_format, ...);
/* Appends "NAME=VALUE" to its query, unless the value is NULL. Names must come in order. */
void request_add_parameter(struct request *request, const char *name, const char *value);
/* Makes the document of that root its body. */
void request_set_document(struct request *request, const xmlNode *root);
bool request_succeeded(const struct request *request);
void request_free(struct request *request);

/* NULL unless the body is XML. The caller frees the document. */
xmlDoc *reply_parse(const struct reply *reply);
/* The text of an element's child, as it stands; NULL if there is none. The caller frees it. */
char *reply_value(xmlNode *parent, const char *name);
void reply_free(struct reply *reply);
