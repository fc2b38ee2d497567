#include "config/base/words.h"

void words_add(struct strings *list, const char *const *words)
{
    for (; *words; words++)
        strings_add(list, *words);
}

bool strings_split_words(struct strings *list, const char *text, struct error *error)
{
    AUTO_FREE char *word = xstrdup(text);
    for (text += strspn(text, " \t"); *text; text += strspn(text, " \t")) {
        size_t length = 0;
        char quote = 0;
        for (; *text && (quote || !isblank((unsigned char)*text)); text++) {
            if (*text == quote)
                quote = 0;
            else if (!quote && (*text == '"' || *text == '\''))
                quote = *text;
            else
                word[length++] = *text;
        }
        if (quote)
            return refuse(error, "open-quote", "a %c quote is not closed", quote);
        strings_take(list, xstrndup(word, length));
    }
    return true;
}

/* $'...', since plain quotes would leave a line end, or bytes that are not text, in the line. */
static char *shell_word_in_octal(const char *word)
{
    char *quoted = xcalloc(strlen(word) + 1, 4);
    char *end = stpcpy(quoted, "$'");
    for (const unsigned char *at = (const unsigned char *)word; *at; at++)
        end += sprintf(end, *at < ' ' || *at > '~' || strchr("'\\", *at) ? "\\%03o" : "%c", *at);
    *end = '\'';
    return quoted;
}

static char *shell_word(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    if (*word && !word[strspn(word, plain)])
        return xstrdup(word);
    AUTO_FREE char *line = text_one_line(word);
    if (!text_equal(line, word))
        return shell_word_in_octal(word);
    char *quoted = xcalloc(strlen(word) + 1, 4);
    char *end = stpcpy(quoted, "'");
    for (; *word; word++)
        end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
    *end = '\'';
    return quoted;
}

char *strings_as_command(const struct strings *words)
{
    AUTO(strings) quoted = {0};
    EACH(word, *words)
        strings_take(&quoted, shell_word(*word));
    return strings_join(&quoted, " ");
}
