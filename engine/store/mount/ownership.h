/* For commands that take over a whole mount. */
#pragma once

#include "config/base/error.h"

/* Refuses a mount that holds anything which aiload did not make, or a data set that is in use. */
bool ownership_check_whole_mount(const char *mount_point, struct error *error);
