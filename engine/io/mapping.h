/* Reading a file through a mapping of it, as a program that uses mmap would. */
#pragma once

#include "config/base/text.h"

struct io_mapping {
    char *data;   /* NULL while nothing is mapped */
    size_t bytes; /* the file's, which the caller sets */
};

/* Maps the file if need be, and copies from it. Returns 0 or an errno value: a page that cannot be
 * read gives EIO, where it would otherwise end the program. */
int mapping_read(struct io_mapping *mapping, int fd, void *buffer, uint64_t offset_bytes,
                 size_t size_bytes);
void mapping_end(struct io_mapping *mapping);
