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
#define MAX_DIAGRAM_BYTES (4 * MIB)
#define MAX_DIAGRAMS 8
#define MAX_TAGS 64
#define MAX_TAG_KEY_BYTES 64
#define MAX_TAG_BYTES 1024

#define MAX_READERS 1024
#define MAX_PREFETCH 65536
#define MIN_CHECKPOINT_EVERY_NS (NS_PER_S / 10)

/* Each step of training wakes a thread, and a shorter one would measure that. */
#define MIN_STEP_NS (100 * NS_PER_US)
#define MAX_STEP_NS (3600 * NS_PER_S)

/* Of a name in a workload, with its final NUL. */
#define NAME_SIZE 33
#define MAX_JOB_BYTES (100 * TIB)
