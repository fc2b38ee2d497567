/* How long a model takes to load, in a buyer's words. */
#pragma once

#include "reports/sections/sections.h"

char *model_load_conclude(const struct record *record);
void model_load_answer(struct strings *sentences, struct sizing *sizing,
                       const struct record *record);
void model_load_add_headlines(xmlNode *section, const struct point *scored);
struct label model_load_progress(const struct point *point);
bool model_load_came_from_memory(const struct record *record, const struct point *point);
