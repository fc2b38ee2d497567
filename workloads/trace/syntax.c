#include "workloads/trace/syntax.h"

#include <math.h>

/* No pid and no pause between two lines is as large, and every date since 1973 is. */
#define MIN_DATE_S 1e8
#define DIGITS "0123456789"

static char *past_blanks(char *at)
{
    return at + strspn(at, " \t");
}

static char *past(char *at, char mark)
{
    at = strchrnul(at, mark);
    return at + (*at != 0);
}

static char *read_stamp(char *at, struct leader *leader)
{
    char *end = at + strspn(at, DIGITS ":.");
    if (!isdigit((unsigned char)*at) || !isblank((unsigned char)*end) || end - at > 30)
        return at;
    const bool has_colon = memchr(at, ':', (size_t)(end - at));
    leader->has_fraction = memchr(at, '.', (size_t)(end - at));
    leader->seconds = strtod(at, &at);
    while (*at == ':')
        leader->seconds = 60 * leader->seconds + strtod(at + 1, &at);
    if (has_colon)
        leader->stamp = TIME_OF_DAY;
    else
        leader->stamp = leader->seconds > MIN_DATE_S ? SINCE_1970 : SINCE_LAST_LINE;
    return past_blanks(end);
}

static char *read_task(char *at, struct leader *leader)
{
    const bool is_bracketed = text_starts_with(at, "[pid ");
    char *digits = is_bracketed ? past_blanks(at + strlen("[pid ")) : at;
    char *end = digits + strspn(digits, DIGITS);
    if (end == digits || end - digits > 8 || !*end || !strchr(" \t<]", *end))
        return at;
    leader->task = (uint32_t)strtoul(digits, NULL, 10);
    if (is_bracketed || *end == '<')
        end = past(end, is_bracketed ? ']' : '>');
    return past_blanks(end);
}

char *leader_parse(char *line, struct leader *leader)
{
    *leader = (struct leader){0};
    char *at = read_stamp(read_task(past_blanks(line), leader), leader);
    /* From -r beside -t, then -n and -i. */
    while (text_starts_with(at, "(+") || *at == '[')
        at = past_blanks(past(at, *at == '[' ? ']' : ')'));
    return at;
}

size_t call_name_length(const char *text)
{
    const size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz_" DIGITS);
    return text[length] == '(' ? length : 0;
}

static char *past_string(char *at)
{
    for (at++; *(at += strcspn(at, "\"\\")) == '\\';)
        at += at[1] ? 2 : 1;
    return at + (*at != 0);
}

static bool starts_path(const char *text)
{
    return *text == '/' || text_starts_with(text, "\\x2f");
}

/* A path has its angle brackets escaped. A socket has "->" between square ones. */
static char *past_annotation(char *at)
{
    const bool is_path = starts_path(at + 1);
    int64_t angles = 0;
    int64_t squares = 0;
    do {
        squares += is_path ? 0 : (*at == '[') - (*at == ']');
        angles += squares > 0 ? 0 : (*at == '<') - (*at == '>');
        at = *at == '"' && !is_path ? past_string(at) : at + 1;
    } while (*at && angles > 0);
    return at;
}

/* Up to the comma or bracket that ends the argument. */
static char *past_argument(char *start)
{
    int64_t depth = 0;
    char *at = start;
    while (*(at += strcspn(at, "\"<,()[]{}")) && (depth > 0 || (*at != ',' && *at != ')'))) {
        depth +=
            (*at == '(' || *at == '[' || *at == '{') - (*at == ')' || *at == ']' || *at == '}');
        if (*at == '"')
            at = past_string(at);
        else if (*at == '<' && at > start && isalnum((unsigned char)at[-1]) && at[1] != '<')
            at = past_annotation(at);
        else
            at++;
    }
    return at;
}

static bool read_result(char *at, struct call *call)
{
    if (*(at = past_blanks(at)) != '=')
        return false;
    call->result = at = past_blanks(at + 1);
    call->value = *at == '?' ? -1 : strtoll(at, &at, 0);
    const char *took = strrchr(at, '<');
    if (took && took > at && isblank((unsigned char)took[-1]) && isdigit((unsigned char)took[1]))
        call->took_s = fmin(strtod(took + 1, NULL), MIN_DATE_S);
    return at > call->result || *at == '?';
}

bool call_parse(char *text, struct call *call)
{
    *call = (struct call){.took_s = NAN};
    for (size_t count = 0;; count++) {
        char *end = past_argument(text = past_blanks(text));
        const char mark = *end;
        *end = 0;
        if (count < MAX_ARGUMENTS)
            call->arguments[count] = text;
        if (mark != ',')
            return mark == ')' && read_result(end + 1, call);
        text = end + 1;
    }
}

static char unescape_one(const char **at)
{
    static const char letters[] = "n\nt\tr\rv\vf\f";
    const bool is_hex = **at == 'x';
    char digits[4] = "";
    const size_t count =
        is_hex ? MIN(strspn(*at + 1, DIGITS "abcdef"), 2) : MIN(strspn(*at, "01234567"), 3);
    if (count) {
        memcpy(digits, *at + is_hex, count);
        *at += count + is_hex;
        return (char)strtol(digits, NULL, is_hex ? 16 : 8);
    }
    const char *letter = isalpha((unsigned char)**at) ? strchr(letters, **at) : NULL;
    (*at)++;
    return (char)(letter ? letter[1] : (*at)[-1]);
}

static char *unescape(const char *at, const char *ends)
{
    char *text = xcalloc(strlen(at) + 1, 1);
    for (char *to = text; !strchr(ends, *at); to++)
        if ((*to = *at++) == '\\' && *at)
            *to = unescape_one(&at);
    return text;
}

char *argument_string(const char *argument)
{
    return *argument == '"' ? unescape(argument + 1, "\"") : NULL;
}

static const char *annotation_of(const char *argument)
{
    const char *at = argument + strspn(argument, DIGITS "AT_FDCW");
    return *at == '<' && at > argument ? at + 1 : NULL;
}

bool argument_is_annotated(const char *argument)
{
    return annotation_of(argument) != NULL;
}

char *argument_annotation(const char *argument)
{
    const char *at = annotation_of(argument);
    char *path = at && starts_path(at) ? unescape(at, "<>") : NULL;
    if (path && text_ends_with(path, " (deleted)"))
        path[strlen(path) - strlen(" (deleted)")] = 0;
    return path;
}

const char *argument_member(const char *argument, const char *key)
{
    const char *at = strstr(argument, key);
    return at ? at + strlen(key) : NULL;
}
