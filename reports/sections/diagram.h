/* The picture of a storage stack. */
#pragma once

#include "config/base/xml.h"
#include "reports/system/mount.h"

/* Draws one mount of an inventory, from the load generator down to the drives. */
void diagram_draw_stack(xmlNode *figure, const struct mount *mount);
