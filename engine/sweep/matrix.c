#include "engine/sweep/matrix.h"

#include "config/settings.h"

enum { FS, CHUNK, MKFS_OPTIONS, MOUNT_OPTIONS, DIMENSIONS };

static struct variant *add_variant(struct matrix *matrix, const char *label, struct error *error)
{
    for (size_t i = 0; i < matrix->count; i++) {
        if (text_equal(matrix->variants[i].label, label)) {
            refuse(error, "the variant '%s' is given twice; --repeat sets the number of runs",
                   label);
            return NULL;
        }
    }
    if (matrix->count == MOST_VARIANTS) {
        refuse(error, "a sweep has at most %d variants", MOST_VARIANTS);
        return NULL;
    }
    matrix->variants[matrix->count].label = xstrdup(label);
    return &matrix->variants[matrix->count++];
}

static bool add_folder(struct matrix *matrix, const char *text, struct error *error)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return refuse(error, "--dir: '%s' is not LABEL=DIR", text);
    AUTO_FREE char *label = xstrndup(text, (size_t)(equals - text));
    struct variant *variant = add_variant(matrix, label, error);
    if (!variant)
        return false;
    variant->folder = realpath(equals + 1, NULL);
    return variant->folder ||
           refuse(error, "--dir: cannot use %s: %s", equals + 1, strerror(errno));
}

/* The label names what varies, or the file system if nothing does. */
static bool add_combination(struct matrix *matrix, const struct strings *const *dimensions,
                            size_t number, struct error *error)
{
    const char *values[DIMENSIONS] = {NULL};
    for (int d = DIMENSIONS - 1; d >= 0; d--) {
        values[d] =
            dimensions[d]->count ? dimensions[d]->items[number % dimensions[d]->count] : NULL;
        number /= MAX(dimensions[d]->count, 1);
    }
    struct recipe recipe = {0};
    if (!recipe_choose(&recipe, values[FS], values[CHUNK], values[MKFS_OPTIONS],
                       values[MOUNT_OPTIONS], error))
        return false;
    AUTO(strings) words = {0};
    for (int d = 0; d < DIMENSIONS; d++)
        if (dimensions[d]->count > 1)
            strings_add(&words, values[d] && *values[d] ? values[d] : "defaults");
    AUTO_FREE char *label = strings_join(&words, " ");
    struct variant *variant = add_variant(matrix, words.count ? label : recipe.fs, error);
    if (variant)
        variant->recipe = recipe;
    return variant != NULL;
}

bool matrix_make(struct matrix *matrix, const struct settings *settings, struct error *error)
{
    const struct strings *const dimensions[DIMENSIONS] = {
        &settings->fs, &settings->chunk, &settings->mkfs_options, &settings->mount_options};
    size_t combinations = 1;
    size_t values = 0;
    for (int d = 0; d < DIMENSIONS; d++) {
        combinations *= MAX(dimensions[d]->count, 1);
        values += dimensions[d]->count;
    }
    matrix->repeats = settings->repeat;
    if ((settings->devices.count > 0) + (settings->image_bytes > 0) + (settings->dirs.count > 0) !=
        1)
        return refuse(
            error,
            "give a sweep one of: DEVICE..., --image SIZE, or --dir LABEL=DIR for each mount");
    if (settings->dirs.count && values)
        return refuse(error, "--dir takes mounts as they are, so --fs, --chunk, --mkfs-options and "
                             "--mount-options cannot apply");
    if (settings->chunk.count > 1 && settings->devices.count < 2)
        return refuse(error, "--chunk makes no difference without several devices to stripe over");
    if (settings_given(settings, SETTING(fail_if_worse_percent)) &&
        MAX(settings->dirs.count, combinations) < 2)
        return refuse(error, "--fail-if-worse needs two variants");
    EACH(dir, settings->dirs)
        if (!add_folder(matrix, *dir, error))
            return false;
    return ALL(for (size_t number = 0; !settings->dirs.count && number < combinations; number++),
               add_combination(matrix, dimensions, number, error));
}

void matrix_free(struct matrix *matrix)
{
    for (size_t i = 0; i < matrix->count; i++) {
        free(matrix->variants[i].label);
        free(matrix->variants[i].folder);
    }
}

const struct variant *matrix_variant_of(const struct matrix *matrix, size_t cell)
{
    const size_t repeat = cell / matrix->count;
    const size_t shift =
        matrix->count >= matrix->repeats ? repeat * matrix->count / matrix->repeats : repeat;
    return &matrix->variants[(cell + shift) % matrix->count];
}
