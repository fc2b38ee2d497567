/* Each client's own figures, in a run on several. */
#pragma once

#include "config/base/xml.h"
#include "reports/record/record.h"

void clients_describe(xmlNode *root, const struct record *record);
