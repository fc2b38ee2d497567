/* The mount that holds a folder. */
#pragma once

#include "reports/system/mount.h"

/* As a result would store it, so that it can be compared with one that was stored. `sysroot` is ""
 * for this machine. */
struct mount mountinfo_describe(const char *sysroot, const char *folder);
