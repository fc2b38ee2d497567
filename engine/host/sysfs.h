/* Small files of /proc, /sys and /etc. Their paths are given as formats. */
#pragma once

#include "config/base/text.h"

/* From now on, this process reads them below that folder, which must outlive it. Only the inventory
 * command calls this, since what follows from a captured tree is for showing and not for acting on.
 */
void sysfs_use_captured_tree(const char *folder);
bool sysfs_is_live(void);
/* Where the file is, for a caller that reads it itself. */
char *sysfs_path(const char *path);
/* The last name in the path once its links are followed; NULL if it leads nowhere. */
PRINTF_LIKE(1) char *sysfs_real_name(const char *path_format, ...);

/* The trimmed contents; NULL if the file is unreadable or empty. */
PRINTF_LIKE(1) char *sysfs_text(const char *path_format, ...);
/* The number that the file starts with, or NAN. */
PRINTF_LIKE(1) double sysfs_number(const char *path_format, ...);
/* A folder's names, sorted; none if it cannot be read. */
PRINTF_LIKE(1) struct strings sysfs_entries(const char *path_format, ...);

/* Likewise for a file of the block device with that kernel name. */
char *block_text(const char *name, const char *file);
double block_number(const char *name, const char *file);

/* The value on the first line "key: value" or "key=value" of `text`, which may be NULL. */
char *sysfs_value(const char *text, const char *key);
double sysfs_value_number(const char *text, const char *key);

/* The selected one of a list such as "always [madvise] never"; otherwise as sysfs_text. */
PRINTF_LIKE(1) char *sysfs_choice(const char *path_format, ...);
