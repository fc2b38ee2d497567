/* What a workload asks for, where a reader could not look it up. */
#pragma once

#include "config/base/xml.h"
#include "reports/record/record.h"

/* Adds nothing for a built-in one. */
void workload_describe(xmlNode *root, const struct record *record);
