/* A YAML file as a flat list of keys, such as "reader.batch_size", that knows which were read. */
#pragma once

#include "config/base/error.h"
#include "config/base/files.h"

struct key {
    char *name;  /* in lower case */
    char *value; /* NULL for a list */
    size_t line;
    bool was_read;
};

/* After a refusal, the readers return their defaults and `has_failed` stays set. So a caller can
 * read all that it needs, and check once. */
struct keys {
    struct key *items;
    size_t count;
    struct strings missed; /* the names that were asked for, and are absent */
    const char *file;
    struct error *error;
    bool has_failed;
};

/* Fills a zeroed list, which the caller frees either way. Keys without a value are left out. */
bool keys_parse(struct keys *keys, const struct bytes *content, const char *file,
                struct error *error);
void keys_free(struct keys *keys);

/* `names` are one key's spellings, which spaces separate. NULL if it is absent. */
struct key *keys_find(const struct keys *keys, const char *names);

/* These mark the key as read. */
const char *keys_text(struct keys *keys, const char *names, const char *otherwise);
bool keys_flag(struct keys *keys, const char *names, bool otherwise);
double keys_number(struct keys *keys, const char *names, double otherwise);    /* 0 or more */
uint64_t keys_count(struct keys *keys, const char *names, uint64_t otherwise); /* 1 or more */

/* Call it when all is read. A key that was not read, and is nearly one that was missed, would
 * otherwise leave a default in its place. This refusal replaces any earlier one. */
void keys_refuse_misspelt(struct keys *keys);

/* Refuses the file with that key's name, value and line, unless it is refused already. */
PRINTF_LIKE(4)
void keys_refuse(struct keys *keys, const char *code, const char *names, const char *format, ...);
