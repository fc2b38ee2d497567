/* A record in each format. The same record always gives the same bytes. */
#pragma once

#include "config/choices.h"
#include "reports/record/record.h"

char *render_record(const struct record *record, enum report_format format);
/* As text, HTML or XML. */
char *render_disclosure(const struct record *record, enum report_format format, bool with_appendix);
/* The opening of the text report and the advice, for the end of a run. */
char *render_summary(const struct record *record);
/* What the tester could do next, which no report holds. */
char *render_advice(const struct record *record);
