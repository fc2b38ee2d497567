#include "workloads/trace/syscalls.h"

#include <math.h>
#include <search.h>

#include "workloads/trace/syntax.h"

/* One call that is being followed. */
struct context {
    struct trace *trace;
    struct tasks *tasks;
    struct task *task;
    const struct syscall *syscall;
    struct call call;
    const char *fd, *path, *other; /* the arguments at the places that the syscall gives */
};

/* Calls of one form. Places among the arguments count from 1, and 0 stands for none. */
struct syscall {
    const char *names; /* separated by spaces */
    void (*follow)(const struct context *context);
    enum event_kind kind;
    int fd; /* the place of the descriptor, or of the folder that `path` starts from */
    int path;
    int other; /* what this is depends on `follow` */
};

static const char *argument(const struct context *context, int place)
{
    return place ? text_or(context->call.arguments[place - 1], "") : "";
}

static int64_t number_of(const char *text)
{
    return text && isdigit((unsigned char)*text) ? strtoll(text, NULL, 0) : -1;
}

/* An annotation is the kernel's word, and overrules what was worked out from earlier lines. */
static struct opening *opening_at(const struct context *context, const char *descriptor)
{
    const int64_t fd = number_of(descriptor);
    struct opening *known = task_opening(context->tasks, context->task, fd);
    if (fd < 0 || !argument_is_annotated(descriptor))
        return known;
    AUTO_FREE char *path = argument_annotation(descriptor);
    if (known && text_equal(known->path, path))
        return known;
    task_set(context->task, fd, path ? opening_assume(context->trace, path) : NULL, false);
    return path ? task_opening(context->tasks, context->task, fd) : NULL;
}

/* Where a relative path starts: at a descriptor, or else in the working folder. NULL if unknown. */
static const char *folder_at(const struct context *context, const char *descriptor)
{
    if (number_of(descriptor) >= 0) {
        const struct opening *opening = opening_at(context, descriptor);
        return opening ? opening->path : NULL;
    }
    if (argument_is_annotated(descriptor))
        task_enter(context->task, argument_annotation(descriptor));
    return context->task->process->folder;
}

static char *path_at(const struct context *context, const char *descriptor, const char *quoted)
{
    const char *folder = folder_at(context, descriptor);
    AUTO_FREE char *name = argument_string(quoted);
    char *path = name ? path_resolve(folder, name) : NULL;
    context->trace->relative_calls += name && *name && !path;
    return path;
}

static struct seen_file *file_at(const struct context *context, const char *descriptor,
                                 const char *quoted)
{
    AUTO_FREE char *path = path_at(context, descriptor, quoted);
    return file_tree_find(&context->trace->tree, path);
}

static struct seen_file *file_of_descriptor(const struct context *context)
{
    const struct opening *opening = opening_at(context, context->fd);
    return opening ? opening->file : NULL;
}

static struct seen_file *own_file(const struct context *context)
{
    if (context->syscall->path)
        return file_at(context, context->fd, context->path);
    return file_of_descriptor(context);
}

static void add_event(const struct context *context, const struct seen_file *file)
{
    trace_add(context->trace, file, (struct event){.kind = context->syscall->kind});
}

static void set_size(struct seen_file *file, int64_t size_bytes)
{
    if (file && size_bytes >= 0) {
        file->size_bytes = (uint64_t)size_bytes;
        file->knows_size = true;
    }
}

static void on_plain(const struct context *context)
{
    add_event(context, own_file(context));
}

/* `other` holds the flags. */
static void on_open(const struct context *context)
{
    const char *flags = context->syscall->other ? context->other : "O_TRUNC";
    AUTO_FREE char *named = path_at(context, context->fd, context->path);
    AUTO_FREE char *found = argument_annotation(context->call.result);
    const struct open_mode mode = {.appends = strstr(flags, "O_APPEND"),
                                   .syncs = strstr(flags, "O_SYNC") || strstr(flags, "O_DSYNC"),
                                   .is_direct =
                                       strstr(flags, "O_DIRECT") && !strstr(flags, "O_DIRECTORY"),
                                   .empties = strstr(flags, "O_TRUNC") || strstr(flags, "O_EXCL") ||
                                              strstr(flags, "O_TMPFILE"),
                                   .creates = strstr(flags, "O_CREAT"),
                                   .is_folder = strstr(flags, "O_DIRECTORY")};
    const char *path = text_or(found, named);
    task_open(context->task, context->call.value,
              path ? opening_open(context->trace, path, named, mode) : NULL,
              strstr(flags, "O_CLOEXEC"));
}

