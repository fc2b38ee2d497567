/* The section on what each drive did. */
#pragma once

#include "config/base/xml.h"
#include "reports/record/record.h"

void drives_describe(xmlNode *root, const struct record *record);
