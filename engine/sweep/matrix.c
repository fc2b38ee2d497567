#include "engine/sweep/matrix.h"

#include "config/base/files.h"
#include "config/settings.h"
#include "workloads/random.h"

/* The values of one option, or of one tunable. */
struct axis {
    enum variant_key key;
    char *tunable;
    struct strings values, words; /* as variant_choose takes them, and as a label has them */
};
DECLARE_LIST(axes, struct axis);

static void axes_free(struct axes *axes)
{
    EACH(axis, *axes) {
        free(axis->tunable);
        strings_free(&axis->values);
        strings_free(&axis->words);
    }
    free(axes->items);
}

static void add_value(struct axes *axes, enum variant_key key, const char *tunable,
                      const char *value, const char *word)
{
    struct axis *axis =
        FIND(each, *axes, each->key == key && (!tunable || text_equal(each->tunable, tunable)));
    if (!axis)
        *(axis = APPEND(*axes)) = (struct axis){key, .tunable = text_clone(tunable)};
    strings_add(&axis->values, value);
    strings_add(&axis->words, word);
}

static bool add_text(struct axes *axes, enum variant_key key, const char *text, struct error *error)
{
    const char *equals = strchr(text, '=');
    if (key == KEY_DIR && (!equals || equals == text))
        return refuse(error, "bad-value", "--dir: '%s' is not LABEL=DIR", text);
    if (key < KEY_QUEUE) {
        AUTO_FREE char *word = key == KEY_DIR ? xstrndup(text, (size_t)(equals - text))
                                              : xstrdup(*text ? text : "defaults");
        add_value(axes, key, NULL, key == KEY_DIR ? equals + 1 : text, word);
        return true;
    }
    AUTO(variant) alone = {0};
    if (!variant_choose(&alone, key, text, error))
        return false;
    const struct tuning *tuning = alone.tunings.items;
    AUTO_FREE char *word = xasprintf(
        "%s=%s", tuning->name + (key == KEY_QUEUE ? strlen(QUEUE_PREFIX) : 0), tuning->value);
    add_value(axes, key, tuning->name, text, word);
    return true;
}

static bool find_axes(struct axes *axes, const struct settings *settings, struct error *error)
{
    const struct strings *const given[KEY_COUNT] = {
        &settings->dirs,          &settings->fs,       &settings->chunk,  &settings->mkfs_options,
        &settings->mount_options, &settings->io_modes, &settings->queues, &settings->sysctls};
    return ALL(for (enum variant_key key = 0; key < KEY_COUNT; key++) EACH(text, *given[key]),
               add_text(axes, key, *text, error));
}

/* Gives a new variant the values of that combination, and appends the words for those that vary. */
static struct variant *add_variant(struct matrix *matrix, struct axes axes, size_t combination,
                                   struct strings *words, struct error *error)
{
    struct variant *variant = APPEND(matrix->variants);
    size_t stride = FOLD(size_t, 1, EACH(axis, axes), so_far * axis->values.count);
    EACH(axis, axes) {
        stride /= axis->values.count;
        const size_t index = combination / stride % axis->values.count;
        if (!variant_choose(variant, axis->key, axis->values.items[index], error))
            return NULL;
        if (axis->values.count > 1)
            strings_add(words, axis->words.items[index]);
    }
    return variant;
}

/* The label names what varies; or the folder or the file system, if nothing does. */
static bool add_combination(struct matrix *matrix, struct axes axes, size_t combination,
                            struct error *error)
{
    AUTO(strings) words = {0};
    struct variant *variant = add_variant(matrix, axes, combination, &words, error);
    if (!variant || !variant_finish(variant, error))
        return false;
    const struct axis *folders = FIND(axis, axes, axis->key == KEY_DIR);
    variant->label = words.count ? strings_join(&words, " ")
                                 : xstrdup(folders ? folders->words.items[0] : variant->recipe.fs);
    return true;
}

/* The other options are its defaults. */
static bool add_spelled_out(struct matrix *matrix, struct axes axes, const char *text,
                            struct error *error)
{
    const struct axis *varying = FIND(axis, axes, axis->values.count > 1);
    if (varying)
        return refuse(
            error, "conflicting-options",
            "beside --variant, --%s is the default for every variant, and can have only one value",
            variant_key_names[varying->key]);
    struct variant *variant = add_variant(matrix, axes, 0, NULL, error);
    return variant && variant_spell_out(variant, text, error) &&
           (variant_finish(variant, error) || fail_at(error, "--variant %.80s", variant->label));
}

