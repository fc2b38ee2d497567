#include "config/tags.h"

#include "config/limits.h"

#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

const struct field_table tag_fields = {
    sizeof(struct tag),
    (const struct field[]){{"", offsetof(struct tag, value), .type = FIELD_TEXT}, {0}}, NULL};
DEFINE_FIELDS(tags, {"", .type = FIELD_MAP, &tag_fields});

static bool have_one_key(const char *a, const char *b)
{
    return strncmp(a, b, strcspn(a, "=") + 1) == 0;
}

static bool check_tag(const char *text, struct error *error)
{
    const size_t key_length = strspn(text, KEY_LETTERS);
    if (key_length == 0 || text[key_length] != '=')
        return refuse(error, "bad-value",
                      "--tag: '%.80s' is not KEY=VALUE, with a key of letters, digits and _ - .",
                      text);
    if (!text[key_length + 1])
        return refuse(error, "bad-value", "--tag: '%.80s' has no value", text);
    return (key_length <= MAX_TAG_KEY_BYTES && strlen(text + key_length + 1) <= MAX_TAG_BYTES) ||
           refuse(error, "too-large",
                  "--tag: '%.40s...' is too long; a key may have %d bytes and a value %d", text,
                  MAX_TAG_KEY_BYTES, MAX_TAG_BYTES);
}

bool tags_check(const struct strings *typed, bool is_filter, struct error *error)
{
    if (typed->count > MAX_TAGS)
        return refuse(error, "too-large", "--tag is given %zu times, above the limit of %d",
                      typed->count, MAX_TAGS);
    EACH(text, *typed) {
        if (!check_tag(*text, error))
            return false;
        char **first = FIND(other, *typed, have_one_key(*text, *other));
        if (!is_filter && !text_equal(*first, *text))
            return refuse(error, "bad-value",
                          "--tag: '%.80s' and '%.80s' have one key; give each once", *first, *text);
    }
    return true;
}

void tags_update(struct tags *tags, const struct strings *typed)
{
    EACH(text, *typed) {
        AUTO_FREE char *key = xstrndup(*text, strcspn(*text, "="));
        struct tag *tag = FIND(known, *tags, text_equal(known->key, key));
        if (!tag)
            (tag = APPEND(*tags))->key = xstrdup(key);
        free(tag->value);
        tag->value = xstrdup(*text + strlen(key) + 1);
    }
}

static bool has_tag(struct tags tags, const char *text)
{
    AUTO_FREE char *key = xstrndup(text, strcspn(text, "="));
    return ANY(EACH(tag, tags), text_equal(tag->key, key) && tag->value &&
                                    text_stored_as(text + strlen(key) + 1, tag->value));
}

bool tags_match(struct tags tags, const struct strings *filter)
{
    EACH(wanted, *filter)
        if (!ANY(EACH(other, *filter), have_one_key(*wanted, *other) && has_tag(tags, *other)))
            return false;
    return true;
}

char *tags_text(struct tags tags)
{
    AUTO(strings) parts = {0};
    EACH(tag, tags)
        strings_addf(&parts, "%s=%s", tag->key, text_or(tag->value, ""));
    return strings_join(&parts, ", ");
}
