/* Setting up rings. */
#pragma once

#include "config/base/error.h"

struct io_uring;
/* A ring for the calling thread alone. Returns 0 or an errno value. `features`, which may be NULL,
 * gets the kernel's. */
int uring_start(struct io_uring *ring, unsigned entries, unsigned completions, unsigned *features);
void uring_end(struct io_uring *ring);

/* Fails, naming the cause, where this process cannot use io_uring. */
bool uring_probe(struct error *error);
