#pragma once

#include "config/settings.h"

char *compare_render(json_object *comparison, enum report_format format);
