/* An op on a mount, as system calls. */
#pragma once

#include "engine/io/backend.h"

/* The second gives each thread a ring of its own for its transfers. */
extern const struct backend posix_backend, uring_backend;

/* Moves the request's bytes from `done_bytes` on, once. Returns a count or a negated errno value.
 */
typedef ssize_t transfer_function(void *context, const struct io_request *request,
                                  uint32_t done_bytes);
transfer_function calls_transfer;

/* Returns 0 or an errno value. Short transfers, EINTR and EAGAIN are retried. */
int calls_perform(const struct io_request *request, transfer_function *transfer, void *context);
/* The transfer alone, on a file that is open. */
int calls_transfer_whole(const struct io_request *request, transfer_function *transfer,
                         void *context);
void calls_release(int *fd, struct io_mapping *mapping, bool evicts);
