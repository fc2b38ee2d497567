/* The models that a user can name in place of a checkpoint's size. */
#pragma once

struct checkpoint_model {
    const char *name;
    double gibibytes;
};
extern const struct checkpoint_model checkpoint_models[]; /* up to a row without a name */

/* The name of the model whose checkpoint has about that size; NULL if there is none. */
const char *checkpoint_model_of(double bytes);
