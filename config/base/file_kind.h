/* Names a file that was given in the wrong place. It goes by looks, so it is asked only after a
 * reader has refused the file. */
#pragma once

#include "config/base/error.h"

enum file_role {
    AS_WORKLOAD,
    AS_SUT,
    AS_RC,
    AS_RESULT,
    AS_TABLE,
    AS_TRACE,
    AS_REQUESTS,
    AS_DIAGRAM
};

/* If `path` is clearly of a kind that the role does not take, rewords the reader's refusal, keeps
 * its code, and returns true. */
bool file_kind_explain(const char *path, enum file_role role, struct error *error);
