#include "engine/host/spawn.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "config/base/files.h"
#include "config/base/units.h"
#include "config/base/words.h"

static bool is_program(const char *path)
{
    return access(path, X_OK) == 0 && !is_folder(path);
}

char *spawn_find(const char *program)
{
    if (strchr(program, '/'))
        return is_program(program) ? xstrdup(program) : NULL;
    const char *search_path = getenv("PATH");
    AUTO(strings) folders = strings_of(text_or(search_path, "/usr/bin:/bin"), ":");
    strings_split(&folders, "/usr/sbin:/sbin", ":");
    EACH(folder, folders) {
        AUTO_FREE char *path = xasprintf("%s/%s", *folder, program);
        if (is_program(path))
            return xstrdup(path);
    }
    return NULL;
}

static void prepare_attributes(posix_spawnattr_t *attributes)
{
    sigset_t signals;
    posix_spawnattr_init(attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                             POSIX_SPAWN_SETPGROUP);
}

static struct strings withheld; /* each as "NAME=" */

void spawn_withhold(const char *name)
{
    strings_add_once(&withheld, label_of("%s=", name).text);
}

static bool is_among(const char *inherited, const struct strings *variables)
{
    EACH(variable, *variables)
        if (strncmp(inherited, *variable, strcspn(*variable, "=") + 1) == 0)
            return true;
    return false;
}

bool spawn_start(const struct strings *words, const struct strings *variables, int output_fd,
                 pid_t *pid, struct error *error)
{
    AUTO_FREE char *path = spawn_find(words->items[0]);
    if (!path)
        return fail(error, "cannot find the program %s; install it, or add its folder to PATH",
                    words->items[0]);
    AUTO(strings) environment = {0};
    strings_extend(&environment, variables);
    for (char **inherited = environ; *inherited; inherited++)
        if (!is_among(*inherited, variables) && !is_among(*inherited, &withheld))
            strings_add(&environment, *inherited);
    posix_spawnattr_t attributes;
    prepare_attributes(&attributes);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
    const int cause =
        posix_spawn(pid, path, &actions, &attributes, words->items, environment.items);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (cause)
        return fail(error, "cannot start %s: %s%s", path, strerror(cause),
                    cause == ENOEXEC ? "; a script needs a #! line" : "");
    return true;
}

static sigset_t newly_ignored;

void spawn_ignore_signal(int number)
{
    if (signal(number, SIG_IGN) != SIG_IGN)
        sigaddset(&newly_ignored, number);
}

/* Not by posix_spawn, which leaves glibc's two private signals ignored. */
bool spawn_in_own_place(const struct strings *words, const sigset_t *mask, pid_t *pid,
                        struct error *error)
{
    AUTO_FREE char *path = spawn_find(words->items[0]);
    if (!path || (*pid = fork()) < 0)
        return fail(error, "cannot start %s: %m", words->items[0]);
    if (*pid > 0)
        return true;
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&newly_ignored, number) == 1)
            signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execv(path, words->items);
    perror(path);
    _exit(STATUS_FAILED);
}

bool spawn_run(const struct strings *words, char **output, struct error *error)
{
    /* Not a pipe, which a daemon that the program leaves behind would hold open. */
    AUTO_CLOSE const int fd = memfd_create("output", MFD_CLOEXEC);
    pid_t pid = 0;
    int status = 0;
    AUTO(bytes) content = {0};
    if (!spawn_start(words, &(struct strings){0}, fd, &pid, error))
        return false;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || lseek(fd, 0, SEEK_SET) < 0 ||
        !file_read_fd(fd, "its output", 16 * MIB, &content, error))
        return fail(error, "cannot tell how %s ended", words->items[0]);
    char *printed = text_trim(content.data);
    if (status == 0) {
        if (output)
            *output = xstrdup(printed);
        return true;
    }
    /* Tools often follow their complaint with pages of usage. */
    char *usage = strcasestr(printed, "\nusage:");
    if (usage)
        *usage = 0;
    AUTO_FREE char *command = strings_as_command(words);
    return fail(error, "%s failed with %s %d: %.700s", command,
                WIFEXITED(status) ? "status" : "signal",
                WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), printed);
}
