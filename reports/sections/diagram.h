#pragma once

#include "config/base/json.h"
#include "config/base/xml.h"

/* Draws one mount of an inventory, from the load generator down to the drives. */
void diagram_draw_stack(xmlNode *figure, json_object *mount);
