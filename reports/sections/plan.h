/* What `aiload plan` found, as text. */
#pragma once

#include "config/base/fields.h"

char *plan_report_text(json_object *plan);
/* The cells that a sweep would run, from its state. */
char *plan_report_sweep(json_object *sweep);
