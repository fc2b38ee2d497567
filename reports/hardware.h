/* Wording and walking an inventory. */
#pragma once

#include "config/units.h"
#include "reports/document.h"

/* Appends the devices at the bottom of a stack, each once. */
void hardware_drives(json_object *devices, json_object *drives);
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
