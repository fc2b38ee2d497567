/* A template carries a mark for each line that aiload wrote into it. A line that still has its mark
 * is aiload's own word on the machine of that day, and can be held to the run exactly.
 *
 * A line is a paragraph of a note, or what a row says beyond the cells that people fill in. */
#pragma once

#include "config/base/fields.h"

#define MARKS_ELEMENT "detected"
/* Names the tuning row that has a mount's options as its value. */
#define MOUNT_OPTIONS_ROW "Mount options"

/* The trees here are shaped like a record's "sut". */
char *marks_of(json_object *filled);
/* Whether the template had nothing in that element. With NULL for marks, that is not known. */
bool marks_were_empty(const char *marks, const char *element);

/* An element's lines, with an empty one for each row that says nothing more. */
struct strings marks_lines(json_object *sut, const char *element);
/* For a line that is among the `marks` and not among the element's `measured` lines: the one
 * that stands in its place now, or an empty text if none does. Otherwise NULL. */
char *marks_successor(const char *marks, const struct strings *measured, const char *element,
                      const char *line);
