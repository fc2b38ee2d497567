/* Each client's own figures, in a run on several. */
#pragma once

#include "reports/formats/document.h"
#include "reports/measure/measurement.h"

/* `client` has its "jobs" already. */
void clients_add_figures(json_object *client, const struct workload *workload,
                         const struct tally *tally, const struct usage *usage, double window_s);

void clients_warn(json_object *warnings, json_object *record);
void clients_describe(xmlNode *root, json_object *record);
