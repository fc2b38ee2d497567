#include "config/base/json.h"

json_object *js_get(json_object *object, const char *path)
{
    while (object && *path) {
        const size_t length = strcspn(path, ".");
        char key[128];
        text_copy(key, MIN(length + 1, sizeof key), path);
        if (!json_object_object_get_ex(object, key, &object))
            return NULL;
        path += length + (path[length] == '.');
    }
    return object;
}

static bool is_number(json_object *value)
{
    return json_object_is_type(value, json_type_int) ||
           json_object_is_type(value, json_type_double);
}

double js_number(json_object *object, const char *path)
{
    json_object *value = js_get(object, path);
    const double number = is_number(value) ? json_object_get_double(value) : NAN;
    return isfinite(number) ? number : NAN;
}

uint64_t js_count(json_object *object, const char *path)
{
    json_object *value = js_get(object, path);
    if (json_object_is_type(value, json_type_int))
        return json_object_get_uint64(value);
    const double number = js_number(value, "");
    return number >= 0 && number < 0x1p63 ? (uint64_t)number : 0;
}

bool js_flag(json_object *object, const char *path)
{
    json_object *value = js_get(object, path);
    return json_object_is_type(value, json_type_boolean) && json_object_get_boolean(value);
}

const char *js_text_or(json_object *object, const char *path, const char *otherwise)
{
    json_object *value = js_get(object, path);
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : otherwise;
}

const char *js_text(json_object *object, const char *path)
{
    return js_text_or(object, path, NULL);
}

bool js_text_is(json_object *object, const char *path, const char *text)
{
    return text_equal(js_text(object, path), text);
}

size_t js_length(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json_object *js_at(json_object *array, size_t index)
{
    return index < js_length(array) ? json_object_array_get_idx(array, index) : NULL;
}

struct lh_entry *js_first_member(json_object *object)
{
    return json_object_is_type(object, json_type_object) ? json_object_get_object(object)->head
                                                         : NULL;
}

void js_strings(json_object *array, struct strings *texts)
{
    JS_EACH(item, array)
        if (item)
            strings_add(texts, json_object_get_string(item));
}

char *js_join(json_object *array, const char *separator)
{
    AUTO(strings) texts = {0};
    js_strings(array, &texts);
    return strings_join(&texts, separator);
}

bool js_covers(json_object *newer, json_object *older)
{
    if (!js_first_member(older) && js_length(older) == 0)
        return json_object_equal(newer, older);
    bool covers = js_length(newer) == js_length(older);
    JS_EACH_KEY(key, value, older)
        covers = covers && js_covers(js_get(newer, key), value);
    JS_EACH(item, older)
        covers = covers && js_covers(js_at(newer, item_index), item);
    return covers;
}

json_object *js_new_object(void)
{
    return must_have(json_object_new_object());
}

json_object *js_new_array(void)
{
    return must_have(json_object_new_array());
}

json_object *js_new_number(double value)
{
    if (!isfinite(value))
        return NULL;
    struct label number = label_of("%.*g", fabs(value) < 1e9 ? 9 : 15, value);
    if (!strpbrk(number.text, ".e"))
        number = label_of("%s.0", number.text);
    return must_have(json_object_new_double_s(strtod(number.text, NULL), number.text));
}

json_object *js_new_whole(double count)
{
    return fabs(count) < 0x1p63 ? must_have(json_object_new_int64(llround(count))) : NULL;
}

json_object *js_new_text(const char *text)
{
    if (!text)
        return NULL;
    AUTO_FREE char *printable = text_printable(text);
    return must_have(json_object_new_string(printable));
}

json_object *js_new_strings(const struct strings *texts)
{
    json_object *array = js_new_array();
    EACH(text, *texts)
        js_append(array, js_new_text(*text));
    return array;
}

json_object *js_copy(json_object *value)
{
    json_object *copy = NULL;
    if (value)
        json_object_deep_copy(value, &copy, NULL);
    return copy;
}

/* A damaged file can have anything where a container should be. */
static json_object *discard(json_object *value)
{
    json_object_put(value);
    return NULL;
}

json_object *js_set(json_object *object, const char *key, json_object *value)
{
    if (!json_object_is_type(object, json_type_object))
        return discard(value);
    json_object_object_add(object, key, value);
    return value;
}

json_object *js_append(json_object *array, json_object *value)
{
    if (!json_object_is_type(array, json_type_array))
        return discard(value);
    json_object_array_add(array, value);
    return value;
}

json_object *js_list(json_object *object, const char *key)
{
    json_object *list = json_object_object_get(object, key);
    return json_object_is_type(list, json_type_array) ? list : js_set(object, key, js_new_array());
}

void js_set_number(json_object *object, const char *key, double value)
{
    js_set(object, key, js_new_number(value));
}

void js_set_count(json_object *object, const char *key, uint64_t count)
{
    js_set(object, key, must_have(json_object_new_uint64(count)));
}

void js_set_whole(json_object *object, const char *key, double count)
{
    js_set(object, key, js_new_whole(count));
}

void js_set_flag(json_object *object, const char *key, bool flag)
{
    js_set(object, key, must_have(json_object_new_boolean(flag)));
}

void js_set_text(json_object *object, const char *key, const char *text)
{
    js_set(object, key, js_new_text(text));
}

void js_set_textf(json_object *object, const char *key, const char *format, ...)
{
    FORMATTED(text, format);
    js_set_text(object, key, text);
}

static const char *syntax_fault(enum json_tokener_error cause)
{
    if (cause == json_tokener_success)
        return "it holds only null";
    if (cause == json_tokener_error_depth)
        return "its brackets are nested too deeply";
    if (cause == json_tokener_error_parse_utf8_string)
        return "its text is not UTF-8";
    return "it has a character that does not belong";
}

static size_t line_at(const char *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && text[i]; i++)
        line += text[i] == '\n';
    return line;
}

