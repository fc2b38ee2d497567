/* What stands above a published table: whose result it is, and its score and response time. */
#pragma once

#include "reports/record/record.h"

/* From the lines above the first row. Returns whether they are those of a published result; a
 * figure that they do not state is then 0 or NAN. */
bool heading_read(const struct strings *lines, struct publication *stated);
