/* Wording an inventory. */
#pragma once

#include "config/base/xml.h"
#include "reports/system/mount.h"

/* Appends {first, count} for each set of items that agree in the keys, which spaces separate. */
void hardware_group(json_object *items, const char *keys, json_object *groups);
/* "3.84 TB", as drives are sold. */
struct label hardware_capacity(double bytes);
/* "md raid0, 512 KiB chunk", "drive", "loop file, direct I/O". */
struct label hardware_kind(const struct device *device);
/* "NFS 4.2 over tcp, nconnect 4". */
struct label hardware_nfs_transport(const struct nfs_export *export);
/* A value as text, or "unknown". */
const char *hardware_value(json_object *object, const char *path);
void hardware_add_mount(xmlNode *section, const struct mount *mount);
/* The sections of `aiload inventory`. */
char *hardware_report(json_object *host);