static void transfer(const struct context *context, enum event_kind kind, const char *descriptor,
                     const char *offset, int64_t bytes)
{
    struct opening *opening = opening_at(context, descriptor);
    const int64_t start_bytes = number_of(offset ? offset + (*offset == '[') : NULL);
    if (opening && bytes >= 0)
        opening_transfer(opening, kind, start_bytes < 0 ? AT_ITS_OFFSET : (uint64_t)start_bytes,
                         (uint64_t)bytes);
    else if (!argument_is_annotated(descriptor) && number_of(descriptor) > STDERR_FILENO)
        context->trace->pathless_calls++;
}

/* `other` holds the offset. */
static void on_transfer(const struct context *context)
{
    const enum event_kind kind = context->syscall->kind;
    transfer(context, kind, context->fd, context->other, context->call.value);
    if (kind == EVENT_WRITE && strstr(argument(context, 5), "SYNC"))
        trace_add(context->trace, own_file(context), (struct event){.kind = EVENT_SYNC});
}

/* From `fd` to `other`. The source's offset follows it, and the target's, if there is one. */
static void on_copy(const struct context *context)
{
    const int from = context->syscall->fd;
    const int to = context->syscall->other;
    transfer(context, EVENT_READ, context->fd, argument(context, from + 1), context->call.value);
    transfer(context, EVENT_WRITE, context->other, to > from ? argument(context, to + 1) : NULL,
             context->call.value);
}

/* The queue that the first argument names. One that is not known is older than the log. */
static struct aio_queue *own_queue(const struct context *context)
{
    const uint64_t address = strtoull(argument(context, 1), NULL, 0);
    struct aio_queues *shared = &task_address_space(context->tasks, context->task)->queues;
    struct aio_queue *queue = aio_queues_find(&context->task->process->queues, address);
    if (!queue)
        queue = aio_queues_find(shared, address);
    if (!queue)
        queue = aio_queues_add(shared, context->trace, address, 0);
    return queue;
}

static void on_queue_setup(const struct context *context)
{
    const char *address = argument_member(argument(context, 2), "[");
    const int64_t capacity = number_of(argument(context, 1));
    if (address && capacity > 0)
        aio_queues_add(&context->task->process->queues, context->trace, strtoull(address, NULL, 0),
                       (uint32_t)MIN(capacity, INT32_MAX));
}

static void on_queue_destroy(const struct context *context)
{
    aio_queues_remove(&context->task->process->queues, strtoull(argument(context, 1), NULL, 0));
}

/* False if the log leaves out how much the request moves. */
static bool follow_request(const struct context *context, const struct aio_request *request,
                           uint32_t queue)
{
    const bool moves_data = request->kind == EVENT_READ || request->kind == EVENT_WRITE;
    if (moves_data && request->bytes == 0)
        return false;
    const struct opening *opening = opening_at(context, request->descriptor);
    /* Without O_DIRECT, io_submit does each transfer before it goes on to the next. */
    const bool is_buffered = opening && opening->was_seen_opening && !opening->mode.is_direct;
    context->trace->now.queue = is_buffered ? 0 : queue;
    if (moves_data)
        transfer(context, request->kind, request->descriptor, request->offset,
                 (int64_t)MIN(request->bytes, INT64_MAX));
    if (!opening)
        return true;
    const bool syncs_write = request->kind == EVENT_WRITE && request->syncs && !opening->mode.syncs;
    if (request->kind == EVENT_SYNC || syncs_write)
        trace_add(context->trace, opening->file, (struct event){.kind = EVENT_SYNC});
    return true;
}

static void on_submit(const struct context *context)
{
    struct trace *trace = context->trace;
    struct aio_queue *queue = own_queue(context);
    const uint32_t count = (uint32_t)MIN(context->call.value, INT32_MAX);
    trace->now.depth = aio_queue_submit(queue, count);
    trace->now.took_s += (float)queue->waited_s;
    queue->waited_s = 0;
    queue->submitter = trace->now.task;

    char *list = context->call.arguments[2];
    struct aio_request request;
    uint32_t followed = 0;
    for (uint32_t i = 0; i < count && aio_request_next(&request, &list); i++)
        followed += follow_request(context, &request, queue->number);
    trace->hidden_submissions += count - followed;
    trace->now.queue = 0;
}

