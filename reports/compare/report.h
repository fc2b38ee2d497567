/* A comparison in each format. The caller frees the text. */
#pragma once

#include "reports/compare/comparison.h"

char *compare_render(const struct comparison *comparison, enum report_format format);
/* The text without its long table of detail. */
char *compare_render_summary(const struct comparison *comparison);
