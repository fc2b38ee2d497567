#include "workloads/trace/iolog.h"

#include <search.h>

#include "config/base/units.h"

#define US_PER_S 1e6

uint32_t iolog_version_in(const char *line)
{
    AUTO(strings) words = {0};
    uint64_t version = 0;
    if (strncasecmp(line + strspn(line, " \t"), "fio", strlen("fio")) == 0)
        strings_split(&words, line, " \t");
    return words.count == 4 && strcasecmp(words.items[3], "iolog") == 0 &&
                   parse_count(words.items[2], &version, IGNORED)
               ? (uint32_t)MIN(version, UINT32_MAX)
               : 0;
}

void iolog_take(struct iolog *log, char *line)
{
    log->rest = text_trim(line);
    if (log->version < 3 || !isdigit((unsigned char)*log->rest))
        return;
    log->clock_s = (double)strtoull(log->rest, &log->rest, 10) / US_PER_S;
    log->is_timed = true;
}

/* From the end, since a file's name can have spaces. */
static char *cut_last_word(char *text)
{
    char *start = text_trim(text);
    char *word = strchr(start, 0);
    while (word > start && !isblank((unsigned char)word[-1]))
        word--;
    if (word == start)
        return strchr(start, 0);
    word[-1] = 0;
    return word;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct opening *)a)->path, ((const struct opening *)b)->path);
}

static void close_file(struct iolog *log, struct trace *trace, struct opening *opening)
{
    tdelete(opening, &log->openings, compare_paths);
    opening_release(trace, opening);
}

static struct opening *opening_of(struct iolog *log, struct trace *trace, char *path, bool opens)
{
    struct opening *const *found =
        tfind(&(struct opening){.path = path}, &log->openings, compare_paths);
    if (found)
        return *found;
    struct opening *opening = opens ? opening_open(trace, path, NULL, (struct open_mode){0})
                                    : opening_assume(trace, path);
    must_have(tsearch(opening, &log->openings, compare_paths));
    return opening;
}

static bool act(struct iolog *log, struct trace *trace, char *path, const char *action,
                const uint64_t figures[2])
{
    if (!text_is_one_of(action, "read write sync datasync sync_file_range trim open close add"))
        return false;
    trace->calls++;
    if (text_equal(action, "add"))
        return true;
    struct opening *opening = opening_of(log, trace, path, text_equal(action, "open"));
    if (text_is_one_of(action, "read write"))
        opening_transfer(trace, opening, *action == 'r' ? EVENT_READ : EVENT_WRITE,
                         MIN(figures[0], INT64_MAX), figures[1]);
    else if (text_equal(action, "close"))
        close_file(log, trace, opening);
    else if (!text_equal(action, "open"))
        trace_add(trace,
                  (struct event){.kind = text_ends_with(action, "sync") ? EVENT_SYNC : EVENT_OTHER,
                                 .file = opening->file});
    return true;
}

bool iolog_follow(struct iolog *log, struct trace *trace, const char *folder)
{
    uint64_t figures[2] = {0}; /* offset and length */
    char *action = cut_last_word(log->rest);
    const bool has_figures = isdigit((unsigned char)*action);
    if (has_figures && (!parse_count(action, &figures[1], IGNORED) ||
                        !parse_count(cut_last_word(log->rest), &figures[0], IGNORED)))
        return false;
    action = has_figures ? cut_last_word(log->rest) : action;
    for (char *letter = action; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (text_equal(action, "wait")) {
        log->clock_s += (double)figures[0] / US_PER_S;
        log->is_timed = true;
        return has_figures;
    }
    AUTO_FREE char *path = path_resolve(folder, text_trim(log->rest));
    return (has_figures || !text_is_one_of(action, "read write")) &&
           act(log, trace, path, action, figures);
}

void iolog_close(struct iolog *log, struct trace *trace)
{
    while (log->openings)
        close_file(log, trace, *(struct opening **)log->openings);
}
