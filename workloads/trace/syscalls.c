#include "workloads/trace/syscalls.h"

#include <math.h>

#include "workloads/trace/syntax.h"

#define NONE (-1)

struct scene {
    struct tasks *tasks;
    struct task *task;
    struct call call;
    const struct syscall *syscall;
};

/* `fd` is the place among the arguments of the descriptor, or of the folder that `path` starts
 * from. What `other` is depends on the handler. */
struct syscall {
    const char *name;
    void (*follow)(const struct scene *scene);
    enum event_kind kind;
    int fd, path, other;
};

static const char *argument(const struct scene *scene, int place)
{
    return place == NONE ? "" : scene->call.arguments[place];
}

static int64_t number_of(const char *text)
{
    return text && isdigit((unsigned char)*text) ? strtoll(text, NULL, 0) : -1;
}

/* An annotation is the kernel's word, and overrules what was worked out from earlier lines. */
static struct opening *opening_at(const struct scene *scene, const char *descriptor)
{
    const int64_t fd = number_of(descriptor);
    struct opening *known = task_opening(scene->tasks, scene->task, fd);
    if (fd < 0 || !argument_is_annotated(descriptor))
        return known;
    AUTO_FREE char *path = argument_annotation(descriptor);
    if (known && text_equal(known->path, path))
        return known;
    task_set(scene->tasks, scene->task, fd, path ? opening_assume(scene->tasks->trace, path) : NULL,
             false);
    return path ? task_opening(scene->tasks, scene->task, fd) : NULL;
}

static char *path_at(const struct scene *scene, int folder_place, int place)
{
    const char *folder = argument(scene, folder_place);
    const struct opening *opening = opening_at(scene, folder);
    if (number_of(folder) < 0 && argument_is_annotated(folder))
        task_enter(scene->task, argument_annotation(folder));
    AUTO_FREE char *name = argument_string(argument(scene, place));
    const char *from = opening                 ? opening->path
                       : number_of(folder) < 0 ? scene->task->process->folder
                                               : NULL;
    char *path = name ? path_resolve(from, name) : NULL;
    scene->tasks->trace->relative_calls += name && *name && !path;
    return path;
}

static struct seen_file *file_at(const struct scene *scene, int fd_place, int path_place)
{
    struct trace *trace = scene->tasks->trace;
    if (path_place == NONE) {
        const struct opening *opening = opening_at(scene, argument(scene, fd_place));
        return opening ? trace_file(trace, opening->file) : NULL;
    }
    AUTO_FREE char *path = path_at(scene, fd_place, path_place);
    return trace_file(trace, file_tree_find(&trace->tree, path));
}

static struct seen_file *own_file(const struct scene *scene)
{
    return file_at(scene, scene->syscall->fd, scene->syscall->path);
}

static void add_event(const struct scene *scene, const struct seen_file *file, uint64_t bytes)
{
    if (file)
        trace_add(
            scene->tasks->trace,
            (struct event){.kind = scene->syscall->kind, .file = file->number, .bytes = bytes});
}

static void set_size(struct seen_file *file, int64_t size_bytes)
{
    if (file && size_bytes >= 0) {
        file->size_bytes = (uint64_t)size_bytes;
        file->knows_size = true;
    }
}

static void on_plain(const struct scene *scene)
{
    add_event(scene, own_file(scene), 0);
}

/* `other` holds the flags. */
static void on_open(const struct scene *scene)
{
    const struct syscall *syscall = scene->syscall;
    const char *flags = syscall->other == NONE ? "O_TRUNC" : argument(scene, syscall->other);
    AUTO_FREE char *named = path_at(scene, syscall->fd, syscall->path);
    AUTO_FREE char *found = argument_annotation(scene->call.result);
    const struct open_mode mode = {.appends = strstr(flags, "O_APPEND"),
                                   .syncs = strstr(flags, "O_SYNC") || strstr(flags, "O_DSYNC"),
                                   .is_direct =
                                       strstr(flags, "O_DIRECT") && !strstr(flags, "O_DIRECTORY"),
                                   .empties = strstr(flags, "O_TRUNC") || strstr(flags, "O_EXCL") ||
                                              strstr(flags, "O_TMPFILE"),
                                   .creates = strstr(flags, "O_CREAT"),
                                   .is_folder = strstr(flags, "O_DIRECTORY")};
    const char *path = text_or(found, named);
    task_open(scene->tasks, scene->task, scene->call.value,
              path ? opening_open(scene->tasks->trace, path, named, mode) : NULL,
              strstr(flags, "O_CLOEXEC"));
}

