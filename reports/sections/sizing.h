/* The sections on a search. Each adds nothing to another kind of result. */
#pragma once

#include "config/base/xml.h"
#include "reports/record/record.h"

void sizing_describe(xmlNode *section, const struct record *record);
void sizing_describe_probes(xmlNode *root, const struct record *record);

/* For training. */
void sizing_say_answer(xmlNode *section, const struct record *record);
