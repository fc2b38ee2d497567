#include "reports/system/marks.h"

#include <xxhash.h>

#include "config/base/json.h"

/* An editor may wrap a line, or indent it anew. */
static struct label mark_of(const char *element, const char *line)
{
    AUTO(strings) words = strings_of(line, " \t");
    strings_add(&words, element);
    AUTO_FREE char *text = strings_join(&words, " ");
    return label_of("%08x", XXH32(text, strlen(text), 0));
}

static char *line_of_row(json_object *row)
{
    const char *count = js_text_or(row, "qty", js_text(row, "instances"));
    AUTO(strings) parts = {0};
    if (!*js_text_or(row, "text", ""))
        return xstrdup("");
    if (count)
        strings_addf(&parts, "%s of", count);
    if (js_text(row, "size-gib"))
        strings_addf(&parts, "%s GiB,", js_text(row, "size-gib"));
    if (js_text_is(row, "name", MOUNT_OPTIONS_ROW))
        strings_addf(&parts, "%s on", js_text_or(row, "value", ""));
    strings_add(&parts, js_text(row, "text"));
    return strings_join(&parts, " ");
}

struct strings marks_lines(json_object *sut, const char *element)
{
    struct strings lines = strings_of(js_text_or(sut, element, ""), "\n");
    JS_EACH(row, js_get(sut, element))
        strings_take(&lines, line_of_row(row));
    return lines;
}

char *marks_of(json_object *filled)
{
    AUTO(strings) marks = {0};
    JS_EACH_KEY(element, found, filled) {
        AUTO(strings) lines = marks_lines(filled, element);
        strings_add(&lines, "");
        EACH(line, lines)
            strings_add_once(&marks, mark_of(element, *line).text);
    }
    return strings_join(&marks, " ");
}

static bool is_marked(json_object *sut, const char *element, const char *line)
{
    return strstr(js_text_or(sut, MARKS_ELEMENT, ""), mark_of(element, line).text) != NULL;
}

bool marks_were_empty(json_object *sut, const char *element)
{
    return js_text(sut, MARKS_ELEMENT) && !is_marked(sut, element, "");
}

static size_t shared_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

char *marks_successor(json_object *stated, const struct strings *measured, const char *element,
                      const char *line)
{
    if (!*line || !is_marked(stated, element, line))
        return NULL;
    const struct label mark = mark_of(element, line);
    const char *nearest = "";
    EACH(other, *measured) {
        if (text_equal(mark_of(element, *other).text, mark.text))
            return NULL;
        if (**other && !is_marked(stated, element, *other) &&
            (!*nearest || shared_length(*other, line) > shared_length(nearest, line)))
            nearest = *other;
    }
    /* What the run could not read, as without root, contradicts nothing. */
    const bool is_unread = *nearest ? strstr(nearest, "unknown") && !strstr(line, "unknown")
                                    : text_is_one_of(element, "vendor product");
    return is_unread ? NULL : xstrdup(nearest);
}
