/* The system calls for one task of a KV cache. */
#pragma once

#include "engine/kinds/kv_cache/server.h"
#include "engine/load/caller.h"

/* Counts its ops, and a failure as an error. */
bool chunk_calls_make(struct caller *caller, struct kv_task task);
