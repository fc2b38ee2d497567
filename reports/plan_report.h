/* What `aiload plan` found, as text. */
#pragma once

#include "config/json.h"

char *plan_report_text(json_object *plan);
