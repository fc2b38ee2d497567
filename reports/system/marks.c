#include "reports/system/marks.h"

#include <xxhash.h>

#include "config/base/json.h"
#include "reports/system/sut_rows.h"

/* An editor may wrap a line, or indent it anew. */
static struct label mark_of(const char *element, const char *line)
{
    AUTO(strings) words = strings_of(line, " \t");
    strings_add(&words, element);
    AUTO_FREE char *text = strings_join(&words, " ");
    return label_of("%08x", XXH32(text, strlen(text), 0));
}

static char *line_of_row(const struct sut_row *row)
{
    AUTO(strings) parts = {0};
    if (!*row->text)
        return xstrdup("");
    if (*row->count)
        strings_addf(&parts, "%s of", row->count);
    if (*row->size_gib)
        strings_addf(&parts, "%s GiB,", row->size_gib);
    if (text_equal(row->name, MOUNT_OPTIONS_ROW))
        strings_addf(&parts, "%s on", row->value);
    strings_add(&parts, row->text);
    return strings_join(&parts, " ");
}

struct strings marks_lines(json_object *sut, const char *element)
{
    struct strings lines = strings_of(js_text_or(sut, element, ""), "\n");
    AUTO_FREE struct sut_rows rows = sut_rows_of(sut, element);
    EACH(row, rows)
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

static bool is_marked(const char *marks, const char *element, const char *line)
{
    return marks && strstr(marks, mark_of(element, line).text);
}

bool marks_were_empty(const char *marks, const char *element)
{
    return marks && !is_marked(marks, element, "");
}

static size_t shared_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

char *marks_successor(const char *marks, const struct strings *measured, const char *element,
                      const char *line)
{
    if (!*line || !is_marked(marks, element, line))
        return NULL;
    const struct label mark = mark_of(element, line);
    const char *nearest = "";
    EACH(other, *measured) {
        if (text_equal(mark_of(element, *other).text, mark.text))
            return NULL;
        if (**other && !is_marked(marks, element, *other) &&
            (!*nearest || shared_length(*other, line) > shared_length(nearest, line)))
            nearest = *other;
    }
    /* What the run could not read, as without root, contradicts nothing. */
    const bool is_unread = *nearest ? strstr(nearest, "unknown") && !strstr(line, "unknown")
                                    : text_is_one_of(element, "vendor product");
    return is_unread ? NULL : xstrdup(nearest);
}
