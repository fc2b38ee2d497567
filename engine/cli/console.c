#include "engine/cli/console.h"

#include <poll.h>
#include <sys/ioctl.h>

#include "engine/cluster/cluster.h"
#include "engine/io/clock.h"
#include "engine/io/thread.h"

/* A log then gets twenty lines for a full point. */
#define PLAIN_INTERVAL_NS (30 * NS_PER_S)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool live_line_shown;

static void erase_live_line(void)
{
    if (live_line_shown)
        fputs("\r\033[K", stderr);
    live_line_shown = false;
}

void console_notice(const char *text)
{
    AUTO_FREE char *line = text_one_line(text);
    HOLD(&lock);
    erase_live_line();
    fprintf(stderr, "aiload: %s%s%s\n", cluster_leads() ? "" : cluster_client_name().text,
            cluster_leads() ? "" : ": ", line);
}

void console_say(const char *format, ...)
{
    FORMATTED(text, format);
    if (cluster_leads())
        console_notice(text);
}

void console_flush_notices(struct strings *notices)
{
    EACH(notice, *notices)
        console_say("%s", *notice);
    strings_free(notices);
}

static char *describe(const struct progress *progress)
{
    AUTO(strings) parts = {0};
    if (isnan(progress->fraction_done))
        strings_addf(&parts, "%s: %s", progress->point, progress->phase);
    else
        strings_addf(&parts, "%s: %s %.0f%%", progress->point, progress->phase,
                     100 * progress->fraction_done);
    if (progress->remark)
        strings_add(&parts, progress->remark);
    if (!isnan(progress->ops_per_s))
        strings_addf(&parts, "%.0f ops/s", progress->ops_per_s);
    else if (!isnan(progress->bytes_per_s))
        strings_addf(&parts, "%.0f MB/s", progress->bytes_per_s / 1e6);
    if (!isnan(progress->latency_ms))
        strings_addf(&parts, "%.3f ms", progress->latency_ms);
    if (!isnan(progress->seconds_left))
        strings_addf(&parts, "%s left", format_duration(ceil(progress->seconds_left)).text);
    return strings_join(&parts, ", ");
}

static bool is_time_for_plain_line(const struct progress *progress)
{
    static struct label last_phase;
    static uint64_t last_ns;
    const struct label phase = label_of("%s %s", progress->phase, progress->point);
    if (text_equal(phase.text, last_phase.text) && clock_now_ns() < last_ns + PLAIN_INTERVAL_NS)
        return false;
    last_phase = phase;
    last_ns = clock_now_ns();
    return true;
}

void console_progress(const struct progress *progress)
{
    /* Progress is not worth waiting for, as on a full pipe or after Ctrl-S. */
    struct pollfd stream = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (!cluster_leads() || poll(&stream, 1, 0) == 0)
        return;
    AUTO_FREE char *line = describe(progress);
    if (!isatty(STDERR_FILENO) || text_equal(getenv("TERM"), "dumb")) {
        if (is_time_for_plain_line(progress))
            console_say("%s", line);
        return;
    }
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    HOLD(&lock);
    fprintf(stderr, "\r%.*s\033[K", size.ws_col ? size.ws_col - 1 : 79, line);
    live_line_shown = true;
}

bool console_emit(char *text, struct error *error)
{
    pthread_mutex_lock(&lock);
    erase_live_line();
    pthread_mutex_unlock(&lock);
    const int cause = cluster_leads() ? file_write_all(STDOUT_FILENO, text, strlen(text)) : 0;
    free(text);
    if (cause)
        fail(error, "cannot write to standard output: %s", strerror(cause));
    return all_ranks_agree(!cause, error);
}
