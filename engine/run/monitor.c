#include "engine/run/monitor.h"

#include <stdatomic.h>
#include <sys/wait.h>

#include "config/base/files.h"
#include "config/base/units.h"
#include "config/base/words.h"
#include "engine/host/spawn.h"
#include "engine/io/clock.h"

/* Time for a monitor to write out its last sample, and less than the supervisor's own grace. */
#define GRACE_NS (1500 * NS_PER_MS)

static _Atomic pid_t running;
static int tether[2] = {-1, -1};

static bool command_of(const struct monitor_options *monitor, struct strings *words,
                       struct error *error)
{
    const char *script = monitor->script;
    strings_addf(words, "%s%s", !strchr(script, '/') && access(script, F_OK) == 0 ? "./" : "",
                 script);
    if (!monitor->args || strings_split_words(words, monitor->args, error))
        return true;
    return fail_at(error, "PRIME_MON_ARGS");
}

bool monitor_check(const struct monitor_options *monitor, struct error *error)
{
    AUTO(strings) words = {0};
    if (!monitor->script)
        return true;
    if (!command_of(monitor, &words, error))
        return false;
    AUTO_FREE char *path = spawn_find(words.items[0]);
    if (path)
        return true;
    return refuse(error, "missing-program",
                  "PRIME_MON_SCRIPT: %s is missing or not executable; give only the program's path "
                  "there, and put its arguments in PRIME_MON_ARGS",
                  monitor->script);
}

/* Has the kernel kill the group if this process dies, by whatever means. When either end of a pipe
 * closes, the owner of the other gets a signal; here that is the group, and the signal SIGKILL. */
static void tie_to_our_life(pid_t group)
{
    if (pipe2(tether, O_CLOEXEC) < 0)
        return;
    for (size_t end = 0; end < COUNT_OF(tether); end++) {
        fcntl(tether[end], F_SETOWN, -group);
        fcntl(tether[end], F_SETSIG, SIGKILL);
        fcntl(tether[end], F_SETFL, O_ASYNC);
    }
}

static void untie(void)
{
    for (size_t end = 0; end < COUNT_OF(tether); end++) {
        close_indirect(&tether[end]);
        tether[end] = -1;
    }
}

bool monitor_start(const struct monitor_options *monitor, const struct monitor_point *point,
                   struct error *error)
{
    AUTO(strings) words = {0};
    AUTO(strings) variables = {0};
    if (!monitor->script)
        return true;
    strings_addf(&variables, "AILOAD_POINT=%zu", point->number);
    strings_addf(&variables, "AILOAD_LOAD=%u", point->load);
    strings_addf(&variables, "AILOAD_RUNTIME=%g", point->runtime_s);
    strings_addf(&variables, "AILOAD_RESULT=%s", point->result_folder);
    AUTO_FREE char *log = xasprintf("%s/monitor-%zu.log", point->result_folder, point->number);
    AUTO_CLOSE const int fd =
        open(log, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    pid_t pid = 0;
    if (fd < 0)
        return fail(error, "cannot write %s: %m", log);
    if (!command_of(monitor, &words, error) || !spawn_start(&words, &variables, fd, &pid, error))
        return false;
    running = pid;
    tie_to_our_life(pid);
    return true;
}

/* Leaves it unreaped, so that its number cannot go to another process group meanwhile. */
static bool has_ended(pid_t pid, siginfo_t *how)
{
    *how = (siginfo_t){0};
    return waitid(P_PID, (id_t)pid, how, WEXITED | WNOHANG | WNOWAIT) < 0 || how->si_pid == pid;
}

bool monitor_stop(struct error *error)
{
    const pid_t pid = running;
    siginfo_t how;
    if (!pid)
        return true;
    const int own_status = has_ended(pid, &how) ? how.si_status : 0;
    kill(-pid, SIGTERM);
    for (const uint64_t deadline_ns = clock_now_ns() + GRACE_NS;
         !has_ended(pid, &how) && clock_now_ns() < deadline_ns;)
        clock_sleep_until(clock_now_ns() + 5 * NS_PER_MS);
    monitor_kill();
    waitpid(pid, NULL, 0);
    untie();
    if (own_status == 0)
        return true;
    return fail(error, "it ended early with status %d", own_status);
}

void monitor_kill(void)
{
    const pid_t pid = atomic_exchange(&running, 0);
    if (pid)
        kill(-pid, SIGKILL);
}
