/* Reading a stored result. Each of these checks it and derives afresh, and gives NULL on failure.
 */
#pragma once

#include "config/base/files.h"
#include "reports/record/record.h"

struct record *record_parse(const struct bytes *content, const char *name, struct error *error);
/* `path` is a result folder or a JSON file. Unless `sut_path` is NULL, that SUT file takes the
 * place of the result's own. */
struct record *record_load(const char *path, const char *sut_path, struct error *error);