static bool add_variants(struct matrix *matrix, const struct settings *settings,
                         struct error *error)
{
    AUTO(axes) axes = {0};
    if (!find_axes(&axes, settings, error))
        return false;
    const size_t combinations =
        FOLD(size_t, 1, EACH(axis, axes), MIN(so_far * axis->values.count, MOST_VARIANTS + 1));
    if (MAX(combinations, settings->variants.count) > MOST_VARIANTS)
        return refuse(error, "too-large", "a sweep has at most %d variants", MOST_VARIANTS);
    if (settings->variants.count)
        return ALL(EACH(text, settings->variants), add_spelled_out(matrix, axes, *text, error));
    return ALL(for (size_t number = 0; number < combinations; number++),
               add_combination(matrix, axes, number, error));
}

static bool check_variants(const struct matrix *matrix, const struct settings *settings,
                           struct error *error)
{
    const struct variants variants = matrix->variants;
    char *const *folder = FIND(operand, settings->devices, is_folder(*operand));
    if (folder)
        return refuse(
            error, "bad-arguments",
            "%s is a folder, and a sweep's arguments are devices to format; use --dir LABEL=%s",
            *folder, *folder);
    if (settings->devices.count && (settings->image_bytes || matrix->on_folders))
        return refuse(error, "bad-arguments",
                      "'%.80s' would be a device to format, but give a sweep one of: DEVICE..., "
                      "--image SIZE, or --dir LABEL=DIR; repeat an option for each of its values",
                      settings->devices.items[0]);
    if ((settings->devices.count > 0) + (settings->image_bytes > 0) + matrix->on_folders != 1)
        return refuse(
            error, "missing-option",
            "give a sweep one of: DEVICE..., --image SIZE, or --dir LABEL=DIR for each mount");
    EACH(variant, variants) {
        if (matrix->on_folders && !variant->folder)
            return refuse(error, "conflicting-options",
                          "--variant %.80s has no dir, and others have", variant->label);
        if (FIND(other, variants, text_equal(other->label, variant->label)) != variant)
            return refuse(error, "given-twice",
                          "the variant '%s' is given twice; --repeat sets the number of runs",
                          variant->label);
        /* A sweep that has begun goes on as it is. */
        if (settings->devices.count < 2 && variant->texts[KEY_CHUNK] && !settings->resume)
            return refuse(error, "no-effect",
                          "--chunk makes no difference without several devices to stripe over");
    }
    const bool gated = settings_given(settings, SETTING(fail_if_worse_percent));
    return variants.count > 1 || (!gated && matrix->repeats) ||
           refuse(error, "needs-two-variants", "%s needs two variants",
                  gated ? "--fail-if-worse" : "--until");
}

bool matrix_make(struct matrix *matrix, const struct settings *settings, struct error *error)
{
    if (!add_variants(matrix, settings, error))
        return false;
    matrix->repeats = settings->until_percent > 0 ? 0 : settings->repeat;
    matrix->on_folders = ANY(EACH(variant, matrix->variants), variant->folder);
    EACH(variant, matrix->variants)
        matrix->families += matrix_family_of(matrix, variant) == variant;
    return check_variants(matrix, settings, error);
}

void matrix_free(struct matrix *matrix)
{
    EACH(variant, matrix->variants)
        variant_free(variant);
    free(matrix->variants.items);
}

const struct variant *matrix_family_of(const struct matrix *matrix, const struct variant *variant)
{
    return FIND(other, matrix->variants, variants_can_share(other, variant));
}

bool matrix_remounts(const struct matrix *matrix, const struct variant *variant)
{
    return !matrix->on_folders &&
           ANY(EACH(other, matrix->variants),
               variants_can_share(other, variant) &&
                   !text_equal(other->recipe.mount_options, variant->recipe.mount_options));
}

const struct variant *matrix_variant_of(const struct matrix *matrix, size_t cell)
{
    const size_t count = matrix->variants.count;
    const size_t repeat = cell / count;
    const size_t shift = count >= matrix->repeats ? repeat * count / matrix->repeats : repeat;
    return &matrix->variants.items[(cell + shift) % count];
}

static int compare_places(const void *a, const void *b, void *places)
{
    const uint64_t first = ((const uint64_t *)places)[*(const uint64_t *)a];
    const uint64_t second = ((const uint64_t *)places)[*(const uint64_t *)b];
    return (first > second) - (first < second);
}

struct counts matrix_shuffled(const struct matrix *matrix, uint64_t key)
{
    struct counts order = {0};
    uint64_t draws[MOST_VARIANTS];
    uint64_t places[MOST_VARIANTS];
    for (size_t i = 0; i < matrix->variants.count; i++) {
        const struct variant *family = matrix_family_of(matrix, &matrix->variants.items[i]);
        draws[i] = random_next(&key);
        places[i] = draws[family - matrix->variants.items] << 32 | draws[i] >> 32;
        *APPEND(order) = i;
    }
    if (order.count)
        qsort_r(order.items, order.count, sizeof *order.items, compare_places, places);
    return order;
}
