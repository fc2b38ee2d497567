/* A FUSE file system that passes calls to a folder, and misbehaves on request.
 *
 *   faultfs BACKING RULES MOUNT
 *
 * RULES is read again whenever it changes. Each line is "CALL PATH-PART ACTION VALUE [TIMES]":
 *   delay MS, hang 0 (until interrupted), error ERRNO, short BYTES, corrupt OFFSET,
 *   align BYTES (of direct I/O),
 *   cap BYTES-PER-SECOND, which all calls that match it share,
 *   swing BYTES-PER-SECOND, a cap that drops to a tenth for half of its busy time, or
 *   after BYTES, which holds back the rules below it until so many bytes have matched.
 * TIMES is a count of calls, or 1/N for every Nth. */
#define FUSE_USE_VERSION 31
#include <dirent.h>
#include <errno.h>
#include <fuse.h>
#include <fuse_lowlevel.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define SWING_S 0.7

struct rule {
    char call[16], part[128], action[16];
    long value, times;
    long one_in, seen;
    double free_at_s, busy_s;
    long passed_bytes;
};

struct fault {
    int error;
    long short_bytes;
    long corrupt_offset;
    long alignment;
};

static int backing_fd;
static const char *rules_path;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct rule rules[32];
static int rule_count;

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void reload_rules(void)
{
    static struct stat loaded;
    struct stat status;
    if (stat(rules_path, &status) < 0 ||
        (status.st_ino == loaded.st_ino &&
         !memcmp(&status.st_ctim, &loaded.st_ctim, sizeof status.st_ctim)))
        return;
    FILE *file = fopen(rules_path, "re");
    if (!file)
        return;
    loaded = status;
    rule_count = 0;
    for (char line[256]; rule_count < 32 && fgets(line, sizeof line, file);) {
        struct rule *rule = &rules[rule_count];
        int used = 0;
        *rule = (struct rule){0};
        if (sscanf(line, "%15s %127s %15s%n", rule->call, rule->part, rule->action, &used) != 3)
            continue;
        char *rest = NULL;
        rule->value = strtol(line + used, &rest, 10);
        const long times = strtol(rest, &rest, 10);
        rule->one_in = *rest == '/' ? strtol(rest + 1, NULL, 10) : 0;
        rule->times = times && !rule->one_in ? times : -1;
        rule_count++;
    }
    fclose(file);
}

static void apply(struct rule *rule, size_t size, struct fault *fault, double *until_s, bool *hang)
{
    if (!strcmp(rule->action, "delay"))
        *until_s += (double)rule->value / 1000;
    if (!strcmp(rule->action, "error"))
        fault->error = (int)-rule->value;
    if (!strcmp(rule->action, "short"))
        fault->short_bytes = rule->value;
    if (!strcmp(rule->action, "corrupt"))
        fault->corrupt_offset = rule->value;
    if (!strcmp(rule->action, "align"))
        fault->alignment = rule->value;
    const bool swings = !strcmp(rule->action, "swing");
    if (swings || !strcmp(rule->action, "cap")) {
        const bool is_low = swings && (long)(rule->busy_s / SWING_S) % 2;
        const double service_s = (double)size / (double)rule->value * (is_low ? 10 : 1);
        rule->busy_s += service_s;
        /* A little credit makes up for waking late, so the cap can really be reached. */
        const double earliest_s = *until_s - 0.02;
        rule->free_at_s = (rule->free_at_s > earliest_s ? rule->free_at_s : earliest_s) + service_s;
        *until_s = rule->free_at_s;
    }
    *hang = *hang || !strcmp(rule->action, "hang");
    rule->times -= rule->times > 0;
}

static struct fault inject(const char *call, const char *path, size_t size)
{
    struct fault fault = {.corrupt_offset = -1};
    double until_s = now_s();
    bool hang = false;
    pthread_mutex_lock(&lock);
    reload_rules();
    for (struct rule *rule = rules; rule < rules + rule_count; rule++) {
        if (!rule->times || strcmp(rule->call, call) != 0 || !path || !strstr(path, rule->part))
            continue;
        rule->passed_bytes += (long)size;
        if (!strcmp(rule->action, "after") && rule->passed_bytes <= rule->value)
            break;
        if (!rule->one_in || ++rule->seen % rule->one_in == 0)
            apply(rule, size, &fault, &until_s, &hang);
    }
    pthread_mutex_unlock(&lock);
    if (until_s > now_s())
        clock_nanosleep(
            CLOCK_MONOTONIC, TIMER_ABSTIME,
            &(struct timespec){(time_t)until_s, (long)((until_s - (double)(time_t)until_s) * 1e9)},
            NULL);
    while (hang && !fuse_interrupted() &&
           !fuse_session_exited(fuse_get_session(fuse_get_context()->fuse)))
        usleep(20000);
    return fault;
}

static const char *relative(const char *path)
{
    return path[1] ? path + 1 : ".";
}

static int result_of(long value)
{
    return value < 0 ? -errno : (int)value;
}

static int on_getattr(const char *path, struct stat *status, struct fuse_file_info *file)
{
    if (file)
        return result_of(fstat((int)file->fh, status));
    const int error = inject("stat", path, 0).error;
    return error ? error
                 : result_of(fstatat(backing_fd, relative(path), status, AT_SYMLINK_NOFOLLOW));
}

