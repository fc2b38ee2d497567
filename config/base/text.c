#include "config/base/text.h"

#include <libxml/chvalid.h>
#include <libxml/uri.h>
#include <libxml/xmlmemory.h>
#include <libxml/xmlstring.h>

void strings_take(struct strings *list, char *text)
{
    list->items = xreallocarray(list->items, list->count + 2, sizeof *list->items);
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void strings_add(struct strings *list, const char *text)
{
    strings_take(list, xstrdup(text));
}

void strings_addf(struct strings *list, const char *format, ...)
{
    FORMATTED(text, format);
    strings_add(list, text);
}

void strings_add_once(struct strings *list, const char *text)
{
    if (!strings_contain(list, text))
        strings_add(list, text);
}

void strings_extend(struct strings *list, const struct strings *more)
{
    EACH(text, *more)
        strings_add(list, *text);
}

bool strings_contain(const struct strings *list, const char *text)
{
    EACH(item, *list)
        if (text_equal(*item, text))
            return true;
    return false;
}

char *strings_join(const struct strings *list, const char *separator)
{
    size_t size = 1;
    EACH(text, *list)
        size += strlen(*text) + strlen(separator);
    char *joined = xcalloc(size, 1);
    char *end = joined;
    EACH(text, *list)
        end = stpcpy(stpcpy(end, text > list->items ? separator : ""), *text);
    return joined;
}

char *strings_as_lines(const struct strings *list)
{
    AUTO(strings) lines = {0};
    EACH(text, *list)
        strings_take(&lines, text_one_line(*text));
    strings_add(&lines, "");
    return strings_join(&lines, "\n");
}

void strings_free(struct strings *list)
{
    EACH(text, *list)
        free(*text);
    free(list->items);
    *list = (struct strings){0};
}

void strings_split(struct strings *list, const char *text, const char *separators)
{
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        const size_t length = strcspn(text, separators);
        strings_take(list, xstrndup(text, length));
        text += length;
    }
}

struct strings strings_of(const char *text, const char *separators)
{
    struct strings list = {0};
    strings_split(&list, text, separators);
    return list;
}

bool text_is_one_of(const char *text, const char *words)
{
    AUTO(strings) list = strings_of(words, " ");
    return strings_contain(&list, text);
}

char *text_next_line(char **rest)
{
    char *line = *rest;
    if (!line || !*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    *rest = end + (text_starts_with(end, "\r\n") ? 2 : *end != 0);
    *end = 0;
    return line;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = 0;
    return text;
}

char *text_lower_case(const char *text)
{
    char *copy = xstrdup(text);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

void text_copy(char *target, size_t size, const char *source)
{
    *(char *)mempcpy(target, source, strnlen(source, size - 1)) = 0;
}

bool text_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text);
    return length >= strlen(suffix) && text_equal(text + length - strlen(suffix), suffix);
}

const char *path_beneath(const char *path, const char *folder)
{
    const size_t length = text_equal(folder, "/") ? 0 : strlen(folder);
    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length + (path[length] == '/');
}

/* The length of the printable character at `text`, or 0. */
static size_t printable_length(const char *text)
{
    static const int min_for_length[] = {0, 0, 0xa0, 0x800, 0x10000};
    int length = (int)strnlen(text, 4);
    const int code = xmlGetUTF8Char((const xmlChar *)text, &length);
    const bool continuation = ((unsigned char)*text & 0xc0) == 0x80;
    if (code < 0 || continuation || code == 0x7f || code < min_for_length[length])
        return 0;
    return xmlIsCharQ(code) ? (size_t)length : 0;
}

char *text_printable(const char *text)
{
    char *copy = xcalloc(strlen(text) + 1, 3);
    for (char *end = copy; *text;) {
        const size_t length = printable_length(text);
        end = length ? mempcpy(end, text, length) : stpcpy(end, "\uFFFD");
        text += MAX(length, 1);
    }
    return copy;
}

char *text_one_line(const char *text)
{
    char *line = text_printable(text);
    for (char *at = line; (at = strpbrk(at, "\t\r\n"));)
        *at = ' ';
    return line;
}

char *take_from_libxml(void *text)
{
    char *copy = xstrdup(text_or(text, ""));
    xmlFree(text);
    return copy;
}

char *text_escape(const char *bytes)
{
    return take_from_libxml(xmlURIEscapeStr(BAD_CAST bytes, BAD_CAST "/ =:"));
}

char *text_unescape(const char *text)
{
    return take_from_libxml(xmlURIUnescapeString(text, 0, NULL));
}

bool text_stored_as(const char *text, const char *stored)
{
    AUTO_FREE char *printable = text_printable(text);
    return text_equal(printable, stored);
}

size_t text_distance(const char *a, const char *b)
{
    enum { MAX_LENGTH = 64 };
    size_t row[MAX_LENGTH + 1] = {0};
    const size_t b_length = strnlen(b, MAX_LENGTH);
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < MAX_LENGTH; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            const size_t replaced = diagonal + (strncasecmp(&a[i], &b[j - 1], 1) != 0);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

const char *text_nearest(const char *word, const struct strings *candidates)
{
    const char *nearest = NULL;
    size_t min_distance = SIZE_MAX;
    EACH(candidate, *candidates) {
        const bool cut_short = strlen(word) > 2 && !strncasecmp(*candidate, word, strlen(word));
        const size_t distance = cut_short ? 1 : text_distance(word, *candidate);
        if (distance < min_distance) {
            min_distance = distance;
            nearest = *candidate;
        }
    }
    return nearest;
}
