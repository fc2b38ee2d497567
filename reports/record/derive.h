/* The one place where a record's score, conformance and warnings follow from its points. */
#pragma once

#include "reports/record/record.h"

/* Sets the status, and derives them afresh. */
void record_update(struct record *record, enum record_status status);
