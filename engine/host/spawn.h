/* Starting other programs. No shell is ever involved. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "config/base/error.h"

/* The program's path, from PATH or the sbin folders; NULL if it cannot be run. */
char *spawn_find(const char *program);

/* Starts it in a process group of its own, out of reach of Ctrl-C, with no input, and with both
 * its outputs on `output_fd`. `variables` holds NAME=value additions to the environment. */
bool spawn_start(const struct strings *words, const struct strings *variables, int output_fd,
                 pid_t *pid, struct error *error);

/* Keeps a variable out of the environment that spawn_start gives from now on. */
void spawn_withhold(const char *name);

/* Ignores the signal, in aiload alone. */
void spawn_ignore_signal(int number);
/* Starts it as if aiload's own parent had: with the same streams, process group and treatment of
 * signals, and with this mask. The caller has no threads. */
bool spawn_in_own_place(const struct strings *words, const sigset_t *mask, pid_t *pid,
                        struct error *error);

/* Runs it to the end. A failure quotes what it printed. `output` may be NULL. */
bool spawn_run(const struct strings *words, char **output, struct error *error);
