/* Checkpoints without training, on a datasheet. These are members of the kind's row. */
#pragma once

#include "reports/sections/brief.h"

void checkpoint_abridge(struct brief *brief, const struct record *record,
                        const struct brief_context *context);
void checkpoint_suggest(struct suggestions *suggestions, const struct record *record,
                        const struct brief_context *context);
