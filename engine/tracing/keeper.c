#include "engine/tracing/keeper.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "config/base/files.h"

/* The most that a user may ask for by default. */
#define PIPE_BYTES (1 << 20)

static void tell(int news_fd, struct news news)
{
    file_write_all(news_fd, &news, sizeof news);
}

/* So that whoever reads the command's output sees it end. */
static void let_go_of_standard_streams(void)
{
    const int null_fd = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null_fd, fd);
}

_Noreturn static void keep(int log_fd, int news_fd, pid_t reader, int signal_fd)
{
    static char discarded[1 << 16];
    let_go_of_standard_streams();
    if (reader < 0)
        tell(news_fd, (struct news){0, W_EXITCODE(STATUS_FAILED, 0)});
    for (;;) {
        struct pollfd fds[] = {{signal_fd, POLLIN, 0}, {reader > 0 ? -1 : log_fd, POLLIN, 0}};
        struct signalfd_siginfo got;
        int status = 0;
        poll(fds, COUNT_OF(fds), signal_fd < 0 ? 100 : -1);
        if (fds[0].revents && read(signal_fd, &got, sizeof got) == sizeof got &&
            got.ssi_signo != SIGCHLD)
            tell(news_fd, (struct news){(int)got.ssi_signo, 0});
        if (reader > 0 && waitpid(reader, &status, WNOHANG) == reader) {
            tell(news_fd, (struct news){0, status});
            reader = 0;
        }
        if (fds[1].revents && read(log_fd, discarded, sizeof discarded) == 0)
            _exit(STATUS_OK);
    }
}

bool keeper_start(struct keeper *keeper, const sigset_t *signals, log_reader *read_log,
                  const void *context, struct error *error)
{
    int log_fds[2];
    int stop_fds[2];
    int news_fds[2];
    if (pipe2(log_fds, O_CLOEXEC) < 0 || pipe2(stop_fds, O_CLOEXEC) < 0 ||
        pipe2(news_fds, O_CLOEXEC) < 0)
        return fail(error, "cannot make a pipe: %m");
    fcntl(log_fds[0], F_SETPIPE_SZ, PIPE_BYTES);
    const pid_t pid = fork();
    if (pid < 0)
        return fail(error, "cannot start a process: %m");
    *keeper = (struct keeper){log_fds[1], stop_fds[1], news_fds[0]};
    close(log_fds[pid == 0]);
    close(stop_fds[pid == 0]);
    close(news_fds[pid != 0]);
    if (pid > 0)
        return true;
    /* Other names, so that killall aiload reaches the command alone. */
    prctl(PR_SET_NAME, "trace-reader");
    const pid_t reader = fork();
    if (reader == 0)
        _exit((int)read_log(log_fds[0], stop_fds[0], context));
    prctl(PR_SET_NAME, "trace-keeper");
    keep(log_fds[0], news_fds[1], reader, signalfd(-1, signals, SFD_CLOEXEC));
}
