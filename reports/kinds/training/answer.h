#pragma once

#include "reports/record/record.h"

/* Whether accelerators waited while their readers were busy and no drive had a deep queue. */
bool training_wants_readers(const struct point *point);

/* Members of the kind's row. */
void training_advise(const struct point *point, struct strings *sentences);
void training_answer(struct strings *sentences, struct sizing *sizing, const struct record *record);
