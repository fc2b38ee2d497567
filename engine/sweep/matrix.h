/* A sweep's variants, and the order of its cells. */
#pragma once

#include "engine/provision/recipe.h"

#define MOST_VARIANTS 100

struct variant {
    char *label;
    char *folder;         /* a mount that exists already; NULL if it is built from `recipe` */
    struct recipe recipe; /* without devices or mount point; points into the settings */
};

struct matrix {
    struct variant variants[MOST_VARIANTS];
    size_t count, repeats;
};

/* Fills a zeroed matrix, which the caller frees either way. */
bool matrix_make(struct matrix *matrix, const struct settings *settings, struct error *error);
void matrix_free(struct matrix *matrix);

/* Each repeat runs every variant once, and starts further along, so that drift favours none. */
const struct variant *matrix_variant_of(const struct matrix *matrix, size_t cell);

static inline size_t matrix_cells(const struct matrix *matrix)
{
    return matrix->count * matrix->repeats;
}
