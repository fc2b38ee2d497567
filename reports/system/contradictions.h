/* Where a SUT file says what the inventory of the run rules out. */
#pragma once

#include "config/base/fields.h"

struct contradiction {
    char *element;
    double item; /* its number in a list, from 1; NAN in a note */
    char *stated, *measured, *sentence;
};
DECLARE_LIST(contradictions, struct contradiction);
DECLARE_FIELDS(contradictions);

/* Between a record's "sut" and its "host". */
struct contradictions contradictions_find(json_object *record);
