/* A history in each format. */
#pragma once

#include "reports/history/history.h"

char *history_render(const struct history *history, enum report_format format);
