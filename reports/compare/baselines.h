/* Baselines side by side. They have no score, so this gives their figures and no verdict. */
#pragma once

#include "config/choices.h"
#include "reports/record/record.h"

/* Results with the same label are repeats of one variant. The caller frees the text. */
char *baselines_compare(struct records records, enum report_format format, struct error *error);
