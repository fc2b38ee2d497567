/* The mount that holds a folder. */
#pragma once

#include "reports/system/mount.h"

/* As a result would store it, so that it can be compared with one that was stored. */
struct mount mountinfo_describe(const char *folder);

/* False for a bind mount of one folder, or one subvolume, beside which other files may lie. */
bool mountinfo_shows_whole_file_system(const char *folder);
