#include "config/base/fields.h"

#include "config/base/json.h"

/* Every list looks like this, whatever its items. */
struct __attribute__((may_alias)) any_list {
    char *items;
    size_t count;
};

#define PLAIN(c_type, field_type)                                                                  \
    {                                                                                              \
        sizeof(c_type), (const struct field[]){{"", .type = field_type}, {0}}, NULL                \
    }
const struct field_table number_fields = PLAIN(double, FIELD_NUMBER);
const struct field_table count_fields = PLAIN(uint64_t, FIELD_COUNT);
const struct field_table strings_fields = PLAIN(struct strings, FIELD_TEXTS);
DEFINE_LIST_FIELDS(counts, count);
DEFINE_LIST_FIELDS(string_lists, strings);

static json_object *store_items(const struct field *field, const struct any_list *list)
{
    json_object *items = field->type == FIELD_MAP ? js_new_object() : js_new_array();
    for (size_t i = 0; i < list->count; i++) {
        const void *item = list->items + i * field->of->size;
        if (field->type == FIELD_MAP)
            js_set(items, *(char *const *)item, fields_store(field->of, item));
        else
            js_append(items, fields_store(field->of, item));
    }
    return items;
}

static json_object *store_member(const struct field *field, const void *at)
{
    const char *name =
        field->type == FIELD_CHOICE ? choice_name(field->choices, *(const unsigned *)at) : "";
    switch (field->type) {
    case FIELD_FLAG:
        return json_object_new_boolean(*(const bool *)at);
    case FIELD_COUNT:
        return json_object_new_uint64(*(const uint64_t *)at);
    case FIELD_NUMBER:
        return js_new_number(*(const double *)at);
    case FIELD_WHOLE:
        return js_new_whole(*(const double *)at);
    case FIELD_TEXT:
        return js_new_text(*(char *const *)at);
    case FIELD_TEXTS:
        return js_new_strings(at);
    case FIELD_CHOICE:
        return js_new_text(*name ? name : NULL);
    case FIELD_STRUCT:
        return fields_store(field->of, at);
    default:
        return store_items(field, at);
    }
}

json_object *fields_store(const struct field_table *table, const void *value)
{
    if (!*table->fields->key && table->fields->type != FIELD_STRUCT)
        return store_member(table->fields, (const char *)value + table->fields->offset);
    json_object *object = js_new_object();
    for (const struct field *field = table->fields; field->key; field++) {
        if (field->only && !(field->only & table->traits(value))) {
            if (field->or_null)
                js_set(object, field->key, NULL);
            continue;
        }
        AUTO_JSON json_object *member = store_member(field, (const char *)value + field->offset);
        if (!*field->key)
            JS_EACH_KEY(key, inner, member)
                js_set(object, key, json_object_get(inner));
        else if (!field->optional || !text_is_one_of(js_pack(member), "null false 0 [] {}"))
            js_set(object, field->key, json_object_get(member));
    }
    return object;
}

static void *add_item(const struct field *field, struct any_list *list)
{
    list->items = xgrow(list->items, list->count, field->of->size);
    return list->items + list->count++ * field->of->size;
}

static void load_items(const struct field *field, json_object *stored, struct any_list *list)
{
    JS_EACH(item, field->type == FIELD_LIST ? stored : NULL)
        fields_load(field->of, item, add_item(field, list));
    JS_EACH_KEY(key, item, field->type == FIELD_MAP ? stored : NULL) {
        char **name = add_item(field, list);
        *name = xstrdup(key);
        fields_load(field->of, item, name);
    }
}

static void load_member(const struct field *field, json_object *stored, void *at)
{
    if (field->type == FIELD_FLAG) {
        *(bool *)at = js_flag(stored, "");
    } else if (field->type == FIELD_COUNT) {
        *(uint64_t *)at = js_count(stored, "");
    } else if (field->type == FIELD_NUMBER || field->type == FIELD_WHOLE) {
        *(double *)at = js_number(stored, "");
    } else if (field->type == FIELD_TEXT) {
        free(*(char **)at);
        *(char **)at = text_clone(js_text(stored, ""));
    } else if (field->type == FIELD_TEXTS) {
        js_strings(stored, at);
    } else if (field->type == FIELD_CHOICE) {
        *(unsigned *)at = 0; /* for a name that only a later version knows */
        parse_choice(js_text_or(stored, "", ""), field->choices, at, IGNORED);
    } else if (field->type == FIELD_STRUCT) {
        fields_load(field->of, stored, at);
    } else {
        load_items(field, stored, at);
    }
}

void fields_load(const struct field_table *table, json_object *stored, void *value)
{
    for (const struct field *field = table->fields; field->key; field++)
        load_member(field, js_get(stored, field->key), (char *)value + field->offset);
}

char *fields_pack(const struct field_table *table, const void *value)
{
    AUTO_JSON json_object *stored = fields_store(table, value);
    return xstrdup(js_pack(stored));
}

void fields_unpack(const struct field_table *table, const char *text, void *value)
{
    AUTO_JSON json_object *stored = json_tokener_parse(text);
    fields_load(table, stored, value);
}

void fields_copy(const struct field_table *table, void *to, const void *from)
{
    AUTO_JSON json_object *stored = fields_store(table, from);
    fields_load(table, stored, to);
}

bool fields_equal(const struct field_table *table, const void *a, const void *b)
{
    AUTO_FREE char *first = fields_pack(table, a);
    AUTO_FREE char *second = fields_pack(table, b);
    return text_equal(first, second);
}

char *fields_format(const struct field_table *table, const void *value)
{
    AUTO_JSON json_object *stored = fields_store(table, value);
    return js_format(stored);
}

static void free_items(const struct field *field, struct any_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        void *item = list->items + i * field->of->size;
        free(field->type == FIELD_MAP ? *(char **)item : NULL);
        fields_free(field->of, item);
    }
    free(list->items);
    *list = (struct any_list){0};
}

void fields_free(const struct field_table *table, void *value)
{
    for (const struct field *field = table->fields; field->key; field++) {
        void *at = (char *)value + field->offset;
        if (field->type == FIELD_TEXT)
            load_member(field, NULL, at);
        else if (field->type == FIELD_TEXTS)
            strings_free(at);
        else if (field->type == FIELD_STRUCT)
            fields_free(field->of, at);
        else if (field->of)
            free_items(field, at);
    }
}
