/* The header of a published table: which figure stands in which column, and in what unit. */
#pragma once

#include "reports/output/sfssum.h"

#define PUBLISHED_COLUMNS 4

struct table_header {
    enum sfssum_column order[PUBLISHED_COLUMNS];
    enum {
        REMARKS_NONE,
        REMARKS_FREE,
        REMARKS_SAY_VALID,
        REMARKS_SAY_INVALID
    } remarks; /* in further columns */
};

/* Reads the text just above the first row, which may be broken over lines. Where that is no header,
 * the published order holds. A header that is only partly understood is refused. */
bool table_header_read(const struct strings *lines, struct table_header *header,
                       struct error *error);

/* Whether the cells after a row's figures call it invalid. Refuses what could mean either. */
bool table_header_judge(const struct table_header *header, char *const *remarks, size_t count,
                        bool *valid, struct error *error);
