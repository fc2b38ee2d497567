#include "workloads/trace/tasks.h"

#include <search.h>

/* The kernel's usual ceiling. */
#define MAX_DESCRIPTORS (1 << 20)

static int compare_ids(const void *a, const void *b)
{
    const struct task *one = a;
    const struct task *other = b;
    return (one->id > other->id) - (one->id < other->id);
}

static struct task *look_up(const struct tasks *tasks, uint32_t id)
{
    struct task *const *found = tfind(&(struct task){.id = id}, &tasks->index, compare_ids);
    return found ? *found : NULL;
}

static struct task *add(struct tasks *tasks, uint32_t id, struct process *process)
{
    struct task *task = xcalloc(1, sizeof *task);
    *task = (struct task){.id = id, .process = process};
    process->users++;
    tasks->trace->live_tasks++;
    must_have(tsearch(task, &tasks->index, compare_ids));
    return task;
}

static struct process *process_for(struct process *parent, const char *call)
{
    if (strstr(call, "CLONE_FILES"))
        return parent;
    struct process *process = xcalloc(1, sizeof *process);
    process->folder = text_clone(parent->folder);
    process->is_orphan = parent->is_orphan;
    process->descriptors.items =
        xcalloc(parent->descriptors.count + 1, sizeof *process->descriptors.items);
    EACH(descriptor, parent->descriptors) {
        process->descriptors.items[process->descriptors.count++] = *descriptor;
        if (descriptor->opening)
            descriptor->opening->users++;
    }
    return process;
}

static struct task *add_unannounced(struct tasks *tasks, uint32_t id, bool resumes)
{
    const struct task *parent = tasks->cloning;
    if (parent && parent->unfinished && !resumes) {
        struct task *child = add(tasks, id, process_for(parent->process, parent->unfinished));
        child->came_early = true;
        return child;
    }
    /* On a terminal, strace names the first task only while there are others. */
    if (tasks->first && !tasks->first_is_named) {
        tdelete(tasks->first, &tasks->index, compare_ids);
        tasks->first->id = id;
        tasks->first_is_named = true;
        must_have(tsearch(tasks->first, &tasks->index, compare_ids));
        return tasks->first;
    }
    struct process *process = xcalloc(1, sizeof *process);
    process->folder =
        text_clone(tasks->first ? tasks->first->process->folder : tasks->first_folder);
    process->is_orphan = tasks->first != NULL;
    struct task *task = add(tasks, id, process);
    if (!tasks->first) {
        tasks->first = task;
        tasks->first_is_named = id != 0;
    }
    return task;
}

struct task *tasks_find(struct tasks *tasks, uint32_t id, bool resumes)
{
    struct task *task = id == 0 && tasks->first ? tasks->first : look_up(tasks, id);
    return task ? task : add_unannounced(tasks, id, resumes);
}

void tasks_add_child(struct tasks *tasks, const struct task *parent, uint32_t id, const char *call)
{
    struct task *child = look_up(tasks, id);
    if (child && (child->came_early || child == parent)) {
        child->came_early = false;
        return;
    }
    if (child)
        tasks_end(tasks, child);
    add(tasks, id, process_for(parent->process, call));
}

void tasks_end(struct tasks *tasks, struct task *task)
{
    struct process *process = task->process;
    if (--process->users == 0) {
        EACH(descriptor, process->descriptors)
            opening_release(descriptor->opening);
        free(process->descriptors.items);
        free(process->queues.items);
        free(process->folder);
        free(process);
    }
    tasks->trace->live_tasks--;
    tdelete(task, &tasks->index, compare_ids);
    if (tasks->first == task)
        tasks->first = NULL;
    if (tasks->cloning == task)
        tasks->cloning = NULL;
    free(task->unfinished);
    free(task);
}

void tasks_free(struct tasks *tasks)
{
    while (tasks->index)
        tasks_end(tasks, *(struct task **)tasks->index);
}

static struct opening *opening_of(const struct process *process, int64_t fd)
{
    if (fd < 0 || (uint64_t)fd >= process->descriptors.count)
        return NULL;
    return process->descriptors.items[fd].opening;
}

/* An orphan is most often a thread of the first process, which strace attached to. */
struct opening *task_opening(const struct tasks *tasks, const struct task *task, int64_t fd)
{
    struct opening *own = opening_of(task->process, fd);
    return own ? own : opening_of(task_address_space(tasks, task), fd);
}

struct process *task_address_space(const struct tasks *tasks, const struct task *task)
{
    if (task->process->is_orphan && tasks->first)
        return tasks->first->process;
    return task->process;
}

void task_set(const struct task *task, int64_t fd, struct opening *opening, bool ends_at_exec)
{
    struct descriptors *descriptors = &task->process->descriptors;
    if (fd < 0 || fd >= MAX_DESCRIPTORS || (!opening && (uint64_t)fd >= descriptors->count)) {
        opening_release(opening);
        return;
    }
    if (descriptors->count <= (uint64_t)fd)
        descriptors->items =
            xreallocarray(descriptors->items, (size_t)fd + 1, sizeof *descriptors->items);
    while (descriptors->count <= (uint64_t)fd)
        descriptors->items[descriptors->count++] = (struct descriptor){0};
    opening_release(descriptors->items[fd].opening);
    descriptors->items[fd] =
        (struct descriptor){opening, ends_at_exec, task, descriptors->items[fd].closes_due};
}

void task_open(const struct task *task, int64_t fd, struct opening *opening, bool ends_at_exec)
{
    if (opening_of(task->process, fd))
        task->process->descriptors.items[fd].closes_due++;
    task_set(task, fd, opening, ends_at_exec);
}

void task_close(const struct task *task, int64_t fd)
{
    if ((uint64_t)fd >= task->process->descriptors.count)
        return;
    struct descriptor *descriptor = &task->process->descriptors.items[fd];
    if (descriptor->closes_due && descriptor->opener != task)
        descriptor->closes_due--;
    else
        task_set(task, fd, NULL, false);
}

void task_enter(struct task *task, char *folder)
{
    free(task->process->folder);
    task->process->folder = folder;
}
