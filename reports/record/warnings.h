/* What a reader must know before trusting a result's figures. */
#pragma once

#include "reports/record/record.h"

/* For has_warning: the warnings that times were scaled up from a part. */
#define ESTIMATED_CODES "checkpoint-estimated model-load-estimated"
/* Likewise, that memory stood in for the storage, and that it may have. */
#define MEMORY_SERVED_CODES "memory-file-system cached-reads cached-writes"
#define MEMORY_MAY_HAVE_SERVED_CODES                                                               \
    "data-set-fits-memory direct-io-unconfirmed eviction-ineffective unsynced-writes "             \
    "cached-loop-device"
/* Up to this share of the reads, the page cache hardly moves the figures. */
#define SLIGHT_CACHE_SHARE 0.1

/* Appends the record's own cautions, then what its points show. */
void warnings_of(const struct record *record, struct warning_list *warnings);

/* One warning for all the points with these names, or for which the condition holds; none if there
 * is no such point. The sentence follows "At 1, 2 Jobs, ". */
void warn_at(struct warning_list *warnings, const struct record *record,
             const struct strings *names, const char *code, const char *sentence);
void warn_where(struct warning_list *warnings, const struct record *record,
                bool (*condition)(const struct point *), const char *code, const char *sentence);

/* Whether direct I/O was asked for, and nothing shows that it reached the storage. */
bool warnings_direct_is_unconfirmed(const struct record *record);

/* The folders, on any client, that are on flash and have no preconditioning that still holds. */
struct strings warnings_unprepared_flash(const struct record *record);
