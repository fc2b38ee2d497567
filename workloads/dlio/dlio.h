/* A workload file of DLIO or MLPerf Storage, as one of ours. docs/training.md lists the keys. */
#pragma once

#include "config/base/error.h"
#include "config/base/files.h"

/* By its name or, failing that, by its keys. */
bool dlio_is_such_a_file(const char *path, const struct bytes *content);

/* Returns the XML, or NULL. Appends a sentence for each way in which that departs from the file. */
char *dlio_translate(const char *path, const struct bytes *content, struct strings *remarks,
                     struct error *error);
