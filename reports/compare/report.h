/* A comparison in each format. */
#pragma once

#include "config/base/fields.h"
#include "config/settings_table.h"

char *compare_render(json_object *comparison, enum report_format format);
/* The text without its long table of detail. */
char *compare_render_summary(json_object *comparison);
