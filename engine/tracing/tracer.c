#include "engine/tracing/tracer.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "config/base/files.h"
#include "config/base/units.h"
#include "config/base/words.h"
#include "engine/host/spawn.h"
#include "engine/io/clock.h"
#include "workloads/trace/syscalls.h"

/* A signal to the whole process group reaches the program by itself, and a second one could cut its
 * last save short. It reaches the keeper too, so one is passed on only if that tells of none within
 * this time. */
#define ECHO_NS (100 * NS_PER_MS)
#define TICK_MS 20
#define UNSHIELD "--unblock-and-run"
#define PATIENCE_NS (2 * NS_PER_S)

struct watch {
    const struct tracing *tracing;
    struct tracing_outcome *outcome;
    struct keeper keeper;
    int signal_fd;
    pid_t child; /* the program, or the strace that is attached; 0 once it has ended */
    bool attaches, is_reading;
    uint64_t detach_ns, complain_ns;
    uint64_t got_ns[NSIG], echoed_ns[NSIG];
};

/* -DD leaves the program as our own child, and strace in a process group of its own. The pipe is
 * named through /proc, so the program inherits no descriptor from us. */
static void strace_words(const struct watch *watch, uint64_t shielded, struct strings *words)
{
    AUTO_FREE char *calls = syscalls_for_strace();
    WORDS_ADD(words, "strace", "-f", "-q", "-ttt", "-T", "-y", "-s", "0", "-e", "signal=none", "-e",
              "abbrev=!io_submit");
    strings_addf(words, "-etrace=%s", calls);
    strings_addf(words, "-o/proc/%d/fd/%d", getpid(), watch->keeper.log_fd);
    if (watch->attaches) {
        strings_addf(words, "-p%d", watch->tracing->pid);
        return;
    }
    WORDS_ADD(words, "-DD", "--seccomp-bpf", "--", label_of("/proc/%d/exe", getpid()).text,
              UNSHIELD, label_of("%" PRIx64, shielded).text);
    strings_extend(words, watch->tracing->command);
}

static int shell_status(int status)
{
    return WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

static void let_go(int *fd)
{
    close_indirect(fd);
    *fd = -1;
}

static void take_news(struct watch *watch)
{
    struct news news = {0, W_EXITCODE(STATUS_FAILED, 0)};
    if (read(watch->keeper.news_fd, &news, sizeof news) != sizeof news)
        let_go(&watch->keeper.news_fd);
    if (news.signal_number) {
        watch->echoed_ns[news.signal_number] = clock_now_ns();
    } else if (watch->is_reading) {
        watch->is_reading = false;
        watch->outcome->reader_status = shell_status(news.status);
        watch->detach_ns = watch->attaches ? 0 : NEVER;
    }
}

static void take_signal(struct watch *watch)
{
    struct signalfd_siginfo got;
    if (read(watch->signal_fd, &got, sizeof got) != sizeof got || got.ssi_signo == SIGCHLD)
        return;
    if (watch->child && watch->attaches)
        watch->detach_ns = 0;
    else if (watch->child && !watch->got_ns[got.ssi_signo])
        watch->got_ns[got.ssi_signo] = clock_now_ns();
    else if (!watch->child && watch->complain_ns == NEVER)
        let_go(&watch->keeper.stop_fd);
}

static void pass_signals_on(struct watch *watch, uint64_t now_ns)
{
    for (int number = 1; number < NSIG; number++) {
        const uint64_t got_ns = watch->got_ns[number];
        if (!got_ns || now_ns < got_ns + ECHO_NS)
            continue;
        const pid_t group = getpgid(watch->child);
        if (watch->echoed_ns[number] + ECHO_NS < got_ns)
            kill(watch->child, number);
        else if (group != getpgrp()) /* it has left the group that the signal was for */
            kill(group == watch->child ? -group : watch->child, number);
        watch->got_ns[number] = 0;
    }
}

static void follow_child(struct watch *watch, uint64_t now_ns)
{
    int status = 0;
    const bool has_changed = waitpid(watch->child, &status, WNOHANG | WUNTRACED) == watch->child;
    if (has_changed && WIFSTOPPED(status)) {
        /* A shell learns from us that the program has suspended itself. */
        if (WSTOPSIG(status) != SIGSTOP && raise(WSTOPSIG(status)) == 0)
            kill(watch->child, SIGCONT);
    } else if (has_changed) {
        watch->outcome->was_interrupted = WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
        watch->child = 0;
        watch->outcome->program_status = watch->attaches ? 0 : shell_status(status);
        watch->complain_ns = now_ns + PATIENCE_NS;
        let_go(&watch->keeper.log_fd);
    } else if (now_ns >= watch->detach_ns) {
        kill(watch->child, SIGTERM);
        watch->detach_ns = now_ns + NS_PER_S;
    } else {
        pass_signals_on(watch, now_ns);
    }
}

static void follow(struct watch *watch)
{
    while (watch->child || watch->is_reading) {
        struct pollfd fds[] = {{watch->keeper.news_fd, POLLIN, 0}, {watch->signal_fd, POLLIN, 0}};
        poll(fds, COUNT_OF(fds), TICK_MS);
        if (fds[0].revents)
            take_news(watch);
        if (fds[1].revents)
            take_signal(watch);
        const uint64_t now_ns = clock_now_ns();
        if (watch->child) {
            follow_child(watch, now_ns);
        } else if (watch->is_reading && now_ns >= watch->complain_ns) {
            watch->tracing->notice(
                "the program has ended; still tracing any processes that it started. Ctrl-C writes "
                "the workload from the trace so far [program-ended]");
            watch->complain_ns = NEVER;
        }
    }
}

static bool is_passed_on(int number)
{
    static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT,   SIGTERM, SIGALRM, SIGUSR1,
                                  SIGUSR2, SIGXCPU, SIGVTALRM, SIGPROF, SIGIO,   SIGPWR};
    EACH_IN_ARRAY(passed, numbers)
        if (*passed == number)
            return true;
    return number >= SIGRTMIN;
}

