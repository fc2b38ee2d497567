/* What a search means for someone sizing a server. */
#pragma once

#include "reports/record/record.h"

/* Says in `score` what stopped the search. Returns the record's "sizing", or NULL while the search
 * is not complete. */
json_object *sizing_derive(const struct record *record, struct score *score);
/* What stopped a complete search whose score is `load`, as words that follow "stopped by". */
const char *sizing_stop_in_words(const struct record *record, uint64_t load);
/* The probes in the order of their loads. They are borrowed: only the list's array is new. */
struct points sizing_probes_by_load(const struct record *record);
