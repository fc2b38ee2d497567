/* Settings as a result keeps them, and taking them up again for --resume. */
#pragma once

#include "config/settings.h"

/* JSON holds only text, and a path need not be. This key has such settings again, escaped. */
#define SETTINGS_EXACT_KEY "exact_bytes"

json_object *setting_to_json(struct settings *settings, enum setting_id id);
json_object *settings_to_json(struct settings *settings);

/* Takes over the stored settings. Refuses a given one that differs, except for added higher loads.
 */
bool settings_resume(struct settings *settings, json_object *stored, struct error *error);
