/* A published table or an sfssum file, as a result. */
#pragma once

#include "config/base/json.h"

json_object *import_parse(const struct bytes *content, const char *name, struct error *error);
