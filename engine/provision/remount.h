/* Unmounting what provision built, and mounting it again with other options. A plain remount would
 * not do: file systems ignore many options in one, and keep what they have cached. */
#pragma once

#include "config/base/error.h"
#include "engine/progress/observer.h"

/* Gives the time that the unmounting itself took. */
bool remount_detach(const char *mount_point, double *seconds, struct error *error);
/* The device of the unmounted file system whose receipt lies in the folder, if it is built on
 * devices with those fingerprints. Otherwise NULL. */
char *remount_find(const char *mount_point, const struct strings *fingerprints);
/* The command by which remount_attach would mount that device. The caller frees it. */
char *remount_command(const char *mount_point, const char *options, const char *device);
/* Mounts that one, and notes the command in its receipt. */
bool remount_attach(const char *mount_point, const char *options,
                    const struct strings *fingerprints, const struct observer *observer,
                    struct error *error);
