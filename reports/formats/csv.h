/* Tables as CSV. Unknown figures are empty, and no text can be taken for a spreadsheet formula. */
#pragma once

#include "config/base/fields.h"

#define CSV_NOTICE "emulation by aiload - not a SPEC result"

struct csv_column {
    const char *name; /* NULL ends the list */
    const char *path; /* in each row's object */
};

char *csv_of_rows(json_object *rows, const struct csv_column *columns);
