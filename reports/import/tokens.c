#include "reports/import/tokens.h"

#include <math.h>

#define DIGITS "0123456789"

static char *with_plain_spaces(const char *line)
{
    static const char *const spaces[] = {"\u00a0", "\u202f", "\u2009"};
    char *plain = xstrdup(line);
    EACH_IN_ARRAY(space, spaces)
        for (char *at; (at = strstr(plain, *space));) {
            *at = ' ';
            memmove(at + 1, at + strlen(*space), strlen(at + strlen(*space)) + 1);
        }
    return plain;
}

static char separator_of(char *line)
{
    for (const char *candidate = "\t;|"; *candidate; candidate++)
        if (strchr(line, *candidate))
            return *candidate;
    /* In "5 0,277 2,175 489" the commas are inside the numbers. */
    AUTO(strings) words = strings_of(line, " ");
    const bool spaced_numbers =
        words.count >= 4 && token_is_number(words.items[0]) && token_is_number(words.items[1]);
    return strchr(line, ',') && !spaced_numbers ? ',' : ' ';
}

/* Cuts the next cell off `*rest`, which becomes NULL after the last. */
static char *next_cell(char **rest, char separator)
{
    char *cell = *rest;
    char *end = cell;
    char *at = cell;
    for (bool quoted = false; *at && (quoted || *at != separator); at++) {
        quoted ^= *at == '"';
        if (*at != '"')
            *end++ = *at;
    }
    *rest = *at ? at + 1 : NULL;
    *end = 0;
    return text_trim(cell);
}

void tokens_split(const char *line, struct strings *cells)
{
    AUTO_FREE char *plain = with_plain_spaces(line);
    char *rest = text_trim(plain);
    const char separator = separator_of(rest);
    const bool runs_are_one = separator == ' ' || separator == '\t';
    for (size_t gaps = 0; rest;) {
        const char *cell = next_cell(&rest, separator);
        for (; *cell && gaps; gaps--)
            strings_add(cells, "");
        if (*cell)
            strings_add(cells, cell);
        else
            gaps += cells->count && !runs_are_one;
    }
}

static bool is_exponent(const char *text)
{
    return strlen(text) == 4 && strchr("eE", text[0]) && strchr("+-", text[1]) &&
           strspn(text + 2, DIGITS) == 2;
}

bool token_is_number(const char *cell)
{
    const size_t length = strspn(cell, DIGITS ".,' ");
    return length && length < 32 && isdigit((unsigned char)cell[length - 1]) &&
           (!cell[length] || is_exponent(cell + length));
}

static char other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

char token_decimal_mark(const char *cell)
{
    const char *last = NULL;
    for (const char *at = cell; (at = strpbrk(at, ".,")); at++)
        last = at;
    if (!last)
        return 0;
    if (strchr(cell, *last) != last)
        return other_mark(*last);
    const bool could_group =
        strlen(last + 1) == 3 && last > cell && last - cell <= 3 && *cell != '0';
    return could_group ? 0 : *last;
}

double token_value(const char *cell, char decimal_mark)
{
    AUTO_FREE char *number = xcalloc(strlen(cell) + 1, 1);
    size_t length = 0;
    for (const char *at = cell; *at; at++) {
        const bool in_fraction = strchr(number, '.') != NULL;
        if (isdigit((unsigned char)*at) || strchr("eE+-", *at))
            number[length++] = *at;
        else if (*at == decimal_mark && !in_fraction)
            number[length++] = '.';
        else if (in_fraction || length == 0 || *number == '0' || strspn(at + 1, DIGITS) != 3)
            return NAN;
    }
    return length ? strtod(number, NULL) : NAN;
}
