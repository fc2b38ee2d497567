/* The training loop of one client: its accelerators, which step together, and the readers that feed
 * them. RUN_RULES.md describes it.
 *
 * A step takes no thread. Its times follow from when its batch was complete, so a thread that wakes
 * late never counts as a stall. All the pools that hold its streams share one lock. */
#pragma once

#include <pthread.h>

#include "engine/load/stream.h"

struct trainer;

struct trainer *trainer_new(const struct workload *workload, uint32_t accelerators, uint64_t seed,
                            uint32_t sharing_jobs);
void trainer_free(struct trainer *trainer);
pthread_mutex_t *trainer_lock(struct trainer *trainer);

/* These give a stream its source, before it begins. `place` is that of its job among those that
 * share their files. There is one stepper, which issues no op but wakes when a step is due. */
void trainer_add_reader(struct trainer *trainer, struct stream *stream, uint32_t place);
void trainer_add_stepper(struct trainer *trainer, struct stream *stream);
bool trainer_has_stepper(const struct trainer *trainer);

/* Before it begins: a step must also wait for the batches of other clients. */
void trainer_await_others(struct trainer *trainer);

/* The rest take the lock themselves. The first gives the times at which the next batches, after
 * those that all clients have agreed on, were complete here, or NEVER. The second takes the latest
 * such times of any client. */
void trainer_list_ready(struct trainer *trainer, uint64_t *ready_ns, size_t count);
void trainer_learn_ready(struct trainer *trainer, const uint64_t *ready_ns, size_t count,
                         uint64_t now_ns);

bool trainer_has_stepped(struct trainer *trainer, uint64_t now_ns);
/* The time of the window that has gone on steps so far. */
uint64_t trainer_stepping_ns(struct trainer *trainer, uint64_t now_ns);
/* Once its pools are done: the same for one second of the timeline. */
double trainer_stepping_s(struct trainer *trainer, uint64_t second);
