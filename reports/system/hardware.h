/* Wording and walking an inventory. */
#pragma once

#include "config/base/units.h"
#include "reports/formats/document.h"

/* Appends the devices at the bottom of a stack, each once. */
void hardware_drives(json_object *devices, json_object *drives);
/* Whether a mount keeps its files in memory, by its type or by its devices. */
bool hardware_is_in_memory(json_object *mount);
/* Appends {first, count} for each run of items that agree in the given keys. */
void hardware_group(json_object *items, const char *keys, json_object *groups);

/* "3.84 TB", as drives are sold. */
struct label hardware_capacity(double bytes);
/* "md raid0, 512 KiB chunk", "drive", "loop file with direct I/O". */
struct label hardware_kind(json_object *device);
/* A value as text, or "unknown". */
const char *hardware_value(json_object *object, const char *path);

void hardware_add_mount(xmlNode *section, json_object *mount);
/* The sections of `aiload inventory`. */
char *hardware_report(json_object *host);

/* The read-ahead in effect on a mount, in bytes: its own, or else its device's. NULL if unknown. */
json_object *hardware_read_ahead(json_object *mount);
/* "50 read IOPS on md0, 10 MB/s written on md0"; NULL if no cgroup limits the mount's devices. */
char *hardware_io_limits(json_object *mount);

/* Of the device that a mount is on; 0 if there is none. */
uint32_t hardware_sector_bytes(json_object *mount);
