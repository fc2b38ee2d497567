#include "reports/import/heading.h"

#define SEPARATORS " \t,;|\""

/* A cell, less the quotes and separators that a spreadsheet leaves around it; NULL if empty. */
static char *bare(const char *text, size_t length)
{
    const size_t start = MIN(strspn(text, SEPARATORS "#"), length);
    while (length > start && strchr(SEPARATORS, text[length - 1]))
        length--;
    return length > start ? xstrndup(text + start, MIN(length - start, 200)) : NULL;
}

static char *rest_after(const char *line, const char *lead)
{
    const char *found = strcasestr(line, lead);
    return found ? bare(found + strlen(lead), strlen(found + strlen(lead))) : NULL;
}

static double number_after(const char *mark)
{
    const char *start = mark + 1 + strspn(mark + 1, " \t\"");
    AUTO_FREE char *digits = xstrndup(start, strspn(start, "0123456789.,"));
    AUTO_FREE char *number = bare(digits, strlen(digits));
    double value = NAN;
    return number && parse_decimal(number, &value, IGNORED) ? value : NAN;
}

/* Where the line names the licensed benchmark, or NULL. */
static const char *benchmark_in(const char *line)
{
    return text_or(strcasestr(line, "SPECstorage"), strcasestr(line, "SPEC SFS"));
}

/* Where "SPECstorage Solution 2020_ai_image = 75 AI_Jobs" starts, or the like for SPEC SFS. */
static const char *score_in(const char *line)
{
    const char *start = benchmark_in(line);
    return start && strchr(start, '=') ? start : NULL;
}

static const char *response_time_in(const char *line)
{
    const char *start = strcasestr(line, "Overall Response Time");
    return start && strchr(start, '=') ? start : NULL;
}

/* A name stands in the cell to the left of a figure, which a browser may copy as a line above. */
static char *name_before(const struct strings *lines, size_t index, const char *figure)
{
    const char *line = lines->items[index];
    char *name = bare(line, (size_t)(figure - line));
    const char *above = index ? lines->items[index - 1] : "";
    return name || benchmark_in(above) || strchr(above, '=') ? name : bare(above, strlen(above));
}

/* Takes over the name. */
static void keep(char **member, char *name)
{
    if (name) {
        free(*member);
        *member = name;
    }
}

/* "# vendor: Acme", in a table that someone typed. */
static void read_comment(const char *line, struct publication *stated)
{
    const char *key = line + strspn(line, SEPARATORS "#");
    if (strncasecmp(key, "vendor:", strlen("vendor:")) == 0)
        keep(&stated->vendor, rest_after(key, ":"));
    if (strncasecmp(key, "product:", strlen("product:")) == 0)
        keep(&stated->product, rest_after(key, ":"));
    if (strncasecmp(key, "ort:", strlen("ort:")) == 0)
        stated->overall_response_time_ms = number_after(strchr(key, ':'));
}

static void read_line(const struct strings *lines, size_t index, struct publication *stated)
{
    const char *line = lines->items[index];
    const char *score = score_in(line);
    const char *time = response_time_in(line);
    if (score) {
        stated->score = (uint64_t)fmin(fmax(0, number_after(strchr(score, '='))), 1e9);
        keep(&stated->vendor, name_before(lines, index, score));
    } else if (benchmark_in(line) && !stated->vendor) {
        stated->vendor = rest_after(line, "Result:");
    }
    if (time)
        stated->overall_response_time_ms = number_after(strchr(time, '='));
    if (time && !score)
        keep(&stated->product, name_before(lines, index, time));
    read_comment(line, stated);
}

static bool mentions(const struct strings *lines, const char *text)
{
    EACH(line, *lines)
        if (strcasestr(*line, text))
            return true;
    return false;
}

bool heading_read(const struct strings *lines, struct publication *stated)
{
    *stated = (struct publication){.overall_response_time_ms = NAN};
    if (mentions(lines, "not a SPEC result")) /* aiload's own report */
        return false;
    for (size_t i = 0; i < lines->count; i++)
        read_line(lines, i, stated);
    /* A bare table may as well be a piece of aiload's report. */
    return stated->score || stated->vendor || mentions(lines, "spec.org");
}
