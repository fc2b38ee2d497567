/* The record of a provisioned mount. One copy lies at the top of the new file system. Another lies
 * in the folder beneath, and so shows only when the file system is not mounted. */
#pragma once

#include "reports/system/mount.h"

#define RECEIPT_FILE ".aiload-provision.json"
#define RECEIPT_FORMAT 1

bool receipt_write(const char *mount_point, const struct receipt *receipt, struct error *error);
void receipt_remove(const char *mount_point);
/* Fills a zeroed receipt. False with status STATUS_OK if the folder has none. */
bool receipt_read(const char *mount_point, struct receipt *receipt, struct error *error);

bool is_mount_point(const char *folder);
/* Refuses a folder at or below a provisioned mount point that is not mounted. */
bool receipt_check_mounted(const char *folder, struct error *error);
