/* What others need to know of training: the steps that a window needs, and two messages. */
#pragma once

/* With fewer in a window, one step more or less moves the utilisation by over five points. */
#define MIN_STEPS 20
/* Readers that share a bandwidth finish their batches together, so steps come in bursts of one for
 * each reader. With fewer of those in a window, its edges move the utilisation by over three
 * points. */
#define MIN_BURSTS 4

#define NEEDS_TRAINING_ELEMENT                                                                     \
    "it applies to accelerators, so the workload needs a <training>; add one, or remove this"
#define NEEDS_TRAINING_WORKLOAD                                                                    \
    "%s is for a training workload, and %s has no <training>; aiload workloads lists those that "  \
    "do"
