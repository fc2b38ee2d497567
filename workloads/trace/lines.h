/* The lines of a log of any length, plain or zstd, from a file or a pipe. */
#pragma once

#include "config/base/error.h"

struct lines;

/* Takes over `fd`. The log also ends once `stop_fd`, which may be -1, can be read. */
struct lines *lines_new(int fd, int stop_fd, const char *name);
/* The next line that is not empty, without its end; it lasts until the next call. NULL at the end,
 * or with the error's status set. */
char *lines_next(struct lines *lines, struct error *error);
/* Of the line that was returned last, as an editor counts. */
uint64_t lines_number(const struct lines *lines);
/* Whether its compressed data broke off. */
bool lines_were_cut(const struct lines *lines);
void lines_free(struct lines *lines);
