#include "engine/sweep/variant.h"

#include "config/base/words.h"
#include "engine/store/store.h"

const char *const variant_key_names[] = {
    "dir", "fs", "chunk", "mkfs-options", "mount-options", "io", "queue", "sysctl", NULL};

/* These mount options decide how files are laid down, so a data set that was written under others
 * would not show what they do. */
static const char shaping_options[] =
    "compress compress-force nodatacow nodatasum max_inline ssd ssd_spread nossd allocsize inode32 "
    "filestreams sunit swidth swalloc noalign stripe nodelalloc";

bool variant_choose(struct variant *variant, enum variant_key key, const char *text,
                    struct error *error)
{
    if (key < KEY_QUEUE) {
        free(variant->texts[key]);
        variant->texts[key] = xstrdup(text);
    } else if (!tunings_parse(&variant->tunings, text, key == KEY_QUEUE, error)) {
        return fail_at(error, "--%s", variant_key_names[key]);
    }
    return true;
}

/* `text` is a list of KEY=VALUE. */
static bool choose_all(struct variant *variant, const char *text, struct error *error)
{
    AUTO(strings) words = {0};
    bool seen[KEY_COUNT] = {false};
    if (!strings_split_words(&words, text, error))
        return false;
    EACH(word, words) {
        char *name = *word + strspn(*word, "-");
        char *equals = strchr(name, '=');
        if (!equals)
            return fail(error, "'%.80s' is not KEY=VALUE; put quotes around a value with spaces",
                        name);
        *equals = 0;
        unsigned key = 0;
        if (!parse_choice(name, CHOICES(variant_key_names), &key, error))
            return fail(
                error,
                "%s; a tunable is given as in queue=scheduler=none or sysctl=vm.dirty_ratio=10",
                error->message);
        if (key < KEY_QUEUE && seen[key])
            return fail(error, "%s is given twice", name);
        seen[key] = true;
        if (!variant_choose(variant, key, equals + 1, error))
            return false;
    }
    return true;
}

bool variant_spell_out(struct variant *variant, const char *text, struct error *error)
{
    const char *colon = strchrnul(text, ':');
    AUTO_FREE char *label = xstrndup(text, (size_t)(colon - text));
    variant->label = xstrdup(text_trim(label));
    if (!*colon || !*variant->label)
        return refuse(error, "bad-value", "--variant: '%.80s' is not \"LABEL: KEY=VALUE...\"",
                      text);
    if (!choose_all(variant, colon + 1, error))
        return refuse(error, "bad-value", "--variant %.80s: %s", variant->label, error->message);
    return true;
}

static char *family_key_of(const struct recipe *recipe)
{
    AUTO(strings) key = {0};
    strings_addf(&key, "%s %" PRIu64 " %s", recipe->fs, recipe->chunk_bytes, recipe->mkfs_options);
    AUTO(strings) options = strings_of(recipe->mount_options, ",");
    EACH(option, options) {
        AUTO_FREE char *name = xstrndup(*option, strcspn(*option, "="));
        if (text_is_one_of(name, shaping_options))
            strings_add(&key, *option);
    }
    return strings_join(&key, "\n");
}

bool variant_finish(struct variant *variant, struct error *error)
{
    char *const *texts = variant->texts;
    if (texts[KEY_IO] && !parse_choice(texts[KEY_IO], CHOICES(io_mode_names), &variant->io, error))
        return fail_at(error, "--io");
    if (!tunings_check_together(variant->tunings, error))
        return false;
    if (!texts[KEY_DIR]) {
        if (!recipe_choose(&variant->recipe, texts[KEY_FS], texts[KEY_CHUNK],
                           texts[KEY_MKFS_OPTIONS], texts[KEY_MOUNT_OPTIONS], error))
            return false;
        variant->family_key = family_key_of(&variant->recipe);
        return true;
    }
    if (texts[KEY_FS] || texts[KEY_CHUNK] || texts[KEY_MKFS_OPTIONS] || texts[KEY_MOUNT_OPTIONS])
        return refuse(error, "conflicting-options",
                      "--dir takes mounts as they are, so --fs, --chunk, --mkfs-options and "
                      "--mount-options cannot apply; leave them out, or use --image or devices");
    variant->folder = store_for(texts[KEY_DIR])->resolve(texts[KEY_DIR], error);
    if (!variant->folder)
        return fail_at(error, "--dir");
    variant->family_key = xstrdup(variant->folder);
    return true;
}

void variant_free(struct variant *variant)
{
    free(variant->label);
    free(variant->folder);
    free(variant->family_key);
    EACH_IN_ARRAY(text, variant->texts)
        free(*text);
    tunings_free(&variant->tunings);
    tags_free(&variant->choices);
}

bool variant_tunes_page_cache(const struct variant *variant)
{
    EACH(tuning, variant->tunings)
        if (text_equal(tuning->name, READ_AHEAD) || text_starts_with(tuning->name, "vm.dirty"))
            return true;
    return false;
}
