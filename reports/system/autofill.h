/* The entries of a SUT file that follow from an inventory. */
#pragma once

#include "config/base/fields.h"

/* Shaped like a record's "sut", with only what the host could tell. */
json_object *autofill_from_host(json_object *host);

/* The record's "sut" over its inventory. What a person gives replaces the machine's; but unless the
 * file is "complete", as a template is, notes and settings are added to it. What was taken out of a
 * template stays out. */
json_object *autofill_merged(json_object *record);

/* Of a row of <memory>. NAN unless its cells are numbers. */
double autofill_memory_gib(json_object *item);
