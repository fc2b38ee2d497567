/* What a mounted file system is, wherever it is mounted. A mount here is one of an inventory's. */
#pragma once

#include "config/base/json.h"

/* A fingerprint that outlives a reboot, from the file system's UUID or its export; NULL where it
 * has neither. `mount` needs its type, source and mount point. */
char *mount_fingerprint(json_object *mount, const char *folder);

/* Refuses unless `now` is the file system that `stored` describes. Without a stored fingerprint it
 * goes by the rest of the description, less the device names, which a reboot may change. */
bool mount_check_same(json_object *stored, json_object *now, struct error *error);

/* Whether two lists of block stacks stand on drives of the same models, sizes and backing files. */
bool mount_drives_are_alike(json_object *devices, json_object *other_devices);

/* Equal for mounts that draw on the same free space, on any client. */
uint64_t mount_space_id(json_object *mount, const char *folder, const char *host_name);

/* Equal where two network or FUSE mounts show one folder, though nothing else about them is alike.
 * Folders made in the same clock tick can share it, so it may only make an estimate cautious. */
uint64_t mount_folder_id(json_object *mount, const char *folder);

/* False where the source may be only a FUSE daemon's name, so that mounts on one machine can have
 * the same space id and nothing in common. */
bool mount_source_is_telling(json_object *mount);
