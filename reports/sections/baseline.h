/* The sections on a baseline's tests. */
#pragma once

#include "config/base/xml.h"
#include "reports/record/record.h"

void baseline_describe(xmlNode *root, const struct record *record);
