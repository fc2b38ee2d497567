#include "engine/sweep/matrix.h"

#include "config/base/files.h"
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

static struct axis *axis_of(struct axes *axes, enum variant_key key, const char *tunable)
{
    EACH(axis, *axes)
        if (axis->key == key && (!tunable || text_equal(axis->tunable, tunable)))
            return axis;
    struct axis *axis = APPEND(*axes);
    axis->key = key;
    axis->tunable = text_clone(tunable);
    return axis;
}

static bool add_value(struct axes *axes, enum variant_key key, const char *text,
                      struct error *error)
{
    AUTO(variant) alone = {0};
    if (!variant_choose(&alone, key, text, error))
        return false;
    const struct tuning *tuning = alone.tunings.items;
    struct axis *axis = axis_of(axes, key, tuning ? tuning->name : NULL);
    if (tuning) {
        const size_t prefix_length = key == KEY_QUEUE ? strlen(QUEUE_PREFIX) : 0;
        strings_addf(&axis->words, "%s=%s", tuning->name + prefix_length, tuning->value);
    } else if (key == KEY_DIR) {
        const char *equals = strchr(text, '=');
        if (!equals || equals == text)
            return refuse(error, "bad-value", "--dir: '%s' is not LABEL=DIR", text);
        strings_take(&axis->words, xstrndup(text, (size_t)(equals - text)));
        text = equals + 1;
    } else {
        strings_add(&axis->words, *text ? text : "defaults");
    }
    strings_add(&axis->values, text);
    return true;
}

/* The label names what varies; or the folder or the file system, if nothing does. */
static bool choose_combination(struct variant *variant, struct axes axes, size_t number,
                               size_t combinations, struct error *error)
{
    AUTO(strings) words = {0};
    size_t stride = combinations;
    EACH(axis, axes) {
        stride /= axis->values.count;
        const size_t index = number / stride % axis->values.count;
        if (!variant_choose(variant, axis->key, axis->values.items[index], error))
            return false;
        if (axis->values.count == 1)
            continue;
        const char *word = axis->words.items[index];
        strings_add(&words, word);
        *APPEND(variant->choices) =
            (struct tag){xstrdup(text_or(axis->tunable, variant_key_names[axis->key])),
                         xstrdup(axis->tunable ? strchr(word, '=') + 1 : word)};
    }
    if (!variant_finish(variant, error))
        return false;
    if (!words.count)
        strings_add(&words, variant->folder ? axes.items[0].words.items[0] : variant->recipe.fs);
    variant->label = strings_join(&words, " ");
    return true;
}

/* The axes give the defaults of a --variant. */
static bool spell_out(struct variant *variant, struct axes axes, const char *text,
                      struct error *error)
{
    EACH(axis, axes) {
        if (axis->values.count > 1)
            return refuse(
                error, "conflicting-options",
                "with --variant, --%s sets the default for every variant, so give it only once",
                variant_key_names[axis->key]);
        if (!variant_choose(variant, axis->key, axis->values.items[0], error))
            return false;
    }
    if (!variant_spell_out(variant, text, error))
        return false;
    if (!variant_finish(variant, error))
        return fail_at(error, "--variant %.80s", variant->label);
    return true;
}

static bool add_variants(struct variants *variants, const struct sweep_options *options,
                         struct error *error)
{
    const struct strings given[KEY_COUNT] = {
        [KEY_DIR] = options->dirs,
        [KEY_FS] = options->fs,
        [KEY_CHUNK] = options->chunk,
        [KEY_MKFS_OPTIONS] = options->mkfs_options,
        [KEY_MOUNT_OPTIONS] = options->mount_options,
        [KEY_IO] = options->io_modes,
        [KEY_QUEUE] = options->queues,
        [KEY_SYSCTL] = options->sysctls,
    };
    AUTO(axes) axes = {0};
    for (enum variant_key key = 0; key < KEY_COUNT; key++)
        EACH(text, given[key])
            if (!add_value(&axes, key, *text, error))
                return false;
    size_t combinations = 1;
    EACH(axis, axes)
        combinations = MIN(combinations * axis->values.count, MAX_VARIANTS + 1);
    if (MAX(combinations, options->variants.count) > MAX_VARIANTS)
        return refuse(error, "too-large",
                      "a sweep can have at most %d variants; give fewer values, or list the "
                      "combinations that matter with --variant",
                      MAX_VARIANTS);
    EACH(text, options->variants)
        if (!spell_out(APPEND(*variants), axes, *text, error))
            return false;
    if (variants->count)
        return true;
    for (size_t number = 0; number < combinations; number++)
        if (!choose_combination(APPEND(*variants), axes, number, combinations, error))
            return false;
    return true;
}

