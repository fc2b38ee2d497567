/* What fit and record share: from logs to a workload file and its summary. */
#pragma once

#include "engine/cli/command.h"
#include "workloads/trace/logs.h"

/* Before any work. */
bool fit_check_settings(const struct settings *settings, struct error *error);
/* Fills in the rest of `reading`. */
bool fit_logs(const struct settings *settings, struct reading reading, struct error *error);