/* A thread that does nothing but collect completions waits even when the storage is idle, so only
 * the submitter's waits count as time in calls. */
static void on_completions(const struct context *context)
{
    const struct trace *trace = context->trace;
    struct aio_queue *queue = own_queue(context);
    queue->in_flight -= MIN(context->call.value, INT32_MAX);
    if (context->call.value > 0 && queue->submitter == trace->now.task)
        queue->waited_s += (double)trace->now.took_s;
}

/* `other` holds the new offset, in the 32-bit call that does not return it. */
static void on_seek(const struct context *context)
{
    const int place = context->syscall->other;
    const char *whence = argument(context, place ? place + 1 : 3);
    const int64_t offset_bytes =
        place ? number_of(argument_member(context->other, "[")) : context->call.value;
    struct opening *opening = opening_at(context, context->fd);
    if (opening && offset_bytes >= 0)
        opening->offset_bytes = (uint64_t)offset_bytes;
    if (text_equal(whence, "SEEK_END") && text_equal(argument(context, 2), "0"))
        set_size(own_file(context), offset_bytes);
}

/* `other` holds the answer. On a descriptor, it is part of opening a file and no op of its own. */
static void on_stat(const struct context *context)
{
    const char *answer = context->other;
    const bool by_name = *context->path == '"' && !text_equal(context->path, "\"\"");
    struct seen_file *file = by_name ? own_file(context) : file_of_descriptor(context);
    if (!file)
        return;
    if (context->call.value == 0)
        file->exists = true;
    if (strstr(answer, "S_IFDIR"))
        file->is_folder = true;
    if (strstr(answer, "S_IFREG"))
        set_size(file, number_of(text_or(argument_member(answer, "st_size="),
                                         argument_member(answer, "stx_size="))));
    if (by_name)
        add_event(context, file);
}

/* A listing ends with the call that finds no more. */
static void on_list(const struct context *context)
{
    if (context->call.value == 0)
        on_plain(context);
}

/* `other` holds the new name. If the old name has a folder before it, so has the new one. */
static void on_rename(const struct context *context)
{
    const char *new_folder = context->syscall->fd ? argument(context, 3) : "";
    const struct seen_file *from = own_file(context);
    struct seen_file *to = file_at(context, new_folder, context->other);
    if (from && from->knows_size)
        set_size(to, (int64_t)from->size_bytes);
    add_event(context, from ? from : to);
}

static void on_unlink(const struct context *context)
{
    struct seen_file *file = own_file(context);
    if (file)
        file->is_gone = true;
    add_event(context, file);
}

static void on_truncate(const struct context *context)
{
    set_size(own_file(context), number_of(argument(context, 2)));
    on_plain(context);
}

/* Code is left out: the dynamic loader marks each part of a library with MAP_DENYWRITE. */
static void on_map(const struct context *context)
{
    const char *protection = argument(context, 3);
    const char *flags = argument(context, 4);
    const struct seen_file *file = own_file(context);
    if (!file || strstr(protection, "PROT_EXEC") || strstr(flags, "MAP_DENYWRITE"))
        return;
    if (strstr(protection, "PROT_WRITE") && strstr(flags, "MAP_SHARED"))
        context->trace->maps_for_writing = true;
    const int64_t bytes = MAX(number_of(argument(context, 2)), 0);
    trace_add(context->trace, file, (struct event){.kind = EVENT_MAP, .bytes = (uint64_t)bytes});
}

/* With MS_ASYNC, Linux does nothing. */
static void on_msync(const struct context *context)
{
    struct trace *trace = context->trace;
    if (trace->maps_for_writing && strstr(argument(context, 3), "MS_SYNC"))
        trace->mapped_syncs++;
}

/* sync names no file, so it counts for the one that was written last. */
static void on_sync(const struct context *context)
{
    add_event(context, context->trace->last_written);
}

static void on_close(const struct context *context)
{
    task_close(context->task, number_of(context->fd));
}

