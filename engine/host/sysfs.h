/* Small files of /proc, /sys and /etc. Paths are formats, so that a sysroot can go in front. */
#pragma once

#include "config/base/text.h"

/* The trimmed contents; NULL if the file is unreadable or empty. */
PRINTF_LIKE(1) char *sysfs_text(const char *path_format, ...);
/* The number that the file starts with, or NAN. */
PRINTF_LIKE(1) double sysfs_number(const char *path_format, ...);
/* A folder's names, sorted; none if it cannot be read. */
PRINTF_LIKE(1) struct strings sysfs_entries(const char *path_format, ...);

/* The value on the first line "key: value" or "key=value" of `text`, which may be NULL. */
char *sysfs_value(const char *text, const char *key);
double sysfs_value_number(const char *text, const char *key);

/* The selected one of a list such as "always [madvise] never"; otherwise as sysfs_text. */
PRINTF_LIKE(1) char *sysfs_choice(const char *path_format, ...);
