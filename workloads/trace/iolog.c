#include "workloads/trace/iolog.h"

#include <search.h>

#include "config/base/units.h"

/* Above these rates, filling a queue may be no faster than the rest of the job. */
#define MAX_EVIDENT_OPS_PER_S 2000
#define MAX_EVIDENT_BYTES_PER_S 200e6

#define US_PER_S 1e6

/* The first three need figures. */
enum action {
    ACTION_READ,
    ACTION_WRITE,
    ACTION_WAIT,
    ACTION_ADD,
    ACTION_OPEN,
    ACTION_CLOSE,
    ACTION_SYNC,
    ACTION_DATASYNC
};

/* In that order, and then those that no op stands for. */
static const char *const actions[] = {
    "read",     "write",           "wait", "add", "open", "close", "sync",
    "datasync", "sync_file_range", "trim", NULL};

uint32_t iolog_version_in(const char *line)
{
    if (strncasecmp(line + strspn(line, " \t"), "fio", strlen("fio")) != 0)
        return 0;
    AUTO(strings) words = strings_of(line, " \t");
    uint64_t version = 0;
    if (words.count != 4 || strcasecmp(words.items[3], "iolog") != 0 ||
        !parse_count(words.items[2], &version, IGNORED))
        return 0;
    return (uint32_t)MIN(version, UINT32_MAX);
}

bool iolog_header_ends(char *line)
{
    return text_ends_with(text_trim(line), " iolog") && strstr(line, "fio version ");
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

/* Reads "NAME ACTION" or "NAME ACTION OFFSET LENGTH". */
static bool parse_line(char *text, struct iolog_line *line)
{
    const char *word = cut_last_word(text);
    const bool has_figures = isdigit((unsigned char)*word);
    if (has_figures) {
        if (!parse_count(word, &line->bytes, IGNORED))
            return false;
        if (!parse_count(cut_last_word(text), &line->offset_bytes, IGNORED))
            return false;
        word = cut_last_word(text);
    }
    if (!parse_choice(word, CHOICES(actions), &line->action, IGNORED))
        return false;
    line->name = text_trim(text);
    return has_figures || line->action > ACTION_WAIT;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* fio adds each file before it uses it, so any other name comes from a torn line. */
static bool knows_name(struct iolog *log)
{
    const struct iolog_line *line = &log->line;
    if (line->action == ACTION_WAIT || tfind(line->name, &log->added_names, compare_names))
        return true;
    if (line->action != ACTION_ADD)
        return log->added_names == NULL;
    must_have(tsearch(xstrdup(line->name), &log->added_names, compare_names));
    return true;
}

void iolog_take(struct iolog *log, char *line)
{
    char *rest = text_trim(line);
    const bool has_stamp = log->version >= 3 && isdigit((unsigned char)*rest);
    const uint64_t stamp_us = has_stamp ? strtoull(rest, &rest, 10) : 0;
    log->line = (struct iolog_line){0};
    if (!parse_line(rest, &log->line) || !knows_name(log))
        return;
    log->line.is_understood = true;
    if (!has_stamp)
        return;
    log->clock_s = (double)stamp_us / US_PER_S;
    log->is_timed = true;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct opening *)a)->path, ((const struct opening *)b)->path);
}

static void close_file(struct iolog *log, struct opening *opening)
{
    tdelete(opening, &log->openings, compare_paths);
    opening_release(opening);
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

static void transfer(struct iolog *log, struct opening *opening, enum event_kind kind)
{
    struct iolog_pace *pace = kind == EVENT_READ ? &log->reads : &log->writes;
    const uint64_t bytes = log->line.bytes;
    opening_transfer(opening, kind, MIN(log->line.offset_bytes, INT64_MAX), bytes);
    if (!opening->file)
        return;
    if (pace->count < FIRST_TRANSFERS)
        pace->first_s[pace->count] = log->clock_s;
    pace->count++;
    pace->last_s = log->clock_s;
    log->moved_bytes += (double)bytes;
    log->second_longest_bytes = MAX(log->second_longest_bytes, MIN(bytes, log->longest_bytes));
    log->longest_bytes = MAX(log->longest_bytes, bytes);
}

bool iolog_follow(struct iolog *log, struct trace *trace, const char *folder)
{
    const struct iolog_line *line = &log->line;
    if (!line->is_understood)
        return false;
    if (line->action == ACTION_WAIT) {
        const uint64_t wait_us = line->offset_bytes; /* which has the place of an offset */
        log->clock_s += (double)wait_us / US_PER_S;
        log->is_timed = true;
        return true;
    }
    trace->calls++;
    if (line->action == ACTION_ADD)
        return true;
    AUTO_FREE char *path = path_resolve(folder, line->name);
    struct opening *opening = opening_of(log, trace, path, line->action == ACTION_OPEN);
    switch (line->action) {
    case ACTION_READ:
    case ACTION_WRITE:
        transfer(log, opening, line->action == ACTION_READ ? EVENT_READ : EVENT_WRITE);
        break;
    case ACTION_OPEN:
        if (log->moved_bytes == 0)
            log->start_s = log->clock_s;
        break;
    case ACTION_CLOSE:
        close_file(log, opening);
        break;
    default:
        trace_add(
            trace, opening->file,
            (struct event){.kind = line->action <= ACTION_DATASYNC ? EVENT_SYNC : EVENT_OTHER});
    }
    return true;
}

/* A job draws its sizes from a list or a range, so in a long log none of them stands alone. One
 * that adds under 2% to the bytes does no harm. */
bool iolog_has_torn_length(const struct iolog *log)
{
    if (log->reads.count + log->writes.count < 100)
        return false;
    return log->longest_bytes / 8 > log->second_longest_bytes &&
           (double)log->longest_bytes > 0.02 * log->moved_bytes;
}

/* A job with a queue starts by filling it, which puts the job ahead of its own mean pace. The
 * margins are a tenth of the pace and most of one gap. */
static bool runs_ahead(const struct iolog_pace *pace, double start_s)
{
    const double gap_s = (pace->last_s - start_s) / (double)pace->count;
    for (uint64_t earlier = 1; earlier < MIN(pace->count, FIRST_TRANSFERS); earlier++)
        if (pace->first_s[earlier] - start_s < (0.9 * (double)earlier - 0.65) * gap_s)
            return true;
    return false;
}

/* A job with a rate limit hurries too if its file was slow to open, but only until it is back on a
 * schedule that starts at 0. */
static bool catches_up(const struct iolog_pace *pace)
{
    for (uint64_t earlier = 1; earlier < MIN(pace->count / 2, FIRST_TRANSFERS); earlier++) {
        const double gap_s = pace->last_s / (double)(pace->count - 1);
        if (pace->first_s[earlier] < ((double)earlier + 0.25) * gap_s)
            return !runs_ahead(pace, 0);
    }
    return false;
}

static bool fills_queue(const struct iolog_pace *pace, double start_s)
{
    return runs_ahead(pace, start_s) && !catches_up(pace);
}

bool iolog_is_one_at_a_time(const struct iolog *log)
{
    const double count = (double)(log->reads.count + log->writes.count);
    const double seconds = log->clock_s - log->start_s;
    if (count < 2)
        return true;
    if (count > MAX_EVIDENT_OPS_PER_S * seconds ||
        log->moved_bytes > MAX_EVIDENT_BYTES_PER_S * seconds)
        return false;
    return !fills_queue(&log->reads, log->start_s) && !fills_queue(&log->writes, log->start_s);
}

void iolog_close(struct iolog *log)
{
    while (log->openings)
        close_file(log, *(struct opening **)log->openings);
    tdestroy(log->added_names, free);
}
