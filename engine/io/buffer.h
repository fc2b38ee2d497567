/* A thread's transfer buffer: aligned for direct I/O, and backed by memory only as far as it is
 * used. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct buffer {
    char *data;
    size_t ready_bytes;
    void *mapping;
    size_t mapping_bytes;
    bool wants_huge_pages;
};

struct huge_pages {
    uint64_t wanted, granted;
};

/* The memory that a buffer takes when all of it is used. */
size_t buffer_footprint(size_t capacity_bytes, bool is_direct);
/* The addresses that it takes, used or not. */
size_t buffer_address_bytes(size_t capacity_bytes, bool is_direct);
/* Touches no page, so any thread may call it. Returns false if there are no addresses left. */
bool buffer_create(struct buffer *buffer, size_t capacity_bytes, bool is_direct);

/* Takes the page faults now, so that they do not fall into an op's latency. */
void buffer_prepare(struct buffer *buffer, size_t size_bytes);
void buffer_destroy(struct buffer *buffer);

/* Of all the buffers that this process has prepared so far. */
struct huge_pages buffer_huge_pages(void);
