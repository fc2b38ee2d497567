/* sfssum_SUFFIX.txt and .xml, in the layout that existing scripts read. */
#pragma once

#include "reports/record/record.h"

enum sfssum_column {
    SFSSUM_LOAD,
    SFSSUM_REQUESTED,
    SFSSUM_ACHIEVED,
    SFSSUM_LATENCY,
    SFSSUM_TOTAL_KBPS,
    SFSSUM_READ_KBPS,
    SFSSUM_WRITE_KBPS,
    SFSSUM_SECONDS,
    SFSSUM_CLIENTS,
    SFSSUM_PROCESSES,
    SFSSUM_FILE_KB,
    SFSSUM_CLIENT_MIB,
    SFSSUM_START_MIB,
    SFSSUM_INITIAL_MIB,
    SFSSUM_MAXIMUM_MIB,
    SFSSUM_COLUMNS,
};

struct sfssum_metric {
    const char *name; /* in the XML */
    const char *units;
    int width, decimals;
};

extern const struct sfssum_metric sfssum_metrics[SFSSUM_COLUMNS];

/* Of a record that has a ladder. */
char *sfssum_text(const struct record *record);
char *sfssum_xml(const struct record *record);
