/* An op on a bucket, as the requests that it takes. This is the bucket's exchanger. */
#pragma once

#include "engine/io/exchange.h"

/* As Mountpoint and the PyTorch connector have it. */
#define PART_BYTES (8 * MIB)

/* The size of each part but the last, in an upload of that size. */
uint64_t task_upload_part_bytes(uint64_t size_bytes);

extern const struct exchanger bucket_exchanger;