static void transfer(const struct scene *scene, enum event_kind kind, const char *descriptor,
                     const char *offset, int64_t bytes)
{
    struct opening *opening = opening_at(scene, descriptor);
    const int64_t start_bytes = number_of(offset ? offset + (*offset == '[') : NULL);
    if (opening && bytes >= 0)
        opening_transfer(scene->tasks->trace, opening, kind,
                         start_bytes < 0 ? AT_ITS_OFFSET : (uint64_t)start_bytes, (uint64_t)bytes);
    else if (!argument_is_annotated(descriptor) && number_of(descriptor) > STDERR_FILENO)
        scene->tasks->trace->pathless_calls++;
}

/* `other` holds the offset. */
static void on_transfer(const struct scene *scene)
{
    transfer(scene, scene->syscall->kind, argument(scene, 0),
             argument(scene, scene->syscall->other), scene->call.value);
    const struct seen_file *file = strstr(argument(scene, 4), "SYNC") ? own_file(scene) : NULL;
    if (file && scene->syscall->kind == EVENT_WRITE)
        trace_add(scene->tasks->trace, (struct event){.kind = EVENT_SYNC, .file = file->number});
}

/* From `fd` to `other`. The source's offset follows it, and the target's, if there is one. */
static void on_copy(const struct scene *scene)
{
    const int from = scene->syscall->fd;
    const int to = scene->syscall->other;
    transfer(scene, EVENT_READ, argument(scene, from), argument(scene, from + 1),
             scene->call.value);
    transfer(scene, EVENT_WRITE, argument(scene, to), argument(scene, to > from ? to + 1 : NONE),
             scene->call.value);
}

/* The queue that the first argument names. One that is not known is older than the log. */
static struct aio_queue *own_queue(const struct scene *scene)
{
    const uint64_t address = strtoull(argument(scene, 0), NULL, 0);
    struct aio_queues *shared = &task_address_space(scene->tasks, scene->task)->queues;
    struct aio_queue *queue = aio_queues_find(&scene->task->process->queues, address);
    if (!queue)
        queue = aio_queues_find(shared, address);
    if (!queue)
        queue = aio_queues_add(shared, scene->tasks->trace, address, 0);
    return queue;
}

static void on_queue_setup(const struct scene *scene)
{
    const char *address = argument_member(argument(scene, 1), "[");
    const int64_t capacity = number_of(argument(scene, 0));
    if (address && capacity > 0)
        aio_queues_add(&scene->task->process->queues, scene->tasks->trace,
                       strtoull(address, NULL, 0), (uint32_t)MIN(capacity, INT32_MAX));
}

static void on_queue_destroy(const struct scene *scene)
{
    aio_queues_remove(&scene->task->process->queues, strtoull(argument(scene, 0), NULL, 0));
}

/* False if the log leaves out how much the request moves. */
static bool follow_request(const struct scene *scene, const struct aio_request *request,
                           uint32_t queue)
{
    const bool moves_data = request->kind == EVENT_READ || request->kind == EVENT_WRITE;
    if (moves_data && request->bytes == 0)
        return false;
    const struct opening *opening = opening_at(scene, request->descriptor);
    /* Without O_DIRECT, io_submit does each transfer before it goes on to the next. */
    const bool is_buffered = opening && opening->was_seen_opening && !opening->mode.is_direct;
    scene->tasks->trace->now.queue = is_buffered ? 0 : queue;
    if (moves_data)
        transfer(scene, request->kind, request->descriptor, request->offset,
                 (int64_t)MIN(request->bytes, INT64_MAX));
    if (!opening)
        return true;
    const bool syncs_write = request->kind == EVENT_WRITE && request->syncs && !opening->mode.syncs;
    if (request->kind == EVENT_SYNC || syncs_write)
        trace_add(scene->tasks->trace, (struct event){.kind = EVENT_SYNC, .file = opening->file});
    return true;
}

