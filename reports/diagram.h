#pragma once

#include "config/json.h"
#include "config/xml.h"

/* Draws one mount of an inventory, from the load generator down to the drives. */
void diagram_draw_stack(xmlNode *figure, json_object *mount);
