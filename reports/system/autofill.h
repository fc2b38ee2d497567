/* The entries of a SUT file that follow from an inventory. */
#pragma once

#include "config/base/fields.h"

/* Opens the note on how a file system was made. */
#define PROVISIONED_NOTE "aiload provision made "
/* Names the tuning row that has a mount point as its text. */
#define MOUNT_OPTIONS_ROW "Mount options"

/* Shaped like a record's "sut", with only what the host could tell. */
json_object *autofill_from_host(json_object *host);

/* The record's "sut" over its inventory. What a person gives replaces the machine's; but unless the
 * file is "complete", as a template is, notes and settings are added to it. */
json_object *autofill_merged(json_object *record);

/* Of a row, whose cells are all text. NAN where that is no number. */
double autofill_number(json_object *item, const char *key);
double autofill_memory_gib(json_object *item);
