/* What a baseline's tests add up to. */
#pragma once

#include "reports/record/record.h"

/* Derives the record's "ceiling", marks slow members, and adds warnings of those. */
void ceiling_derive(struct record *record);
