/* DIR/aiload-data: the only place that aiload writes on a mount. No link is followed within it. */
#pragma once

#include "engine/store/manifest.h"

/* Sets *fd to -1 if there is none and `create` is false. Refuses a folder that is not ours. */
bool data_root_open(const char *mount, bool create, int *fd, struct error *error);

/* Opens one folder inside another. Fails with ELOOP on a link and EXDEV on a mount point. */
int data_root_open_folder(int parent_fd, const char *name, bool create);
/* Opens a regular file that has no other name. Fails with ELOOP on anything else. */
int data_root_open_file(int dir_fd, const char *name, int flags);
/* Explains the errno value of those two. */
const char *data_root_error_text(int cause);
