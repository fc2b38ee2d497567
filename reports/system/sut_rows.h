/* The rows of a SUT file's lists, for computing with. */
#pragma once

#include "config/base/fields.h"

/* It has the cells that are ever checked, and borrows their texts. A blank or absent one is "". */
struct sut_row {
    const char *element;
    double number; /* in its list, from 1 */
    const char *text, *name, *value, *type, *protection;
    const char *machine; /* its component or its location */
    const char *count;   /* its qty or its instances */
    const char *size_gib;
};
DECLARE_LIST(sut_rows, struct sut_row);

/* `sut` is shaped like a record's. The caller frees only the list's array, as AUTO_FREE does. */
struct sut_rows sut_rows_of(json_object *sut, const char *element);

/* NAN for a cell that is no number. */
double sut_cell_number(const char *cell);
