/* A record in Prometheus's text exposition format. docs/history.md lists the metrics. */
#pragma once

#include "reports/record/record.h"

char *prometheus_text(const struct record *record);
