/* The language models that a user can name, for checkpoints, loading and a KV cache alike. */
#pragma once

#include "config/base/units.h"

/* Far above real use. */
#define MAX_CHECKPOINT_BYTES (1024 * TIB)

struct language_model {
    const char *name;
    double checkpoint_gibibytes; /* 0 where the user must give a size */
    uint64_t kv_bytes_per_token; /* 0 where none is published */
};
extern const struct language_model models[]; /* up to a row without a name */

enum model_part { MODEL_CHECKPOINT, MODEL_WEIGHTS };

/* Reads a model's name, or a size. */
bool model_parse_size(const char *text, enum model_part part, uint64_t *bytes, struct error *error);
bool model_parse_kv_bytes(const char *name, uint64_t *bytes_per_token, struct error *error);

/* The name of the model whose part has about that size; NULL if there is none. */
const char *model_of_size(enum model_part part, double bytes);
/* "llama3-8b (104.7 GiB)", or else the size alone. */
struct label model_size_text(enum model_part part, uint64_t bytes);
/* NULL if there is none. */
const char *model_with_kv_bytes(uint64_t bytes_per_token);
