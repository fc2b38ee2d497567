/* What a reader must know before trusting a result's figures. */
#pragma once

#include "reports/record/record.h"

/* Appends the record's own cautions, then what its points show. */
void warnings_of(const struct record *record, struct warning_list *warnings);

bool warnings_mostly_cached(const struct point *point);
/* Whether direct I/O was asked for, and nothing shows that it reached the storage. */
bool warnings_direct_is_unconfirmed(const struct record *record);
