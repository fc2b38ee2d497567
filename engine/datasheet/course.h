/* Measuring the parts that a datasheet lacks, one after another. */
#pragma once

#include "engine/datasheet/sitting.h"

/* Saves the sheet after each part. Fails if it is interrupted, if a part has failed, or if data
 * stays behind; the other parts have been measured by then. */
bool course_run(struct sitting *sitting, struct error *error);
