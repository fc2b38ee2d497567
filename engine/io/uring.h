/* The back end that sends transfers through io_uring. */
#pragma once

#include "config/base/error.h"
#include "engine/io/backend.h"

extern const struct backend uring_backend;

/* Fails, naming the cause, where this process cannot use io_uring. */
bool uring_probe(struct error *error);
