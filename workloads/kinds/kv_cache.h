/* What makes a point of a KV cache valid. RUN_RULES.md gives the sources. */
#pragma once

#include "workloads/inference/traffic.h"
#include "workloads/load_kind.h"
#include "workloads/workload.h"

#define RESTORES_IN_TIME_PERCENT 99
#define MAX_WRITE_WAIT_NS (30 * NS_PER_S)

static inline uint64_t kv_restore_deadline_ns(uint64_t tokens)
{
    return 2 * NS_PER_S + tokens * (NS_PER_S / 10) / 1024;
}

/* A chunk's file is padded to whole blocks, as direct I/O needs. */
static inline uint32_t kv_file_bytes(const struct kv_caching *cache)
{
    return (uint32_t)(divide_up(kv_chunk_bytes(cache), BLOCK_BYTES) * BLOCK_BYTES);
}

/* The threads that stand in for the kernel's write-back, where writes are buffered. */
#define KV_FLUSHERS 16

/* What the forecast for that load reads and writes each second. */
struct byte_rates kv_rates_of(const struct kv_caching *cache, uint32_t load,
                              const struct hit_forecast *hits);