static void on_submit(const struct scene *scene)
{
    struct trace *trace = scene->tasks->trace;
    struct aio_queue *queue = own_queue(scene);
    const uint32_t count = (uint32_t)MIN(scene->call.value, INT32_MAX);
    trace->now.depth = aio_queue_submit(queue, count);
    trace->now.took_s += (float)queue->waited_s;
    queue->waited_s = 0;
    queue->submitter = trace->now.task;

    const char *list = argument(scene, 2);
    uint32_t followed = 0;
    for (uint32_t i = 0; i < count; i++) {
        AUTO(aio_request) request = {0};
        if (!aio_request_next(&request, &list))
            break;
        followed += follow_request(scene, &request, queue->number);
    }
    trace->hidden_submissions += count - followed;
    trace->now.queue = 0;
}

/* A thread that does nothing but collect completions waits even when the storage is idle, so only
 * the submitter's waits count as time in calls. */
static void on_completions(const struct scene *scene)
{
    const struct trace *trace = scene->tasks->trace;
    struct aio_queue *queue = own_queue(scene);
    queue->in_flight -= MIN(scene->call.value, INT32_MAX);
    if (scene->call.value > 0 && queue->submitter == trace->now.task)
        queue->waited_s += (double)trace->now.took_s;
}

/* `other` holds the new offset, in the 32-bit call that does not return it. */
static void on_seek(const struct scene *scene)
{
    const int place = scene->syscall->other;
    const char *whence = argument(scene, place == NONE ? 2 : place + 1);
    int64_t offset_bytes = scene->call.value;
    if (place != NONE)
        offset_bytes = number_of(argument_member(argument(scene, place), "["));
    struct opening *opening = opening_at(scene, argument(scene, 0));
    if (opening && offset_bytes >= 0)
        opening->offset_bytes = (uint64_t)offset_bytes;
    if (text_equal(whence, "SEEK_END") && text_equal(argument(scene, 1), "0"))
        set_size(own_file(scene), offset_bytes);
}

/* `other` holds the answer. On a descriptor, it is part of opening a file and no op of its own. */
static void on_stat(const struct scene *scene)
{
    const struct syscall *syscall = scene->syscall;
    const bool by_name = syscall->path != NONE && *argument(scene, syscall->path) == '"' &&
                         !text_equal(argument(scene, syscall->path), "\"\"");
    struct seen_file *file = file_at(scene, syscall->fd, by_name ? syscall->path : NONE);
    const char *answer = argument(scene, syscall->other);
    if (!file)
        return;
    file->exists = file->exists || scene->call.value == 0;
    file->is_folder = file->is_folder || strstr(answer, "S_IFDIR");
    if (strstr(answer, "S_IFREG"))
        set_size(file, number_of(text_or(argument_member(answer, "st_size="),
                                         argument_member(answer, "stx_size="))));
    if (by_name)
        add_event(scene, file, 0);
}

/* A listing ends with the call that finds no more. */
static void on_list(const struct scene *scene)
{
    if (scene->call.value == 0)
        on_plain(scene);
}

/* `other` holds the new name. */
static void on_rename(const struct scene *scene)
{
    const int new_place = scene->syscall->other;
    const struct seen_file *from = own_file(scene);
    struct seen_file *to =
        file_at(scene, scene->syscall->fd == NONE ? NONE : new_place - 1, new_place);
    if (from && from->knows_size)
        set_size(to, (int64_t)from->size_bytes);
    add_event(scene, from ? from : to, 0);
}

static void on_unlink(const struct scene *scene)
{
    struct seen_file *file = own_file(scene);
    if (file)
        file->is_gone = true;
    add_event(scene, file, 0);
}

static void on_truncate(const struct scene *scene)
{
    set_size(own_file(scene), number_of(argument(scene, 1)));
    on_plain(scene);
}

