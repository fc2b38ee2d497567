/* `aiload check`: whether a result conforms, how narrowly its points passed, and what it still
 * lacks. */
#pragma once

#include "reports/record/record.h"

/* {conforming, rules[], points[], empty_fields[]} */
json_object *check_record(const struct record *record);
char *check_text(json_object *check);