static void on_close_range(const struct context *context)
{
    if (strstr(argument(context, 3), "CLOEXEC"))
        return;
    /* A last descriptor that is no number, such as ~0, counts as the largest. */
    const uint64_t last = (uint64_t)number_of(argument(context, 2));
    const size_t count = context->task->process->descriptors.count;
    for (int64_t fd = MAX(number_of(context->fd), 0); (uint64_t)fd <= MIN(last, count); fd++)
        task_set(context->task, fd, NULL, false);
}

/* `other` holds the flags. */
static void on_dup(const struct context *context)
{
    struct opening *opening = opening_at(context, context->fd);
    if (opening)
        opening->users++;
    task_set(context->task, context->call.value, opening, strstr(context->other, "CLOEXEC"));
}

/* `other` holds the command. */
static void on_fcntl(const struct context *context)
{
    struct opening *opening = opening_at(context, context->fd);
    if (text_starts_with(context->other, "F_DUPFD"))
        on_dup(context);
    else if (opening && text_equal(context->other, "F_SETFL"))
        opening->mode.is_direct = strstr(argument(context, 3), "O_DIRECT");
}

static void on_chdir(const struct context *context)
{
    const struct opening *opening = opening_at(context, context->fd);
    task_enter(context->task,
               opening ? xstrdup(opening->path) : path_at(context, "", context->path));
}

static void on_clone(const struct context *context)
{
    /* The flags come first on some machines, and second on others. */
    const char *flags = argument(context, strstr(argument(context, 1), "flags=") ? 1 : 2);
    context->trace->starts_tasks = true;
    if (context->call.value > 0)
        tasks_add_child(context->tasks, context->task, (uint32_t)context->call.value, flags);
}

static void on_exec(const struct context *context)
{
    const struct descriptors descriptors = context->task->process->descriptors;
    EACH(descriptor, descriptors)
        if (descriptor->ends_at_exec)
            task_set(context->task, descriptor - descriptors.items, NULL, false);
}

static void on_ring_setup(const struct context *context)
{
    struct trace *trace = context->trace;
    trace->uses_io_uring = true;
    if (strstr(argument(context, 2), "IORING_SETUP_SQPOLL"))
        trace->polls_ring = true;
}

static void on_ring_enter(const struct context *context)
{
    struct trace *trace = context->trace;
    trace->uses_io_uring = true;
    trace->ring_submissions += (uint64_t)MIN(context->call.value, INT32_MAX);
    if (strstr(argument(context, 4), "IORING_ENTER_SQ_WAKEUP"))
        trace->polls_ring = true;
}

