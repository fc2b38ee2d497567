/* One part of a datasheet, as the ordinary command that it is. */
#pragma once

#include "config/settings_table.h"
#include "engine/datasheet/narrowing.h"
#include "engine/progress/observer.h"

/* `given` is the datasheet's own settings. The command that measures the part at full length. */
char *part_full_command(const struct part *part, const char *workload,
                        const struct settings *given);

struct part_place {
    const char *results_dir, *suffix;
};

/* Leaves its data set behind, among the temporary ones. Gives the result, if one was begun, even on
 * failure. */
bool part_run(const struct part_order *order, const struct settings *given, struct part_place place,
              const struct observer *observer, struct record **record, struct error *error);
