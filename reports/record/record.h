/* The result record: one JSON tree from which every report is rendered. docs/formats.md has its
 * keys. */
#pragma once

#include "config/base/json.h"
#include "config/base/units.h"

#define RECORD_FORMAT 1
#define RECORD_FILE "result.json"
#define EMULATION_NOTICE                                                                           \
    "This is an emulation by aiload, an independent tool. It is not a SPEC result."

json_object *record_new(const char *kind);

/* Sets the status, and derives score, conformance and warnings afresh. */
void record_update(json_object *record, const char *status);
/* Adds a warning that the points cannot show, unless it is there already. */
PRINTF_LIKE(2) void record_caution(json_object *record, const char *format, ...);

/* Whether a run's points are the first loads of its ladder, so that the rest can follow them. */
bool record_follows_ladder(json_object *record);

/* `path` is a result folder or a JSON file. Both derive afresh, as record_update does. */
json_object *record_load(const char *path, struct error *error);
json_object *record_parse(const struct bytes *content, const char *name, struct error *error);

/* The points, or a baseline's tests; and how to name one: "3" and " AI_Jobs". */
json_object *record_measured(json_object *record);
struct label record_point_name(json_object *point);
struct label record_point_unit(json_object *record);
const char *record_metric(json_object *record);
