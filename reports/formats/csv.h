/* Tables as CSV. Unknown figures are empty, and no text can be taken for a spreadsheet formula. */
#pragma once

#include "config/base/fields.h"

#define CSV_NOTICE "emulation by aiload - not a SPEC result"

/* Spaces separate the columns. Each is a key of the rows, or HEADING=PATH. */
char *csv_of_rows(json_object *rows, const char *columns);
