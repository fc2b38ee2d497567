#include "engine/cli/supervisor.h"

#include <signal.h>

#include "engine/cli/console.h"
#include "engine/cluster/liveness.h"
#include "engine/cluster/transport.h"
#include "engine/io/clock.h"
#include "engine/io/thread.h"
#include "engine/progress/watchdog.h"
#include "engine/run/monitor.h"
#include "engine/run/session.h"

/* Work that is not stuck notices a signal within a fraction of this. */
#define GRACE_NS (2 * NS_PER_S)
/* A wrapper such as timeout(1) or sudo passes on a signal that its whole group also got. */
#define ECHO_NS (20 * NS_PER_MS)

#define SAVING_PATIENCE_S 30

static sigset_t stop_signals;
static enum stop_policy stop_policy;
static atomic_int first_signal;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct label last_activity = {"looking at the storage"};
static uint64_t last_heard_ns;

int supervisor_signal(void)
{
    return atomic_load(&first_signal);
}

static void on_progress(const struct progress *progress)
{
    pthread_mutex_lock(&lock);
    if (text_equal(progress->phase, PHASE_SYNCING))
        last_activity = label_of("%s: writing back the file system's cache", progress->point);
    else
        last_activity = label_of("%s: the work after %s", progress->point, progress->phase);
    last_heard_ns = clock_now_ns();
    pthread_mutex_unlock(&lock);
    console_progress(progress);
}

static void on_waiting(void)
{
    pthread_mutex_lock(&lock);
    last_heard_ns = clock_now_ns();
    pthread_mutex_unlock(&lock);
    console_progress(&(struct progress){"all clients", "waiting for the slowest", NAN, NAN, NAN,
                                        NAN, NAN, NULL});
}

static bool should_stop(void)
{
    return supervisor_signal() != 0;
}

const struct observer supervised_observer = {.progress = on_progress,
                                             .notice = console_notice,
                                             .should_stop = should_stop,
                                             .stuck = liveness_note_stuck,
                                             .slow = liveness_try_storage};

/* If this thread has not run for long either, the process was paused, and nothing was stuck. */
static void check_for_silence(struct watchdog *watchdog, uint64_t away_ns)
{
    pthread_mutex_lock(&lock);
    if (away_ns > NS_PER_S)
        last_heard_ns = clock_now_ns();
    const struct label activity = last_activity;
    const uint64_t since_ns = last_heard_ns;
    pthread_mutex_unlock(&lock);
    /* The silent work can be a sync or the removal of a large file, which may take any time. */
    watchdog_check(watchdog, &supervised_observer, activity.text, WAIT_MAY_BE_LONG, since_ns);
}

_Noreturn static void leave_at_once(int number)
{
    monitor_kill();
    _exit(STATUS_SIGNAL + number);
}

static void *abandon(void *unused)
{
    (void)unused;
    console_say("interrupted during a call that has not returned; the finished points are kept, "
                "and the next run or clean removes any unfinished file [call-abandoned]");
    session_abandon(NULL);
    leave_at_once(supervisor_signal());
}

static void end_for_lost_client(const char *message)
{
    AUTO_FREE char *line = xasprintf(
        "%s. The work ends here, and its finished load points are kept. Once that client works "
        "again, "
        "a run can go on with --resume; to wait longer, give --client-timeout [client-lost]",
        message);
    alarm(SAVING_PATIENCE_S); /* The results may be on the storage that hangs. */
    console_notice(line);
    session_abandon(message);
    monitor_kill();
    transport_abort(STATUS_FAILED);
}

void supervisor_watch_clients(uint64_t timeout_ns)
{
    liveness_start(timeout_ns, end_for_lost_client);
}

static void *supervise(void *unused)
{
    struct watchdog watchdog = {0};
    uint64_t signalled_ns = 0;
    for (bool abandoning = false;;) {
        const uint64_t before_ns = clock_now_ns();
        const int number =
            sigtimedwait(&stop_signals, NULL, &(struct timespec){0, 250 * NS_PER_MS});
        const uint64_t now_ns = clock_now_ns();
        if (number > 0 && signalled_ns &&
            (number != supervisor_signal() || now_ns > signalled_ns + ECHO_NS))
            leave_at_once(number);
        if (number > 0 && !signalled_ns) {
            signalled_ns = now_ns;
            atomic_store(&first_signal, number);
        }
        if (stop_policy != STOP_PROMPTLY || abandoning)
            continue;
        /* Saving could hang too, so it gets a thread, and this one stays free for a second signal.
         */
        pthread_t saver;
        abandoning = signalled_ns && now_ns > signalled_ns + GRACE_NS;
        if (abandoning && thread_start(&saver, abandon, NULL) != 0)
            abandon(unused);
        check_for_silence(&watchdog, now_ns - before_ns);
    }
    return unused;
}

void supervisor_start(enum stop_policy policy)
{
    stop_policy = policy;
    transport_on_waiting(on_waiting);
    last_heard_ns = clock_now_ns();
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as under nohup */
        sigaddset(&stop_signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stop_signals, NULL);
    pthread_t thread;
    if (thread_start(&thread, supervise, NULL) == 0)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_UNBLOCK, &stop_signals, NULL);
}