/* Some names are those of 32-bit programs or of older straces. */
static const struct syscall syscalls[] = {
    {"read readv", .follow = on_transfer, .kind = EVENT_READ, .fd = 1},
    {"write writev", .follow = on_transfer, .kind = EVENT_WRITE, .fd = 1},
    {"pread64 pread preadv preadv2", .follow = on_transfer, .kind = EVENT_READ, .fd = 1,
     .other = 4},
    {"pwrite64 pwrite pwritev pwritev2", .follow = on_transfer, .kind = EVENT_WRITE, .fd = 1,
     .other = 4},
    {"openat openat2", .follow = on_open, .fd = 1, .path = 2, .other = 3},
    {"close", .follow = on_close, .fd = 1},
    {"newfstatat fstatat fstatat64", .follow = on_stat, .kind = EVENT_STAT, .fd = 1, .path = 2,
     .other = 3},
    {"lseek", .follow = on_seek, .fd = 1},
    {"_llseek llseek", .follow = on_seek, .fd = 1, .other = 3},
    {"copy_file_range splice", .follow = on_copy, .fd = 1, .other = 3},
    {"sendfile sendfile64", .follow = on_copy, .fd = 2, .other = 1},
    {"io_submit", .follow = on_submit},
    {"io_getevents io_pgetevents io_pgetevents_time64", .follow = on_completions},
    {"io_setup", .follow = on_queue_setup},
    {"io_destroy", .follow = on_queue_destroy},
    {"open", .follow = on_open, .path = 1, .other = 2},
    {"creat", .follow = on_open, .path = 1},
    {"fsync fdatasync syncfs", .follow = on_plain, .kind = EVENT_SYNC, .fd = 1},
    {"sync", .follow = on_sync, .kind = EVENT_SYNC},
    {"msync", .follow = on_msync},
    {"stat stat64 lstat lstat64", .follow = on_stat, .kind = EVENT_STAT, .path = 1, .other = 2},
    {"fstat fstat64", .follow = on_stat, .fd = 1, .other = 2},
    {"statx", .follow = on_stat, .kind = EVENT_STAT, .fd = 1, .path = 2, .other = 5},
    {"access", .follow = on_stat, .kind = EVENT_ACCESS, .path = 1},
    {"faccessat faccessat2", .follow = on_stat, .kind = EVENT_ACCESS, .fd = 1, .path = 2},
    {"getdents getdents64", .follow = on_list, .kind = EVENT_LIST, .fd = 1},
    {"rename", .follow = on_rename, .kind = EVENT_RENAME, .path = 1, .other = 2},
    {"renameat renameat2", .follow = on_rename, .kind = EVENT_RENAME, .fd = 1, .path = 2,
     .other = 4},
    {"unlink", .follow = on_unlink, .kind = EVENT_UNLINK, .path = 1},
    {"unlinkat", .follow = on_unlink, .kind = EVENT_UNLINK, .fd = 1, .path = 2},
    {"mkdir rmdir", .follow = on_plain, .kind = EVENT_OTHER, .path = 1},
    {"mkdirat", .follow = on_plain, .kind = EVENT_OTHER, .fd = 1, .path = 2},
    {"fallocate sync_file_range sync_file_range2 arm_sync_file_range", .follow = on_plain,
     .kind = EVENT_OTHER, .fd = 1},
    {"ftruncate ftruncate64", .follow = on_truncate, .kind = EVENT_OTHER, .fd = 1},
    {"truncate truncate64", .follow = on_truncate, .kind = EVENT_OTHER, .path = 1},
    {"mmap mmap2 old_mmap", .follow = on_map, .fd = 5},
    {"close_range", .follow = on_close_range, .fd = 1},
    {"dup dup2 dup3", .follow = on_dup, .fd = 1, .other = 3},
    {"fcntl fcntl64", .follow = on_fcntl, .fd = 1, .other = 2},
    {"chdir getcwd", .follow = on_chdir, .path = 1},
    {"fchdir", .follow = on_chdir, .fd = 1},
    {"clone clone3 fork vfork", .follow = on_clone},
    {"execve execveat", .follow = on_exec},
    {"io_uring_setup", .follow = on_ring_setup},
    {"io_uring_enter", .follow = on_ring_enter},
};

/* Every name in the table. The first call also enters them in hsearch's one index. */
static const struct strings *index_names(void)
{
    static struct strings names;
    if (names.count)
        return &names;
    hcreate(8 * COUNT_OF(syscalls));
    EACH_IN_ARRAY(syscall, syscalls) {
        size_t next = names.count;
        strings_split(&names, syscall->names, " ");
        for (; next < names.count; next++)
            must_have(hsearch((ENTRY){names.items[next], (void *)syscall}, ENTER));
    }
    return &names;
}

/* NULL for a call that does not matter. */
static const struct syscall *syscall_named(const char *name)
{
    index_names();
    const ENTRY *found = hsearch((ENTRY){.key = (char *)name}, FIND);
    return found ? found->data : NULL;
}

bool syscalls_follow(struct tasks *tasks, struct task *task, char *text)
{
    const size_t length = call_name_length(text);
    if (!length)
        return false;
    text[length] = 0;
    char *arguments = text + length + 1;
    struct trace *trace = tasks->trace;
    const struct syscall *syscall = syscall_named(text);
    struct context context = {.trace = trace, .tasks = tasks, .task = task, .syscall = syscall};
    if (syscall ? !call_parse(arguments, &context.call) : !strchr(arguments, '='))
        return false;
    trace->calls++;
    trace->now.calls++;
    if (!syscall)
        return true;
    trace->has_durations |= !isnan(context.call.took_s);
    trace->now.took_s = (float)fmax(context.call.took_s, 0);
    context.fd = argument(&context, syscall->fd);
    context.path = argument(&context, syscall->path);
    context.other = argument(&context, syscall->other);
    /* Looking for a file that is not there is work for the storage too. */
    if (context.call.value >= 0 || syscall->follow == on_stat)
        syscall->follow(&context);
    return true;
}

char *syscalls_for_strace(void)
{
    /* A "?" excuses a call that this kind of machine lacks. */
    AUTO_FREE char *list = strings_join(index_names(), ",?");
    return xasprintf("?%s", list);
}