static int on_access(const char *path, int mode)
{
    const int error = inject("access", path, 0).error;
    return error ? error : result_of(faccessat(backing_fd, relative(path), mode, 0));
}

static int on_create(const char *path, mode_t mode, struct fuse_file_info *file)
{
    const int error = inject("open", path, 0).error;
    const int fd =
        error ? error
              : result_of(openat(backing_fd, relative(path), file->flags & ~O_DIRECT, mode));
    file->fh = (uint64_t)fd;
    return fd < 0 ? fd : 0;
}

static int on_open(const char *path, struct fuse_file_info *file)
{
    return on_create(path, 0, file);
}

static size_t allowed(struct fault fault, size_t size)
{
    return fault.short_bytes && (size_t)fault.short_bytes < size ? (size_t)fault.short_bytes : size;
}

static struct fault inject_transfer(const char *call, const char *path, size_t size, off_t offset,
                                    int flags)
{
    struct fault fault = inject(call, path, size);
    if (fault.alignment && (flags & O_DIRECT) && ((long)size | offset) % fault.alignment)
        fault.error = -EINVAL;
    return fault;
}

static int on_read(const char *path, char *data, size_t size, off_t offset,
                   struct fuse_file_info *file)
{
    const struct fault fault = inject_transfer("read", path, size, offset, file->flags);
    const int got = fault.error
                        ? fault.error
                        : result_of(pread((int)file->fh, data, allowed(fault, size), offset));
    if (fault.corrupt_offset >= offset && fault.corrupt_offset < offset + got)
        data[fault.corrupt_offset - offset] ^= 1;
    return got;
}

static int on_write(const char *path, const char *data, size_t size, off_t offset,
                    struct fuse_file_info *file)
{
    const struct fault fault = inject_transfer("write", path, size, offset, file->flags);
    return fault.error ? fault.error
                       : result_of(pwrite((int)file->fh, data, allowed(fault, size), offset));
}

static int on_fsync(const char *path, int data_only, struct fuse_file_info *file)
{
    (void)data_only, (void)file;
    return inject("fsync", path, 0).error;
}

static int on_flush(const char *path, struct fuse_file_info *file)
{
    (void)file;
    return inject("close", path, 0).error;
}

static int on_release(const char *path, struct fuse_file_info *file)
{
    (void)path;
    return result_of(close((int)file->fh));
}

static int on_readdir(const char *path, void *list, fuse_fill_dir_t add, off_t offset,
                      struct fuse_file_info *file, enum fuse_readdir_flags flags)
{
    (void)offset, (void)file, (void)flags;
    DIR *folder = fdopendir(openat(backing_fd, relative(path), O_RDONLY | O_DIRECTORY));
    if (!folder)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(folder));)
        add(list, entry->d_name, NULL, 0, 0);
    return closedir(folder);
}

static int on_mkdir(const char *path, mode_t mode)
{
    return result_of(mkdirat(backing_fd, relative(path), mode));
}

static int on_unlink(const char *path)
{
    return result_of(unlinkat(backing_fd, relative(path), 0));
}

static int on_rmdir(const char *path)
{
    return result_of(unlinkat(backing_fd, relative(path), AT_REMOVEDIR));
}

static int on_rename(const char *from, const char *to, unsigned flags)
{
    return result_of(renameat2(backing_fd, relative(from), backing_fd, relative(to), flags));
}

static int on_statfs(const char *path, struct statvfs *status)
{
    const int error = inject("statfs", path, 0).error;
    return error ? error : result_of(fstatvfs(backing_fd, status));
}

static void *on_init(struct fuse_conn_info *connection, struct fuse_config *config)
{
    /* Every read and stat reaches us, one request at a time for each caller. */
    connection->want &= ~(unsigned)FUSE_CAP_ASYNC_DIO;
    config->direct_io = 1;
    config->attr_timeout = 0;
    config->entry_timeout = 3600;
    config->hard_remove = 1;
    config->intr = 1;
    return NULL;
}

int main(int argc, char **argv)
{
    static const struct fuse_operations operations = {
        .init = on_init,
        .getattr = on_getattr,
        .access = on_access,
        .open = on_open,
        .create = on_create,
        .read = on_read,
        .write = on_write,
        .fsync = on_fsync,
        .flush = on_flush,
        .release = on_release,
        .readdir = on_readdir,
        .mkdir = on_mkdir,
        .unlink = on_unlink,
        .rmdir = on_rmdir,
        .rename = on_rename,
        .statfs = on_statfs,
    };
    if (argc != 4 || (backing_fd = open(argv[1], O_RDONLY | O_DIRECTORY)) < 0)
        return 2;
    rules_path = argv[2];
    signal(SIGUSR1, SIG_IGN); /* libfuse's way to pass on an interrupt */
    char *arguments[] = {argv[0], argv[3],
                         FUSE_VERSION >= FUSE_MAKE_VERSION(3, 12) ? "-omax_threads=500"
                                                                  : "-omax_idle_threads=500",
                         NULL};
    return fuse_main(3, arguments, &operations, NULL);
}
