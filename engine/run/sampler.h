/* A thread that reads the system's counters as a window opens and closes, and notices pauses.
 *
 * The main thread cannot: it may be held up for seconds by a full pipe, a slow results disk or
 * another client, and counters read late give figures that are wrong. */
#pragma once

#include "engine/host/resources.h"
#include "engine/load/window.h"
#include "reports/measure/measurement.h"
#include "reports/system/mount.h"

struct sampler;

/* The mounts must outlive it. */
struct sampler *sampler_start(struct mounts mounts, struct error *error);
/* At first, and after each change to the window. What is counted in its halts is left out. */
void sampler_follow(struct sampler *sampler, const struct window *window);

/* Call once the window has ended and its ops are done. */
struct storage_work sampler_finish(struct sampler *sampler, const struct resources *resources,
                                   struct usage *usage);
void sampler_free(struct sampler *sampler);
