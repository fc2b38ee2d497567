/* How the runs of a comparison differ, apart from their figures. `groups` holds {label, runs[]}. */
#pragma once

#include "config/base/json.h"

/* [{what, values[]}] with a value for each variant, where the systems are not all alike. */
json_object *differences_of_systems(json_object *groups);
/* Sentences on what makes the comparison unfair or incomplete. */
json_object *differences_warnings(json_object *groups);