static json_object *parse_with_flags(const char *text, int flags, const char *name,
                                     struct error *error)
{
    json_tokener *tokener = must_have(json_tokener_new());
    json_tokener_set_flags(tokener, flags);
    json_object *value = json_tokener_parse_ex(tokener, text, (int)strlen(text));
    const enum json_tokener_error cause = json_tokener_get_error(tokener);
    const size_t end = json_tokener_get_parse_end(tokener);
    if (cause == json_tokener_continue)
        refuse(error, "truncated-json",
               "%s is cut short: its JSON ends early, after %zu bytes; copy the whole file again",
               name, strlen(text));
    else if (!value)
        refuse(error, "bad-json",
               "%s is not valid JSON: %s (line %zu, byte %zu of the file); use the file as aiload "
               "wrote it",
               name, syntax_fault(cause), line_at(text, end), end);
    json_tokener_free(tokener);
    return value;
}

static char *masked_to_ascii(const char *text)
{
    char *masked = xstrdup(text);
    for (char *at = masked; *at; at++)
        if (!isascii(*at))
            *at = '?';
    return masked;
}

/* In strict mode, json-c 0.18 takes each byte above 127 for a control character. So the syntax is
 * checked with those bytes masked, and a text that has any is read again for its values. */
json_object *js_parse(const struct bytes *content, const char *name, struct error *error)
{
    AUTO_FREE char *text = text_of_bytes(content, name, error);
    if (!text)
        return NULL;
    AUTO_FREE char *masked = masked_to_ascii(text);
    json_object *value = parse_with_flags(masked, JSON_TOKENER_STRICT, name, error);
    if (!value || text_equal(masked, text))
        return value;
    json_object_put(value);
    return parse_with_flags(text, JSON_TOKENER_VALIDATE_UTF8, name, error);
}

json_object *js_read_fd(int fd, const char *name, uint64_t limit_bytes, struct error *error)
{
    AUTO(bytes) content = {0};
    if (!file_read_fd(fd, name, limit_bytes, &content, error))
        return NULL;
    return js_parse(&content, name, error);
}

json_object *js_read(const char *path, uint64_t limit_bytes, struct error *error)
{
    AUTO(bytes) content = {0};
    if (!file_read(path, limit_bytes, &content, error))
        return NULL;
    return js_parse(&content, path, error);
}

static bool fits_one_line(json_object *value)
{
    if (json_object_is_type(value, json_type_object))
        return json_object_object_length(value) == 0;
    JS_EACH(item, value)
        if (item && !is_number(item))
            return false;
    return true;
}

const char *js_pack(json_object *value)
{
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
}

static void write_indented(FILE *out, json_object *value, int depth)
{
    if (fits_one_line(value)) {
        fputs(js_pack(value), out);
        return;
    }
    JS_EACH(item, value) {
        fprintf(out, "%c\n%*s", item_index ? ',' : '[', 2 * depth + 2, "");
        write_indented(out, item, depth + 1);
    }
    JS_EACH_KEY(key, member, value) {
        AUTO_JSON json_object *name = js_new_text(key);
        fprintf(out, "%c\n%*s%s: ", key_at != js_first_member(value) ? ',' : '{', 2 * depth + 2, "",
                js_pack(name));
        write_indented(out, member, depth + 1);
    }
    fprintf(out, "\n%*s%c", 2 * depth, "", js_length(value) ? ']' : '}');
}

char *js_format(json_object *value)
{
    struct bytes text = {0};
    FILE *out = must_have(open_memstream(&text.data, &text.size));
    write_indented(out, value, 0);
    fputc('\n', out);
    fclose(out);
    return must_have(text.data);
}

void js_release(json_object **value)
{
    json_object_put(*value);
}
