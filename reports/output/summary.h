/* summary.csv: a row a point. */
#pragma once

#include "reports/record/record.h"

char *summary_csv(const struct record *record);
