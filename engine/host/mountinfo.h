/* The mount that holds a folder. */
#pragma once

#include "reports/system/mount.h"

/* As a result would store it, so that it can be compared with one that was stored. */
struct mount mountinfo_describe(const char *folder);
