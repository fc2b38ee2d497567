/* What aiload precondition did to a mount, as later results on that mount have it. */
#pragma once

#include "config/base/fields.h"

struct preconditioning {
    char *started_utc;  /* NULL if nothing is known */
    char *finished_utc; /* NULL while it is unfinished */
    uint64_t filled_bytes, written_bytes;
    double drive_writes;
    double drive_share;      /* the part of its drives that the file system takes up */
    double fill_bytes_per_s; /* while the free space was first written */
    /* The rounds since it was last started or resumed, and the test of the last five. */
    uint64_t rounds;
    double round_seconds, bytes_per_s;
    bool reached;
    double range_percent, slope_percent;
    char *undone_by; /* what may have trimmed the drives since; NULL if nothing is known to have */
};
DECLARE_FIELDS(preconditioning);

/* Whether the drives were brought to a steady state, and nothing is known to have undone that. */
bool preconditioning_holds(const struct preconditioning *done);

/* Whether the file system left much of its drives unwritten, which then serves as spare flash. */
bool preconditioning_is_partial(const struct preconditioning *done);

/* "Yes: ...", or why not. The caller frees it. */
char *preconditioning_text(const struct preconditioning *done);
