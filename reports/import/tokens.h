/* Lines of a table as people save it, and the numbers in them. */
#pragma once

#include "config/base/text.h"

/* Splits at tabs, semicolons, bars, commas or spaces, whichever the line uses.
 * Quotes, and empty cells at either end, are dropped. */
void tokens_split(const char *line, struct strings *cells);

/* Digits with any points, commas, spaces or apostrophes between them, and perhaps an exponent. */
bool token_is_number(const char *cell);
/* The decimal mark that this number proves, '.' or ','; 0 if it could be either. */
char token_decimal_mark(const char *cell);
/* Takes the other mark as grouping thousands. NAN if the groups are wrong. */
double token_value(const char *cell, char decimal_mark);
