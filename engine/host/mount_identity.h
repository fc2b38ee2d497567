/* What a mounted file system is, wherever it is mounted.  */
#pragma once

#include "reports/system/mount.h"

/* A fingerprint that outlives a reboot, from the file system's UUID or its export; NULL where it
 * has neither. `mount` needs its type, source and mount point. */
char *mount_fingerprint(const struct mount *mount, const char *folder);

/* Refuses unless `now` is the file system that `stored` describes, or that is NULL. Without a
 * stored fingerprint it goes by the rest of the description, less the device names, which a reboot
 * may change. */
bool mount_check_same(const struct mount *stored, const struct mount *now, struct error *error);

/* Whether two lists of block stacks stand on drives of the same models, sizes and backing files. */
bool mount_drives_are_alike(struct devices stack, struct devices other_stack);

/* Equal for mounts that draw on the same free space, on any client. */
uint64_t mount_space_id(const struct mount *mount, const char *folder, const char *host_name);

/* Equal where two network or FUSE mounts show one folder, though nothing else about them is alike.
 * Folders made in the same clock tick can share it, so it may only make an estimate cautious. */
uint64_t mount_folder_id(const struct mount *mount, const char *folder);

/* False where the source may be only a FUSE daemon's name, so that mounts on one machine can have
 * the same space id and nothing in common. */
bool mount_source_is_telling(const struct mount *mount);
