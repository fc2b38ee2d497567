/* Settings as a result keeps them, and reading them back for --resume. */
#pragma once

#include "config/base/fields.h"
#include "config/settings.h"

/* NULL for a setting that has no value. */
json_object *setting_to_json(const struct settings *settings, const struct setting *setting);
/* Those that shape the command's measurement. */
json_object *settings_to_json(const struct settings *settings);
/* Appends the same as lines of key=value, for comparing. */
void settings_list(const struct settings *settings, struct strings *lines);

/* Makes `settings`, for the caller to free either way, from the stored ones and those `given` now.
 * Refuses a given one that differs, except for added higher loads and those that `may_change`. With
 * `has_workload`, the caller has compared the workloads themselves, so their names may differ. */
bool settings_resume(struct settings *settings, const struct settings *given, json_object *stored,
                     bool has_workload, struct error *error);
