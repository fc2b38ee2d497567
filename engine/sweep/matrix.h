/* A sweep's variants, and the order in which it takes them. */
#pragma once

#include "config/settings.h"
#include "engine/sweep/variant.h"

#define MOST_VARIANTS 100

struct matrix {
    DECLARE_LIST(variants, struct variant) variants;
    size_t repeats;  /* 0 where it takes slices, and so has no cells */
    size_t families; /* of variants that share a file system or a folder */
    bool on_folders; /* which exist already */
};

/* Fills a zeroed matrix, which the caller frees either way. */
bool matrix_make(struct matrix *matrix, const struct settings *settings, struct error *error);
void matrix_free(struct matrix *matrix);

/* The first variant that can share with this one. */
const struct variant *matrix_family_of(const struct matrix *matrix, const struct variant *variant);
/* Whether its family differs in mount options, so that each must be mounted for itself. */
bool matrix_remounts(const struct matrix *matrix, const struct variant *variant);

/* Each repeat runs every variant once, and starts further along, so that drift favours none. */
const struct variant *matrix_variant_of(const struct matrix *matrix, size_t cell);
/* The variants' numbers, shuffled by `key`, with those of a family side by side. */
struct counts matrix_shuffled(const struct matrix *matrix, uint64_t key);

/* Whether families take turns on the devices, so that each repeat or round builds them anew. */
static inline bool matrix_rebuilds(const struct matrix *matrix)
{
    return !matrix->on_folders && matrix->families > 1;
}

static inline size_t matrix_cells(const struct matrix *matrix)
{
    return matrix->variants.count * matrix->repeats;
}
