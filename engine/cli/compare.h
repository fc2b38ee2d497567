/* What the sweep command shares with compare. */
#pragma once

#include "config/settings.h"
#include "reports/compare/comparison.h"

bool comparison_show(const struct settings *settings, const struct comparison *comparison,
                     struct error *error);
/* Applies --fail-if-worse, if it was given. */
bool comparison_gate(const struct settings *settings, const struct comparison *comparison,
                     struct error *error);
