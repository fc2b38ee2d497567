/* What the sweep command shares with compare. */
#pragma once

#include "config/base/fields.h"
#include "config/settings_table.h"

/* Prints a comparison, and applies --fail-if-worse. */
bool comparison_show(const struct settings *settings, json_object *comparison, struct error *error);
