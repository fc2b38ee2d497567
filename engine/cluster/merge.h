/* Merging what every client counted into one point. */
#pragma once

#include "reports/measure/measurement.h"

/* Adds up one second of each component over the clients. The sums are valid on the leader only. */
void merge_second(struct second_tally *components, uint32_t count);

/* `own` is this client's measurement, and `notes` its {name, jobs, devices}, which is taken over.
 * Every client gets the same point. */
json_object *merge_point(const struct measurement *own, json_object *notes);
