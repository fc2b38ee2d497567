/* The sections of a disclosure that describe the system and the test. */
#pragma once

#include "reports/formats/document.h"

/* `sut` is autofill_merged of the record. */
void disclosure_describe_system(xmlNode *root, json_object *record, json_object *sut);
/* Workload, engine, timing and the like. */
void disclosure_describe_test(xmlNode *root, json_object *record);
