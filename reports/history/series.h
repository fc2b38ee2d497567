/* Sorts the results of a history into series, and has the newest of each judged. */
#pragma once

#include "reports/history/history.h"

/* Adds the verdicts: on the newest result of each label, by `metric` or, for NULL, by the usual
 * one. */
bool history_judge(struct history *history, const enum compare_metric *metric, struct error *error);

/* The path of a skipped result that was written after one that was judged as the newest; or NULL.
 */
const char *history_unread_newest(const struct history *history);
