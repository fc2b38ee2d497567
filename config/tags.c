#include "config/tags.h"

#include "config/limits.h"

#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

DEFINE_FIELDS(tag, {"", offsetof(struct tag, value), .type = FIELD_TEXT});
DEFINE_FIELDS(tags, {"", .type = FIELD_MAP, &tag_fields});

static bool have_one_key(const char *a, const char *b)
{
    return strncmp(a, b, strcspn(a, "=") + 1) == 0;
}

bool tags_check(const struct strings *typed, bool is_filter, struct error *error)
{
    if (typed->count > MAX_TAGS)
        return refuse(error, "too-large", "--tag is given %zu times, above the limit of %d",
                      typed->count, MAX_TAGS);
    EACH(item, *typed) {
        const char *text = *item;
        const size_t key_length = strspn(text, KEY_LETTERS);
        if (key_length == 0 || text[key_length] != '=')
            return refuse(
                error, "bad-value",
                "--tag: '%.80s' is not KEY=VALUE, with a key of letters, digits and _ - .", text);
        const size_t value_length = strlen(text + key_length + 1);
        if (value_length == 0)
            return refuse(error, "bad-value", "--tag: '%.80s' has no value; write it as KEY=VALUE",
                          text);
        if (key_length > MAX_TAG_KEY_BYTES || value_length > MAX_TAG_BYTES)
            return refuse(error, "too-large",
                          "--tag: '%.40s...' is too long; a key may have %d bytes and a value %d",
                          text, MAX_TAG_KEY_BYTES, MAX_TAG_BYTES);
        for (char **earlier = typed->items; earlier < item; earlier++)
            if (!is_filter && have_one_key(text, *earlier) && !text_equal(text, *earlier))
                return refuse(error, "bad-value",
                              "--tag: '%.80s' and '%.80s' have the same key; give each key once",
                              *earlier, text);
    }
    return true;
}

/* The tag that has the key of KEY=VALUE, or NULL. */
static struct tag *find_tag(struct tags tags, const char *text)
{
    AUTO_FREE char *key = xstrndup(text, strcspn(text, "="));
    EACH(tag, tags)
        if (text_equal(tag->key, key))
            return tag;
    return NULL;
}

void tags_update(struct tags *tags, const struct strings *typed)
{
    EACH(text, *typed) {
        struct tag *tag = find_tag(*tags, *text);
        if (!tag) {
            tag = APPEND(*tags);
            tag->key = xstrndup(*text, strcspn(*text, "="));
        }
        free(tag->value);
        tag->value = xstrdup(strchr(*text, '=') + 1);
    }
}

bool tags_match(struct tags tags, const struct strings *filter)
{
    EACH(wanted, *filter) {
        const struct tag *tag = find_tag(tags, *wanted);
        if (!tag || !tag->value)
            return false;
        bool matches = false;
        EACH(other, *filter)
            if (have_one_key(*wanted, *other) &&
                text_stored_as(strchr(*other, '=') + 1, tag->value))
                matches = true;
        if (!matches)
            return false;
    }
    return true;
}

char *tags_text(struct tags tags)
{
    AUTO(strings) parts = {0};
    EACH(tag, tags)
        strings_addf(&parts, "%s=%s", tag->key, text_or(tag->value, ""));
    return strings_join(&parts, ", ");
}

char *tags_value(struct tags tags, const char *key)
{
    EACH(tag, tags)
        if (text_equal(tag->key, key))
            return tag->value;
    return NULL;
}
