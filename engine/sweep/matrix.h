/* A sweep's variants, and the order in which it takes them. */
#pragma once

#include "engine/sweep/variant.h"

#define MAX_VARIANTS 100

struct matrix {
    DECLARE_LIST(variants, struct variant) variants;
    size_t repeats, cells; /* both 0 in a sweep of slices */
    size_t families;       /* of variants that share a file system or a folder */
    bool on_folders;       /* which exist already */
    bool rebuilds; /* Families take turns on the devices, so each repeat or round builds anew. */
};

/* Fills a zeroed matrix, which the caller frees either way. */
bool matrix_make(struct matrix *matrix, const struct sweep_options *options, struct error *error);
void matrix_free(struct matrix *matrix);

/* Existing mounts all keep their data sets, while file systems that are built take turns. */
static inline size_t matrix_mounts_at_once(const struct matrix *matrix)
{
    return matrix->on_folders ? matrix->families : 1;
}

/* Each repeat runs every variant once, and starts further along, so that drift favours none. */
const struct variant *matrix_variant_of(const struct matrix *matrix, size_t cell);
/* The variants' numbers, shuffled by `key`, with those of a family side by side. */
struct counts matrix_shuffled(const struct matrix *matrix, uint64_t key);
