/* Checkpoints without training: how long a save and a restore take, and how far that is an
 * estimate. */
#pragma once

#include "reports/record/record.h"

/* Scales the times of the part up to the whole. */
void cycles_fill_point(struct point *point, const struct measurement *measurement);

/* These are members of struct kind_report, or their parts for such a workload. */
double cycles_achieved(const struct point *point);
void cycles_warn(struct warning_list *warnings, const struct record *record);
char *cycles_conclude(const struct record *record);
struct label cycles_progress(const struct point *point);
void cycles_add_headlines(xmlNode *section, const struct checkpoint_figures *checkpoint);
void cycles_describe(xmlNode *section, const struct stored_checkpoint *checkpoint);
void cycles_describe_plan(xmlNode *section, const struct stored_checkpoint *checkpoint);
void cycles_draw(xmlNode *section, const struct record *record);
void cycles_add_table(xmlNode *section, const struct record *record);
