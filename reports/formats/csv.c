#include "reports/formats/csv.h"

#include "config/base/json.h"

static void write_text(FILE *out, const char *text)
{
    AUTO_FREE char *line = text_one_line(text);
    const char *first = line + strspn(line, " ");
    const bool like_formula = *first && strchr("=+-@", *first);
    const bool quoted = like_formula || strpbrk(line, ",;\"");
    fprintf(out, "%s%s", quoted ? "\"" : "", like_formula ? "'" : "");
    for (const char *at = line; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    if (quoted)
        fputc('"', out);
}

static void write_value(FILE *out, json_object *value)
{
    if (js_text(value, ""))
        write_text(out, js_text(value, ""));
    else if (json_object_is_type(value, json_type_boolean) || !isnan(js_number(value, "")))
        fputs(json_object_get_string(value), out);
}

char *csv_of_rows(json_object *rows, const char *columns)
{
    AUTO(strings) list = strings_of(columns, " ");
    char *const *last = list.items + list.count - 1;
    struct bytes text = {0};
    FILE *out = must_have(open_memstream(&text.data, &text.size));
    EACH(column, list)
        fprintf(out, "%.*s%c", (int)strcspn(*column, "="), *column, column < last ? ',' : '\n');
    JS_EACH(row, rows) {
        EACH(column, list) {
            write_value(out,
                        js_get(row, strchr(*column, '=') ? strchr(*column, '=') + 1 : *column));
            fputc(column < last ? ',' : '\n', out);
        }
    }
    fclose(out);
    return must_have(text.data);
}
