/* What a reader must know before trusting a result's figures. */
#pragma once

#include "config/json.h"

/* An array of sentences: the record's own "cautions", then what its points show. */
json_object *warnings_of(json_object *record);
