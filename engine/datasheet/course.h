/* Measuring the parts that a datasheet lacks, one after another. */
#pragma once

#include "engine/datasheet/sitting.h"

/* Saves the sheet after each part. Fails at once if it is interrupted or data stays behind, and at
 * the end if a part has failed. */
bool course_run(struct sitting *sitting, struct error *error);
