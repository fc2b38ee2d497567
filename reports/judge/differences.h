/* How the runs of a comparison differ, apart from their figures. With `io_varies`, the I/O mode is
 * what is being compared, and counts as part of the system. */
#pragma once

#include "reports/judge/matchup.h"

/* Of each warning that the methods differ. */
#define NOT_ALIKE_CODE "not-like-for-like"

struct difference {
    char *what;
    struct strings values; /* one for each variant; NULL where it did not record this */
};
DECLARE_LIST(differences, struct difference);
DECLARE_FIELDS(difference);
DECLARE_FIELDS(differences);

/* All that a result recorded of its system and its method. The caller frees what these return. */
struct tags differences_facts(const struct record *run);
char *differences_method_text(const struct record *run); /* of its method alone */
struct differences differences_of_systems(struct groups groups, bool io_varies);
/* The names of what is not like for like, among all runs of the two sides. */
struct strings differences_in_method(const struct matchup *matchup);
/* Appends a sentence for each such thing among all the groups. */
void differences_warn_of_methods(struct groups groups, bool io_varies,
                                 struct warning_list *warnings);