/* A scheduler or pkill can send "save now" to every process of a job, which would end strace just
 * before the save. So strace starts with such signals blocked. Returns a bit for each that the
 * program must get back. */
static uint64_t shield(sigset_t *mask)
{
    uint64_t shielded = 0;
    for (int number = 1; number <= 64; number++) {
        if (!is_passed_on(number) || number == SIGALRM || sigismember(mask, number))
            continue;
        sigaddset(mask, number);
        shielded |= UINT64_C(1) << (number - 1);
    }
    return shielded;
}

void tracer_unshield(int argc, char **argv)
{
    if (argc < 4 || !text_equal(argv[1], UNSHIELD))
        return;
    sigset_t signals;
    sigemptyset(&signals);
    for (int number = 1; number <= 64; number++)
        if (strtoull(argv[2], NULL, 16) >> (number - 1) & 1)
            sigaddset(&signals, number);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    execvp(argv[3], argv + 3);
    perror(argv[3]);
    _exit(STATUS_FAILED);
}

static void fill_with_passed_signals(sigset_t *signals)
{
    sigemptyset(signals);
    for (int number = 1; number < NSIG; number++)
        if (is_passed_on(number) || number == SIGCHLD)
            sigaddset(signals, number);
}

bool tracer_run(const struct tracing *tracing, struct tracing_outcome *outcome, struct error *error)
{
    struct watch watch = {.tracing = tracing,
                          .outcome = outcome,
                          .attaches = tracing->command->count == 0,
                          .is_reading = true,
                          .detach_ns = NEVER};
    sigset_t signals;
    sigset_t inherited_mask;
    fill_with_passed_signals(&signals);
    signal(SIGCHLD, SIG_DFL); /* where it is ignored, children leave no status */
    sigprocmask(SIG_BLOCK, &signals, &inherited_mask);
    if (!keeper_start(&watch.keeper, &signals, tracing->read_log, tracing->context, error))
        return false;
    AUTO_CLOSE const int signal_fd = watch.signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
    AUTO(strings) words = {0};
    strace_words(&watch, watch.attaches ? 0 : shield(&inherited_mask), &words);
    if (signal_fd < 0)
        return fail(error, "cannot watch for signals: %m");
    if (!spawn_in_own_place(&words, &inherited_mask, &watch.child, error))
        return false;
    if (watch.attaches && tracing->detach_after_s > 0)
        watch.detach_ns =
            clock_now_ns() + (uint64_t)(tracing->detach_after_s * NS_PER_S) + PATIENCE_NS;
    follow(&watch);
    return true;
}
