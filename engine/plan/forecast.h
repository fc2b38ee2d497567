/* The answer of `aiload plan`. */
#pragma once

#include "engine/plan/plan.h"

json_object *forecast_make(const struct plan *plan, uint32_t highest_load, double running_s,
                           struct error *error);
