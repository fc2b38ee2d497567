/* What a reader must know before trusting a result's figures. */
#pragma once

#include "config/base/json.h"

/* An array of sentences: the record's own "cautions", then what its points show. */
json_object *warnings_of(json_object *record);

bool warnings_mostly_cached(json_object *point);
/* Whether direct I/O was asked for, and nothing shows that it reached the storage. */
bool warnings_direct_is_unconfirmed(json_object *record);
