#pragma once

#include "reports/record/record.h"

/* Members of the kind's row. */
struct label training_unit(const struct stored_workload *workload);
char *training_conclude(const struct record *record);
void training_answer(struct strings *sentences, struct sizing *sizing, const struct record *record);
void training_abridge(struct brief *brief, const struct record *record,
                      const struct brief_context *context);

/* Whether accelerators waited while their readers were busy and no drive had a deep queue. */
bool training_wants_readers(const struct point *point);
/* If the readers, and not the storage, may be what stopped the test. */
void training_warn_of_readers(struct warning_list *warnings, const struct record *record);
