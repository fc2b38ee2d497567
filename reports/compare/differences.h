/* How the runs of a comparison differ, apart from their figures.  */
#pragma once

#include "reports/compare/groups.h"

/* [{what, values[]}] with a value for each variant, where the systems are not all alike. */
json_object *differences_of_systems(struct groups groups);
/* Sentences on what makes the comparison unfair or incomplete. */
json_object *differences_warnings(struct groups groups);