/* Code is left out: the dynamic loader marks each part of a library with MAP_DENYWRITE. */
static void on_map(const struct scene *scene)
{
    const char *protection = argument(scene, 2);
    const char *flags = argument(scene, 3);
    const struct seen_file *file = own_file(scene);
    if (!file || strstr(protection, "PROT_EXEC") || strstr(flags, "MAP_DENYWRITE"))
        return;
    if (strstr(protection, "PROT_WRITE") && strstr(flags, "MAP_SHARED"))
        scene->tasks->trace->maps_for_writing = true;
    add_event(scene, file, (uint64_t)MAX(number_of(argument(scene, 1)), 0));
}

/* With MS_ASYNC, Linux does nothing. */
static void on_msync(const struct scene *scene)
{
    struct trace *trace = scene->tasks->trace;
    if (trace->maps_for_writing && strstr(argument(scene, 2), "MS_SYNC"))
        trace->mapped_syncs++;
}

/* sync names no file, so it counts for the one that was written last. */
static void on_sync(const struct scene *scene)
{
    add_event(scene, scene->tasks->trace->last_written, 0);
}

static void on_close(const struct scene *scene)
{
    task_close(scene->tasks, scene->task, number_of(argument(scene, 0)));
}

static void on_close_range(const struct scene *scene)
{
    const int64_t last = number_of(argument(scene, 1));
    for (int64_t fd = MAX(number_of(argument(scene, 0)), 0);
         !strstr(argument(scene, 2), "CLOEXEC") && (last < 0 || fd <= last) &&
         (uint64_t)fd < scene->task->process->descriptors.count;
         fd++)
        task_set(scene->tasks, scene->task, fd, NULL, false);
}

static void on_dup(const struct scene *scene)
{
    struct opening *opening = opening_at(scene, argument(scene, 0));
    if (opening)
        opening->users++;
    task_set(scene->tasks, scene->task, scene->call.value, opening,
             strstr(argument(scene, scene->syscall->other), "CLOEXEC"));
}

static void on_fcntl(const struct scene *scene)
{
    struct opening *opening = opening_at(scene, argument(scene, 0));
    if (text_starts_with(argument(scene, 1), "F_DUPFD"))
        on_dup(scene);
    else if (opening && text_equal(argument(scene, 1), "F_SETFL"))
        opening->mode.is_direct = strstr(argument(scene, 2), "O_DIRECT");
}

static void on_chdir(const struct scene *scene)
{
    const struct opening *opening = opening_at(scene, argument(scene, scene->syscall->fd));
    task_enter(scene->task,
               opening ? xstrdup(opening->path) : path_at(scene, NONE, scene->syscall->path));
}

static void on_clone(const struct scene *scene)
{
    /* The flags come first on some machines, and second on others. */
    const char *flags = argument(scene, strstr(argument(scene, 0), "flags=") ? 0 : 1);
    scene->tasks->trace->starts_tasks = true;
    if (scene->call.value > 0)
        tasks_add_child(scene->tasks, scene->task, (uint32_t)scene->call.value, flags);
}

static void on_exec(const struct scene *scene)
{
    task_exec(scene->tasks, scene->task);
}

static void on_ring_setup(const struct scene *scene)
{
    struct trace *trace = scene->tasks->trace;
    trace->uses_io_uring = true;
    if (strstr(argument(scene, 1), "IORING_SETUP_SQPOLL"))
        trace->polls_ring = true;
}

static void on_ring_enter(const struct scene *scene)
{
    struct trace *trace = scene->tasks->trace;
    trace->uses_io_uring = true;
    trace->ring_submissions += (uint64_t)MIN(scene->call.value, INT32_MAX);
    if (strstr(argument(scene, 3), "IORING_ENTER_SQ_WAKEUP"))
        trace->polls_ring = true;
}

