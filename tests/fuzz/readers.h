/* Feeds any bytes to a reader of users' files, and aborts if a property of that reader is broken.
 * The seeded property tests and the fuzzer share it. */
#pragma once

#include "config/base/files.h"

enum reader {
    READER_RC,
    READER_WORKLOAD,
    READER_RESULT,
    READER_SUT,
    READER_TABLE,
    READER_TRACE,
    READER_REQUESTS,
    READER_COUNT
};

/* Returns whether the input was accepted. */
bool reader_try(enum reader reader, const struct bytes *input);
