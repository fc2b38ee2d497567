#include "workloads/payload.h"

#include <endian.h>
#include <sys/random.h>

#include "workloads/random.h"
#include "workloads/workload.h"

enum { LANES = 4, VECTORS = 2 };

typedef uint64_t lanes __attribute__((vector_size(LANES * sizeof(uint64_t))));

_Static_assert(__BYTE_ORDER == __LITTLE_ENDIAN, "the block format is little-endian");

/* Eight xorshift128+ generators (Vigna) side by side. The compiler turns the one source into
 * whatever vector instructions the calling function may use, so all paths give the same bytes. */
static inline __attribute__((always_inline)) void stream_block(uint64_t seed, unsigned char *block)
{
    uint64_t words[2 * VECTORS * LANES];
    EACH_IN_ARRAY(word, words)
        *word = random_next(&seed);
    lanes older[VECTORS];
    lanes newer[VECTORS];
    memcpy(older, words, sizeof older);
    memcpy(newer, words + COUNT_OF(words) / 2, sizeof newer);
    for (size_t at = 0; at < BLOCK_BYTES; at += sizeof older) {
#pragma GCC unroll 2
        for (size_t v = 0; v < VECTORS; v++) {
            const lanes output = older[v] + newer[v];
            const lanes shifted = older[v] ^ older[v] << 23;
            older[v] = newer[v];
            newer[v] = shifted ^ older[v] ^ shifted >> 18 ^ older[v] >> 5;
            memcpy(block + at + v * sizeof output, &output, sizeof output);
        }
    }
}

static void stream_portable(uint64_t seed, unsigned char *block)
{
    stream_block(seed, block);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void stream_avx2(uint64_t seed, unsigned char *block)
{
    stream_block(seed, block);
}
#endif

typedef void stream_function(uint64_t seed, unsigned char *block);

static stream_function *stream_for(enum payload_path path)
{
#ifdef __x86_64__
    if (path == PAYLOAD_FASTEST && __builtin_cpu_supports("avx2"))
        return stream_avx2;
#endif
    (void)path;
    return stream_portable;
}

struct header {
    uint64_t nonce, masked_identity, masked_offset;
};

static struct header header_for(uint64_t nonce, struct payload_place place)
{
    return (struct header){nonce, place.file_identity ^ random_mix(nonce + GOLDEN_RATIO_64),
                           place.offset_bytes ^ random_mix(nonce + 2 * GOLDEN_RATIO_64)};
}

static void make_block(stream_function *stream, uint64_t nonce, struct payload_place place,
                       unsigned char *block)
{
    const struct header header = header_for(nonce, place);
    stream(random_mix(header.masked_identity) ^ header.masked_offset, block);
    const size_t zeros = (size_t)BLOCK_BYTES * place.compress_percent / 100;
    memset(block + BLOCK_BYTES - zeros, 0, zeros);
    memcpy(block, &header, sizeof header);
}

bool payload_header_matches(struct payload_place place,
                            const unsigned char header[PAYLOAD_HEADER_BYTES])
{
    struct header found;
    memcpy(&found, header, sizeof found);
    const struct header expected = header_for(found.nonce, place);
    return found.masked_identity == expected.masked_identity &&
           found.masked_offset == expected.masked_offset;
}

struct payload_source payload_source_new(void)
{
    struct payload_source source = {0};
    if (getentropy(&source.nonces, sizeof source.nonces) < 0)
        abort();
    return source;
}

void payload_fill(struct payload_source *source, struct payload_place place, void *buffer,
                  size_t size_bytes)
{
    stream_function *stream = stream_for(source->path);
    for (size_t at = 0; at < size_bytes; at += BLOCK_BYTES, place.offset_bytes += BLOCK_BYTES)
        make_block(stream, random_next(&source->nonces), place, (unsigned char *)buffer + at);
}

bool payload_verify(struct payload_place place, const void *buffer, size_t size_bytes,
                    uint64_t *wrong_offset_bytes)
{
    stream_function *stream = stream_for(PAYLOAD_FASTEST);
    unsigned char expected[BLOCK_BYTES] __attribute__((aligned(64)));
    for (size_t at = 0; at < size_bytes; at += BLOCK_BYTES, place.offset_bytes += BLOCK_BYTES) {
        const unsigned char *block = (const unsigned char *)buffer + at;
        uint64_t nonce = 0;
        memcpy(&nonce, block, sizeof nonce);
        make_block(stream, nonce, place, expected);
        if (memcmp(block, expected, MIN(BLOCK_BYTES, size_bytes - at)) != 0) {
            *wrong_offset_bytes = place.offset_bytes;
            return false;
        }
    }
    return true;
}
