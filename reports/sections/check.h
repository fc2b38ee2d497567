/* `aiload check`: whether a result conforms, how narrowly its points passed, and what it still
 * lacks. */
#pragma once

#include "reports/record/record.h"

char *check_render(const struct record *record, bool as_json, bool *conforming);