static void find_family(struct variant *variant, struct variants variants)
{
    EACH(other, variants) {
        if (!text_equal(other->family_key, variant->family_key))
            continue;
        if (!variant->family)
            variant->family = other;
        if (!variant->folder &&
            !text_equal(other->recipe.mount_options, variant->recipe.mount_options))
            variant->remounts = true;
    }
}

static bool check_variants(const struct matrix *matrix, const struct sweep_options *options,
                           struct error *error)
{
    const struct strings devices = options->devices;
    EACH(path, devices)
        if (is_folder(*path))
            return refuse(
                error, "bad-arguments",
                "%s is a folder, and a sweep's arguments are devices to format; use --dir LABEL=%s",
                *path, *path);
    if (devices.count && (options->image_bytes || matrix->on_folders))
        return refuse(error, "bad-arguments",
                      "'%.80s' would be taken as a device to format, but a sweep takes only one of "
                      "DEVICE..., --image SIZE and --dir LABEL=DIR. If it is another value of an "
                      "option, repeat the option before it",
                      devices.items[0]);
    if ((devices.count > 0) + (options->image_bytes > 0) + matrix->on_folders != 1)
        return refuse(error, "missing-option",
                      "a sweep needs exactly one kind of storage: give DEVICE... to format, or "
                      "--image SIZE, or --dir LABEL=DIR for each existing mount");
    AUTO(strings) labels = {0};
    EACH(variant, matrix->variants) {
        if (matrix->on_folders && !variant->folder)
            return refuse(error, "conflicting-options",
                          "--variant %.80s has no dir=, but other variants have one; give every "
                          "variant a dir, or none",
                          variant->label);
        if (strings_contain(&labels, variant->label))
            return refuse(error, "given-twice",
                          "the variant '%s' is given twice; --repeat sets the number of runs",
                          variant->label);
        strings_add(&labels, variant->label);
        /* A sweep that has begun goes on as it is. */
        if (devices.count < 2 && variant->texts[KEY_CHUNK] && !options->resume)
            return refuse(
                error, "no-effect",
                "--chunk makes no difference without several devices to stripe over; leave it out");
    }
    if (labels.count < 2 && (options->is_gated || options->until_percent > 0))
        return refuse(error, "needs-two-variants",
                      "%s needs at least two variants to compare; repeat an option such as --fs, "
                      "--mount-options or --dir with another value",
                      options->is_gated ? "--fail-if-worse" : "--until");
    return true;
}

bool matrix_make(struct matrix *matrix, const struct sweep_options *options, struct error *error)
{
    if (!add_variants(&matrix->variants, options, error))
        return false;
    EACH(variant, matrix->variants) {
        find_family(variant, matrix->variants);
        matrix->families += variant->family == variant;
        matrix->on_folders |= variant->folder != NULL;
    }
    matrix->rebuilds = !matrix->on_folders && matrix->families > 1;
    matrix->repeats = options->until_percent > 0 ? 0 : options->repeat;
    matrix->cells = matrix->variants.count * matrix->repeats;
    return check_variants(matrix, options, error);
}

void matrix_free(struct matrix *matrix)
{
    EACH(variant, matrix->variants)
        variant_free(variant);
    free(matrix->variants.items);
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
    uint64_t draws[MAX_VARIANTS];
    uint64_t places[MAX_VARIANTS];
    for (size_t i = 0; i < matrix->variants.count; i++) {
        const struct variant *family = matrix->variants.items[i].family;
        draws[i] = random_next(&key);
        places[i] = draws[family - matrix->variants.items] << 32 | draws[i] >> 32;
        *APPEND(order) = i;
    }
    if (order.count)
        qsort_r(order.items, order.count, sizeof *order.items, compare_places, places);
    return order;
}
