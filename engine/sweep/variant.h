/* One of the things that a sweep compares. */
#pragma once

#include "config/tags.h"
#include "engine/host/tunable.h"
#include "engine/provision/recipe.h"

/* In the order that they have in a label. The first is the slowest to vary. */
enum variant_key {
    KEY_DIR,
    KEY_FS,
    KEY_CHUNK,
    KEY_MKFS_OPTIONS,
    KEY_MOUNT_OPTIONS,
    KEY_IO,
    KEY_QUEUE,
    KEY_SYSCTL,
    KEY_COUNT
};
extern const char *const variant_key_names[]; /* those of their options */

struct variant {
    char *label;
    char *texts[KEY_QUEUE]; /* as given; NULL for the default */
    struct tunings tunings;

    /* variant_finish works these out from the texts. */
    char *folder;         /* in a store that exists already; NULL if it is built from `recipe` */
    struct recipe recipe; /* without devices or mount point */
    enum io_mode io;      /* where it has a text */
    char *family_key;     /* equal for variants that one file system and data set can serve */

    /* matrix_make sets the rest. */
    struct tags choices;          /* its value on each axis that has several */
    const struct variant *family; /* the first variant with that key */
    bool remounts;                /* its family differs in mount options */
};

bool variant_choose(struct variant *variant, enum variant_key key, const char *text,
                    struct error *error);
/* Takes the label and the choices of "LABEL: KEY=VALUE...". */
bool variant_spell_out(struct variant *variant, const char *text, struct error *error);
bool variant_finish(struct variant *variant, struct error *error);
void variant_free(struct variant *variant);

/* Whether it sets a tunable that direct I/O would bypass. */
bool variant_tunes_page_cache(const struct variant *variant);
