/* Who is to blame for a point that fell short. This is the one place that weighs the evidence, and
 * it reads only the point, so the blame rests on nothing that the report does not have. */
#pragma once

#include "reports/measure/point.h"

/* From this share on, CPUs count as used up: bursts already queue behind each other there. */
#define CPU_BOUND_SHARE 0.9
/* A generator with CPUs to spare starts an op within a tenth of this. */
#define LATE_GENERATOR_MS 1.0
/* From this share of an I/O limit on, bursts of the load can have met it. */
#define NEAR_IO_LIMIT_SHARE 0.75

/* LIMIT_NONE if no rate fell short. */
enum limit blame_weigh(const struct point *point);
/* For any invalid point: that limit, or else the latency bound that it broke. */
enum limit blame_why_invalid(const struct point *point);
/* Whether an op failed, or the data was wrong or damaged. */
bool point_met_errors(const struct point *point);

/* What held the generator back, at a point that is blamed on LIMIT_GENERATOR. */
enum generator_cause { CAUSE_GENERATOR, CAUSE_OTHER_PROGRAMS, CAUSE_CPU_QUOTA };
enum generator_cause blame_generator_cause(const struct point *point);
/* The share of the allowed CPUs that other programs and the kernel's own threads used. */
double blame_other_cpu_share(const struct point *point);

/* Whether aiload used nearly all of the CPUs, or one of its threads a whole one. */
bool point_used_up_cpus(const struct point *point);
/* Whether enough of the drives' traffic was not ours to matter. */
bool point_shared_drives(const struct point *point);
/* The words that follow "stopped by". `failure` is the point that met the limit, or NULL. */
const char *blame_in_words(enum limit limit, const struct point *failure);
