/* `aiload check`: whether a result conforms, how narrowly its points passed, and what it still
 * lacks. */
#pragma once

#include "config/base/json.h"

/* {conforming, rules[], points[], empty_fields[]} */
json_object *check_record(json_object *record);
char *check_text(json_object *check);