/* The most frequent come first. */
static const struct syscall syscalls[] = {
    {"read", on_transfer, EVENT_READ, 0, NONE, NONE},
    {"write", on_transfer, EVENT_WRITE, 0, NONE, NONE},
    {"pread64", on_transfer, EVENT_READ, 0, NONE, 3},
    {"pwrite64", on_transfer, EVENT_WRITE, 0, NONE, 3},
    {"openat", on_open, EVENT_OPEN, 0, 1, 2},
    {"close", on_close, EVENT_CLOSE, 0, NONE, NONE},
    {"newfstatat", on_stat, EVENT_STAT, 0, 1, 2},
    {"lseek", on_seek, EVENT_OTHER, 0, NONE, NONE},
    {"readv", on_transfer, EVENT_READ, 0, NONE, NONE},
    {"writev", on_transfer, EVENT_WRITE, 0, NONE, NONE},
    {"preadv", on_transfer, EVENT_READ, 0, NONE, 3},
    {"pwritev", on_transfer, EVENT_WRITE, 0, NONE, 3},
    {"preadv2", on_transfer, EVENT_READ, 0, NONE, 3},
    {"pwritev2", on_transfer, EVENT_WRITE, 0, NONE, 3},
    {"copy_file_range", on_copy, EVENT_OTHER, 0, NONE, 2},
    {"splice", on_copy, EVENT_OTHER, 0, NONE, 2},
    {"sendfile", on_copy, EVENT_OTHER, 1, NONE, 0},
    {"io_submit", on_submit, EVENT_OTHER, NONE, NONE, NONE},
    {"io_getevents", on_completions, EVENT_OTHER, NONE, NONE, NONE},
    {"io_pgetevents", on_completions, EVENT_OTHER, NONE, NONE, NONE},
    {"io_setup", on_queue_setup, EVENT_OTHER, NONE, NONE, NONE},
    {"io_destroy", on_queue_destroy, EVENT_OTHER, NONE, NONE, NONE},
    {"open", on_open, EVENT_OPEN, NONE, 0, 1},
    {"openat2", on_open, EVENT_OPEN, 0, 1, 2},
    {"creat", on_open, EVENT_OPEN, NONE, 0, NONE},
    {"fsync", on_plain, EVENT_SYNC, 0, NONE, NONE},
    {"fdatasync", on_plain, EVENT_SYNC, 0, NONE, NONE},
    {"syncfs", on_plain, EVENT_SYNC, 0, NONE, NONE},
    {"sync", on_sync, EVENT_SYNC, NONE, NONE, NONE},
    {"msync", on_msync, EVENT_OTHER, NONE, NONE, NONE},
    {"stat", on_stat, EVENT_STAT, NONE, 0, 1},
    {"lstat", on_stat, EVENT_STAT, NONE, 0, 1},
    {"fstat", on_stat, EVENT_STAT, 0, NONE, 1},
    {"statx", on_stat, EVENT_STAT, 0, 1, 4},
    {"access", on_stat, EVENT_ACCESS, NONE, 0, NONE},
    {"faccessat", on_stat, EVENT_ACCESS, 0, 1, NONE},
    {"faccessat2", on_stat, EVENT_ACCESS, 0, 1, NONE},
    {"getdents", on_list, EVENT_LIST, 0, NONE, NONE},
    {"getdents64", on_list, EVENT_LIST, 0, NONE, NONE},
    {"rename", on_rename, EVENT_RENAME, NONE, 0, 1},
    {"renameat", on_rename, EVENT_RENAME, 0, 1, 3},
    {"renameat2", on_rename, EVENT_RENAME, 0, 1, 3},
    {"unlink", on_unlink, EVENT_UNLINK, NONE, 0, NONE},
    {"unlinkat", on_unlink, EVENT_UNLINK, 0, 1, NONE},
    {"mkdir", on_plain, EVENT_OTHER, NONE, 0, NONE},
    {"mkdirat", on_plain, EVENT_OTHER, 0, 1, NONE},
    {"rmdir", on_plain, EVENT_OTHER, NONE, 0, NONE},
    {"sync_file_range", on_plain, EVENT_OTHER, 0, NONE, NONE},
    {"fallocate", on_plain, EVENT_OTHER, 0, NONE, NONE},
    {"ftruncate", on_truncate, EVENT_OTHER, 0, NONE, NONE},
    {"truncate", on_truncate, EVENT_OTHER, NONE, 0, NONE},
    {"mmap", on_map, EVENT_MAP, 4, NONE, NONE},
    {"close_range", on_close_range, EVENT_OTHER, NONE, NONE, NONE},
    {"dup", on_dup, EVENT_OTHER, 0, NONE, NONE},
    {"dup2", on_dup, EVENT_OTHER, 0, NONE, NONE},
    {"dup3", on_dup, EVENT_OTHER, 0, NONE, 2},
    {"fcntl", on_fcntl, EVENT_OTHER, 0, NONE, 1},
    {"chdir", on_chdir, EVENT_OTHER, NONE, 0, NONE},
    {"getcwd", on_chdir, EVENT_OTHER, NONE, 0, NONE},
    {"fchdir", on_chdir, EVENT_OTHER, 0, NONE, NONE},
    {"clone", on_clone, EVENT_OTHER, NONE, NONE, NONE},
    {"clone3", on_clone, EVENT_OTHER, NONE, NONE, NONE},
    {"fork", on_clone, EVENT_OTHER, NONE, NONE, NONE},
    {"vfork", on_clone, EVENT_OTHER, NONE, NONE, NONE},
    {"execve", on_exec, EVENT_OTHER, NONE, NONE, NONE},
    {"execveat", on_exec, EVENT_OTHER, NONE, NONE, NONE},
    {"io_uring_setup", on_ring_setup, EVENT_OTHER, NONE, NONE, NONE},
    {"io_uring_enter", on_ring_enter, EVENT_OTHER, NONE, NONE, NONE},
    {"_llseek", on_seek, EVENT_OTHER, 0, NONE, 2},
};

