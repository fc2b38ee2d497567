/* What each system call means for files, descriptors and tasks. */
#pragma once

#include "workloads/trace/tasks.h"

/* Follows a whole call, from its name to its result, and cuts the text up. False if that is no
 * call. */
bool syscalls_follow(struct tasks *tasks, struct task *task, char *text);
/* Those that matter, for strace's -e trace=. The caller frees it. */
char *syscalls_for_strace(void);
