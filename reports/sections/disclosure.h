/* The sections of a disclosure that describe the system and the test. */
#pragma once

#include "config/base/xml.h"
#include "reports/record/record.h"

/* `sut` is autofill_merged of the record. */
void disclosure_describe_system(xmlNode *root, const struct record *record, json_object *sut);
/* Workload, engine, timing and the like. */
void disclosure_describe_test(xmlNode *root, const struct record *record);
