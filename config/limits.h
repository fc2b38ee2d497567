/* Bounds far above real use. Input beyond them is refused before any work. */
#pragma once

#include "config/base/units.h"

#define MAX_JOBS 100000
#define MAX_POINTS 1000
#define MAX_STREAMS 4000000
#define MAX_PHASE_SECONDS 604800 /* a week */
#define MAX_INPUT_BYTES MIB
#define MAX_TRACE_LINE_BYTES (64 * MIB)
#define MAX_RESULT_BYTES (256 * MIB)

#define MAX_READERS 1024
#define MAX_PREFETCH 65536
#define LEAST_CHECKPOINT_EVERY_NS (NS_PER_S / 10)
