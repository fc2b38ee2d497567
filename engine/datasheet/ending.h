/* What it means for the page that a part ended as it did. */
#pragma once

#include "engine/datasheet/narrowing.h"
#include "reports/datasheet/datasheet.h"

/* For a part that ended by itself, or was stopped when its time was up. */
bool ending_has_answer(const struct record *record, const struct part_order *order);
/* Marks the section of a part without an answer. `record` is NULL if the part began none, and
 * `error` if it ended by itself. */
void ending_explain(struct datasheet_section *section, const struct part_order *order,
                    const struct record *record, const struct error *error);
