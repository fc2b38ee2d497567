/* A published table or an sfssum file, as a result. */
#pragma once

#include "config/base/files.h"
#include "reports/record/record.h"

struct record *import_parse(const struct bytes *content, const char *name, struct error *error);
