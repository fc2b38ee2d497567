/* A history in each format. */
#pragma once

#include "config/settings_table.h"
#include "reports/history/history.h"

char *history_render(const struct history *history, enum report_format format);
