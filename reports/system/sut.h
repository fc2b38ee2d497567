/* The SUT file: what only a person can say about the system under test.
 * A record keeps it under "sut", with the elements' names as keys. */
#pragma once

#include "config/base/fields.h"
#include "config/base/files.h"

#define SUT_FORMAT 1

struct sut_field {
    const char *element; /* NULL ends the list */
    const char *label, *hint;
    const char *attributes; /* of its items, if it is a list; separated by spaces */
};

extern const struct sut_field sut_fields[];

/* The element must be one of them. */
const struct sut_field *sut_field_named(const char *element);

/* Only this one reads the diagrams that the file names. */
json_object *sut_load(const char *path, struct error *error);
json_object *sut_parse(const struct bytes *xml, const char *name, struct error *error);
/* To a record's "sut", which it starts if need be. */
bool sut_add_diagram(json_object *record, const char *path, struct error *error);
/* A file to edit, holding what `filled` has. */
char *sut_template(json_object *filled);
