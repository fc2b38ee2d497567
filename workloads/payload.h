/* File data that neither compresses nor repeats, and of which any block can be verified alone.
 *
 * A block starts with three little-endian 64-bit words: a fresh nonce, then the file's identity
 * and the block's offset, each masked by the nonce. The rest is a random stream seeded by all
 * three, ending in as many zeros as compress-percent asks for. */
#pragma once

#include "config/base/text.h"

#define PAYLOAD_HEADER_BYTES 24

struct payload_place {
    uint64_t file_identity, offset_bytes;
    uint32_t compress_percent;
};

enum payload_path { PAYLOAD_FASTEST, PAYLOAD_PORTABLE };

/* Makes the nonces of one thread. They come from the kernel, not the seed: no run repeats another.
 */
struct payload_source {
    uint64_t nonces;
    enum payload_path path;
};

struct payload_source payload_source_new(void);
/* `buffer` must have room for `size_bytes` rounded up to a whole block. */
void payload_fill(struct payload_source *source, struct payload_place place, void *buffer,
                  size_t size_bytes);
/* From the start of a block; the last may be cut short. On a mismatch, gives the file offset of the
 * first wrong block. */
bool payload_verify(struct payload_place place, const void *buffer, size_t size_bytes,
                    uint64_t *wrong_offset_bytes);
/* Whether a block starts as one written at that place would. */
bool payload_header_matches(struct payload_place place,
                            const unsigned char header[PAYLOAD_HEADER_BYTES]);
