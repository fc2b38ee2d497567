/* An application and the workload that was fitted to it, side by side. */
#pragma once

#include "workloads/fit/fit.h"

char *fit_report_text(const struct fit *fit);
