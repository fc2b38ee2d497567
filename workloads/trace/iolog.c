#include "workloads/trace/iolog.h"

#include <search.h>

#include "config/base/units.h"

#define US_PER_S 1e6

/* The first three need figures. */
enum action { ACTION_READ, ACTION_WRITE, ACTION_WAIT, ACTION_ADD, ACTION_OPEN, ACTION_CLOSE };

static const struct {
    const char *name;
    enum event_kind kind;
} actions[] = {[ACTION_READ] = {"read", EVENT_READ},
               [ACTION_WRITE] = {"write", EVENT_WRITE},
               [ACTION_WAIT] = {"wait", EVENT_OTHER},
               [ACTION_ADD] = {"add", EVENT_OTHER},
               [ACTION_OPEN] = {"open", EVENT_OPEN},
               [ACTION_CLOSE] = {"close", EVENT_CLOSE},
               {"sync", EVENT_SYNC},
               {"datasync", EVENT_SYNC},
               {"sync_file_range", EVENT_OTHER},
               {"trim", EVENT_OTHER},
               {0}};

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

static void act(struct iolog *log, struct trace *trace, char *path, enum action action,
                const uint64_t figures[2])
{
    trace->calls++;
    if (action == ACTION_ADD)
        return;
    struct opening *opening = opening_of(log, trace, path, action == ACTION_OPEN);
    if (action <= ACTION_WRITE)
        opening_transfer(trace, opening, actions[action].kind, MIN(figures[0], INT64_MAX),
                         figures[1]);
    else if (action == ACTION_CLOSE)
        close_file(log, trace, opening);
    else if (action != ACTION_OPEN)
        trace_add(trace, (struct event){.kind = actions[action].kind, .file = opening->file});
}

bool iolog_follow(struct iolog *log, struct trace *trace, const char *folder)
{
    uint64_t figures[2] = {0}; /* offset and length */
    const char *word = cut_last_word(log->rest);
    const bool has_figures = isdigit((unsigned char)*word);
    if (has_figures && (!parse_count(word, &figures[1], IGNORED) ||
                        !parse_count(cut_last_word(log->rest), &figures[0], IGNORED)))
        return false;
    unsigned action = 0;
    if (!parse_choice(has_figures ? cut_last_word(log->rest) : word, CHOICES(actions), &action,
                      IGNORED) ||
        (action <= ACTION_WAIT && !has_figures))
        return false;
    if (action == ACTION_WAIT) {
        log->clock_s += (double)figures[0] / US_PER_S;
        log->is_timed = true;
        return true;
    }
    AUTO_FREE char *path = path_resolve(folder, text_trim(log->rest));
    act(log, trace, path, action, figures);
    return true;
}

void iolog_close(struct iolog *log, struct trace *trace)
{
    while (log->openings)
        close_file(log, trace, *(struct opening **)log->openings);
}
