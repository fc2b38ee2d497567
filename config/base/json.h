/* Building and reading json-c trees.
 *
 * Readers take a dotted path ("" is the value itself) and tolerate anything: what is missing or
 * of another type reads as NULL, NAN, false or empty. NAN and NULL are stored as null. */
#pragma once

#include "config/base/files.h"
#include "config/base/units.h"
#include "config/compat/json-c.h"

#define AUTO_JSON __attribute__((cleanup(js_release)))
#define JS_EACH(item, array)                                                                       \
    for (json_object *item##_array = (array), *item = NULL; item##_array; item##_array = NULL)     \
        for (size_t item##_index = 0; item##_index < js_length(item##_array) &&                    \
                                      ((item) = js_at(item##_array, item##_index), true);          \
             item##_index++)

/* Over the members of an object, which the loop must not add to; `key` is each one's name. */
#define JS_EACH_KEY(key, value, object)                                                            \
    for (struct lh_entry *key##_at = js_first_member(object); key##_at; key##_at = key##_at->next) \
        for (const char *key = lh_entry_k(key##_at); key; key = NULL)                              \
            for (__attribute__((unused)) json_object *value = lh_entry_v(key##_at); key; key = NULL)

struct lh_entry *js_first_member(json_object *object);
json_object *js_get(json_object *object, const char *path);
double js_number(json_object *object, const char *path);
uint64_t js_count(json_object *object, const char *path);
bool js_flag(json_object *object, const char *path);
const char *js_text(json_object *object, const char *path);
const char *js_text_or(json_object *object, const char *path, const char *otherwise);
bool js_text_is(json_object *object, const char *path, const char *text);
size_t js_length(json_object *array);
json_object *js_at(json_object *array, size_t index);

void js_strings(json_object *array, struct strings *texts);
char *js_join(json_object *array, const char *separator);
/* Whether `newer` equals `older`, but for keys that a later version has added. */
bool js_covers(json_object *newer, json_object *older);

json_object *js_new_object(void);
json_object *js_new_array(void);
json_object *js_new_number(double value); /* rounded so that it reads back the same */
json_object *js_new_text(const char *text);
json_object *js_new_whole(double count); /* NULL if NAN */
json_object *js_new_strings(const struct strings *texts);
json_object *js_copy(json_object *value);

/* These take over `value` and return it; or drop it, if the container is none. */
json_object *js_set(json_object *object, const char *key, json_object *value);
json_object *js_append(json_object *array, json_object *value);

/* The array at `key`, which is made if there is none. The key may hold dots. */
json_object *js_list(json_object *object, const char *key);

void js_set_number(json_object *object, const char *key, double value);
void js_set_count(json_object *object, const char *key, uint64_t count);
void js_set_whole(json_object *object, const char *key, double count); /* null if NAN */
void js_set_flag(json_object *object, const char *key, bool flag);
void js_set_text(json_object *object, const char *key, const char *text);
PRINTF_LIKE(3) void js_set_textf(json_object *object, const char *key, const char *format, ...);

json_object *js_parse(const struct bytes *content, const char *name, struct error *error);
json_object *js_read_fd(int fd, const char *name, uint64_t limit_bytes, struct error *error);
json_object *js_read(const char *path, uint64_t limit_bytes, struct error *error);
/* On one line. The text lasts as long as the value, or until the next call for it. */
const char *js_pack(json_object *value);
/* Indented, with each array of numbers on one line, and a final newline. */
char *js_format(json_object *value);

void js_release(json_object **value);
