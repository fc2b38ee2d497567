/* How the runs of a comparison differ, apart from their figures. With `io_varies`, the I/O mode is
 * what is being compared, and counts as part of the system. */
#pragma once

#include "reports/compare/groups.h"

/* Starts each warning that the methods differ. */
#define NOT_ALIKE "NOT LIKE FOR LIKE"

/* {fact: text} for all that a result recorded of its system and its method. */
json_object *differences_facts(const struct record *run);
/* [{what, values[]}] with a value for each variant, where the systems are not all alike. */
json_object *differences_of_systems(struct groups groups, bool io_varies);
/* Sentences on what makes the comparison unfair or incomplete. */
json_object *differences_warnings(struct groups groups, bool io_varies);