/* Other names for calls of the same form, in 32-bit programs and in older versions of strace. */
static const struct {
    const char *name, *same_as;
} aliases[] = {
    {.name = "pread", .same_as = "pread64"},
    {.name = "pwrite", .same_as = "pwrite64"},
    {.name = "stat64", .same_as = "stat"},
    {.name = "lstat64", .same_as = "lstat"},
    {.name = "fstat64", .same_as = "fstat"},
    {.name = "fstatat64", .same_as = "newfstatat"},
    {.name = "fstatat", .same_as = "newfstatat"},
    {.name = "llseek", .same_as = "_llseek"},
    {.name = "fcntl64", .same_as = "fcntl"},
    {.name = "mmap2", .same_as = "mmap"},
    {.name = "old_mmap", .same_as = "mmap"},
    {.name = "sendfile64", .same_as = "sendfile"},
    {.name = "ftruncate64", .same_as = "ftruncate"},
    {.name = "truncate64", .same_as = "truncate"},
    {.name = "sync_file_range2", .same_as = "sync_file_range"},
    {.name = "arm_sync_file_range", .same_as = "sync_file_range"},
    {.name = "io_pgetevents_time64", .same_as = "io_pgetevents"},
};

/* NULL for a call that does not matter. */
static const struct syscall *syscall_named(const char *name)
{
    EACH_IN_ARRAY(syscall, syscalls)
        if (strcmp(syscall->name, name) == 0)
            return syscall;
    EACH_IN_ARRAY(alias, aliases)
        if (strcmp(alias->name, name) == 0)
            return syscall_named(alias->same_as);
    return NULL;
}

bool syscalls_follow(struct tasks *tasks, struct task *task, char *text)
{
    const size_t length = call_name_length(text);
    if (!length)
        return false;
    text[length] = 0;
    struct scene scene = {.tasks = tasks, .task = task, .syscall = syscall_named(text)};
    const bool matters = scene.syscall != NULL;
    if (matters ? !call_parse(text + length + 1, &scene.call) : !strchr(text + length + 1, '='))
        return false;
    struct trace *trace = tasks->trace;
    trace->calls++;
    trace->now.calls++;
    if (!matters)
        return true;
    trace->has_durations = trace->has_durations || !isnan(scene.call.took_s);
    trace->now.took_s = (float)fmax(scene.call.took_s, 0);
    /* Looking for a file that is not there is work for the storage too. */
    if (scene.call.value >= 0 || scene.syscall->follow == on_stat)
        scene.syscall->follow(&scene);
    return true;
}

char *syscalls_for_strace(void)
{
    AUTO(strings) names = {0};
    EACH_IN_ARRAY(syscall, syscalls) /* "?" excuses one that this kind of machine lacks */
        strings_addf(&names, "?%s", syscall->name);
    EACH_IN_ARRAY(alias, aliases)
        strings_addf(&names, "?%s", alias->name);
    return strings_join(&names, ",");
}
