/* Finding the rows of a published table, or of an sfssum text file, among other text. */
#pragma once

#include "reports/output/sfssum.h"

/* Figures that the source lacks are NAN. */
struct imported_row {
    double of[SFSSUM_COLUMNS];
    bool valid;
    size_t line;
};

struct imported_rows {
    struct imported_row *items;
    size_t count;
    char workload[33]; /* these two are "" if the source does not say */
    char metric[33];
    bool is_published;
    struct publication stated;
};

struct imported_row *imported_rows_add(struct imported_rows *rows, size_t line);
/* `text` is cut up in place. */
bool import_table(char *text, const char *name, struct imported_rows *rows, struct error *error);
