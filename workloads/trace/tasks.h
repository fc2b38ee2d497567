/* The threads and processes of a trace, with their descriptors and working folders. */
#pragma once

#include "workloads/trace/aio.h"
#include "workloads/trace/opening.h"

struct descriptor {
    struct opening *opening;
    bool ends_at_exec;
    const struct task *opener; /* only ever compared */
    uint32_t closes_due;       /* of earlier openings under this number */
};

/* What threads share and fork copies. */
struct process {
    DECLARE_LIST(descriptors, struct descriptor) descriptors;
    struct aio_queues queues; /* which fork does not copy */
    char *folder;             /* NULL while it is not known */
    uint32_t users;
    bool is_orphan; /* the log does not tell who started it */
};

struct task {
    uint32_t id; /* 0 in lines that name none */
    struct process *process;
    char *unfinished; /* the first half of a call that strace has split */
    double unfinished_s;
    bool came_early; /* before the call that made it had returned */
};

struct tasks {
    struct trace *trace;
    const char *first_folder; /* may be NULL */
    uint32_t number;          /* logs from separate tracers may use the same ids for other tasks */
    void *index;
    struct task *first, *cloning;
    bool first_is_named;
};

/* Finds or adds it. `resumes` says that its line is the second half of a call. */
struct task *tasks_find(struct tasks *tasks, uint32_t id, bool resumes);
/* `call` is the text of the clone, or any part that has its flags. */
void tasks_add_child(struct tasks *tasks, const struct task *parent, uint32_t id, const char *call);
void tasks_end(struct tasks *tasks, struct task *task);
void tasks_free(struct tasks *tasks);

/* NULL if the descriptor is not known. */
struct opening *task_opening(const struct tasks *tasks, const struct task *task, int64_t fd);
/* Takes over one use of `opening`, which is NULL to close the descriptor. */
void task_set(const struct task *task, int64_t fd, struct opening *opening, bool ends_at_exec);
/* These allow for a log that shows an open before the close, by another thread, that freed its
 * number. */
void task_open(const struct task *task, int64_t fd, struct opening *opening, bool ends_at_exec);
void task_close(const struct task *task, int64_t fd);
/* The process that has the task's queues. A task whose start is not in the log may be a thread. */
struct process *task_address_space(const struct tasks *tasks, const struct task *task);
/* Takes over `folder`. */
void task_enter(struct task *task, char *folder);
