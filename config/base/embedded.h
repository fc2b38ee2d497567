/* Files of the source tree that are compiled in: workloads, schemas, styles and manual text. */
#pragma once

#include <stddef.h>

struct embedded_file {
    const char *path; /* as in the source tree; NULL ends the table */
    const char *text;
};

extern const struct embedded_file embedded_files[];

/* The file must exist: a wrong path is a fault in the program. */
const char *embedded_text(const char *path);
