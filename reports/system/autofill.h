/* The entries of a SUT file that follow from an inventory. */
#pragma once

#include "config/base/fields.h"

/* Shaped like a record's "sut", with only what the host could tell. */
json_object *autofill_from_host(json_object *host);

/* The record's "sut" over its inventory. A person's names, bill of materials, software and
 * storage replace the machine's; notes and settings are added to it. */
json_object *autofill_merged(json_object *record);
