/* Field tables. One table for a struct gives each member's key and type, and drives storing it as
 * JSON, loading it, sending it between clients and freeing it.
 *
 * A key is its member's name, which carries the unit. A double that is NAN and a text that is NULL
 * are stored as null, and mean "not known". Loading tolerates anything: what is missing or of
 * another type becomes that, or 0, false or empty. A struct owns its texts and lists. */
#pragma once

#include "config/base/units.h"

/* Opaque here, so that only modules which include json.h can look inside one. */
typedef struct json_object json_object;

enum field_type {
    FIELD_FLAG,
    FIELD_COUNT,
    FIELD_NUMBER,
    FIELD_WHOLE,
    FIELD_TEXT,
    FIELD_TEXTS,
    FIELD_CHOICE,
    FIELD_STRUCT,
    FIELD_LIST,
    FIELD_MAP
};

struct field {
    const char *key; /* NULL ends the table; "" stands for the stored value as a whole */
    size_t offset;
    enum field_type type;
    const struct field_table *of; /* a struct's, or that of a list's items */
    struct choices choices;
    bool optional; /* not stored while null, false, 0 or empty */
    uint32_t only; /* if not 0, stored only where the struct has one of these traits */
    bool or_null;  /* where it has none of those, the key stays and is null */
};

struct field_table {
    size_t size;
    const struct field *fields;
    uint32_t (*traits)(const void *value);
};

/* Rows. Each takes the struct's tag and a member; `.optional` or `.only` may follow. */
#define ROW(owner, member, ...)                                                                    \
    {                                                                                              \
#member, offsetof(struct owner, member), .type = __VA_ARGS__                               \
    }
#define FIELD(owner, member, ...)                                                                  \
    ROW(owner, member, _Generic(((struct owner *)0)->member, bool: FIELD_FLAG, uint64_t: FIELD_COUNT, double: FIELD_NUMBER, char *: FIELD_TEXT, struct strings: FIELD_TEXTS), __VA_ARGS__)
/* A FIELD for each of two to six members. */
#define FIELDS(owner, ...)                                                                         \
    SEVENTH(__VA_ARGS__, FIELDS_6, FIELDS_5, FIELDS_4, FIELDS_3, FIELDS_2, )(owner, __VA_ARGS__)
#define SEVENTH(a, b, c, d, e, f, seventh, ...) seventh
#define FIELDS_2(owner, a, b) FIELD(owner, a), FIELD(owner, b)
#define FIELDS_3(owner, a, ...) FIELD(owner, a), FIELDS_2(owner, __VA_ARGS__)
#define FIELDS_4(owner, a, ...) FIELD(owner, a), FIELDS_3(owner, __VA_ARGS__)
#define FIELDS_5(owner, a, ...) FIELD(owner, a), FIELDS_4(owner, __VA_ARGS__)
#define FIELDS_6(owner, a, ...) FIELD(owner, a), FIELDS_5(owner, __VA_ARGS__)
/* A double that is stored without decimals: a count that can be unknown. */
#define WHOLE(owner, member, ...) ROW(owner, member, FIELD_WHOLE, __VA_ARGS__)
/* An enum, stored as the name of its row in `table`, or as null if that is "". */
#define CHOICE(owner, member, table)                                                               \
    ROW(owner, member, FIELD_CHOICE, .choices = {table, sizeof *(table)})
#define NESTED(owner, member, tag, ...) ROW(owner, member, FIELD_STRUCT, &tag##_fields, __VA_ARGS__)
#define LIST(owner, member, tag, ...) ROW(owner, member, FIELD_LIST, &tag##_fields, __VA_ARGS__)
/* A list that is stored as an object. Each item starts with its key, a `char *`. */
#define MAP(owner, member, tag) ROW(owner, member, FIELD_MAP, &tag##_fields)
/* A struct whose keys stand among its owner's. */
#define INLINE(owner, member, tag, ...)                                                            \
    {                                                                                              \
        "", offsetof(struct owner, member), .type = FIELD_STRUCT, &tag##_fields, __VA_ARGS__       \
    }

/* Declares TAG_fields and TAG_free. */
#define DECLARE_FIELDS(tag)                                                                        \
    extern const struct field_table tag##_fields;                                                  \
    static inline void tag##_free(struct tag *value)                                               \
    {                                                                                              \
        fields_free(&tag##_fields, value);                                                         \
    }                                                                                              \
    struct tag
#define DEFINE_FIELDS_BY_TRAITS(tag, traits, ...)                                                  \
    const struct field_table tag##_fields = {sizeof(struct tag),                                   \
                                             (const struct field[]){__VA_ARGS__, {0}}, traits}
#define DEFINE_FIELDS(tag, ...) DEFINE_FIELDS_BY_TRAITS(tag, NULL, __VA_ARGS__)
#define DEFINE_LIST_FIELDS(tag, item) DEFINE_FIELDS(tag, {"", .type = FIELD_LIST, &item##_fields})

/* For lists of doubles,  and of uint64_t; and for struct strings. */
extern const struct field_table number_fields, count_fields, strings_fields;
DECLARE_LIST(numbers, double);
DECLARE_LIST(counts, uint64_t);
DECLARE_LIST(string_lists, struct strings);

json_object *fields_store(const struct field_table *table, const void *value);
/* `value` is zeroed, or holds an earlier load: then its lists grow, and the rest is replaced. */
void fields_load(const struct field_table *table, json_object *stored, void *value);
/* The same, through a line of text. */
char *fields_pack(const struct field_table *table, const void *value);
void fields_unpack(const struct field_table *table, const char *text, void *value);
/* Gives zeroed `to` what loading a stored `from` would: rounded numbers and printable texts. */
void fields_copy(const struct field_table *table, void *to, const void *from);
bool fields_equal(const struct field_table *table, const void *a, const void *b);
/* As a JSON document for people and programs. */
char *fields_format(const struct field_table *table, const void *value);
/* Leaves texts NULL and lists empty. */
void fields_free(const struct field_table *table, void *value);

DECLARE_FIELDS(counts);
DECLARE_FIELDS(string_lists);
