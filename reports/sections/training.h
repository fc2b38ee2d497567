/* The parts of a report that are about accelerators. Each adds nothing where the workload has none.
 */
#pragma once

#include "config/base/xml.h"
#include "reports/record/record.h"

/* The model that was run, from a result's or a plan's "workload". */
void training_describe_model(xmlNode *section, json_object *workload);
/* Utilisation against accelerators, over the points of a run or all the attempts of a search. */
void training_draw(xmlNode *section, const struct record *record);
/* A row for each point, and for each point's checkpoints. */
void training_add_tables(xmlNode *section, const struct record *record);
