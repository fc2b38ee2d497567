/* Strings and lists of strings. Text is UTF-8 throughout. */
#pragma once

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "config/base/memory.h"

/* Owns its items. A list that is not empty ends in NULL, so it can serve as an argv. */
struct strings {
    char **items;
    size_t count;
};

void strings_add(struct strings *list, const char *text);
PRINTF_LIKE(2) void strings_addf(struct strings *list, const char *format, ...);
void strings_take(struct strings *list, char *text); /* which the list then owns */
void strings_add_once(struct strings *list, const char *text);
void strings_extend(struct strings *list, const struct strings *more);
bool strings_contain(const struct strings *list, const char *text);
char *strings_join(const struct strings *list, const char *separator);
/* Each on one line of its own, whatever it holds. */
char *strings_as_lines(const struct strings *list);
void strings_free(struct strings *list);

/* Appends the non-empty pieces of `text` between any of the `separators`. */
void strings_split(struct strings *list, const char *text, const char *separators);
/* Those pieces as a new list. */
struct strings strings_of(const char *text, const char *separators);
/* Whether `text` is one of the words, which spaces separate. */
bool text_is_one_of(const char *text, const char *words);

/* Cuts the next line off `*rest`, at LF, CRLF or CR. Returns NULL at the end, or for NULL. */
char *text_next_line(char **rest);
char *text_trim(char *text);
char *text_lower_case(const char *text); /* a copy */
void text_copy(char *target, size_t size, const char *source);
bool text_equal(const char *a, const char *b);               /* false if either is NULL */
bool text_starts_with(const char *text, const char *prefix); /* false if `text` is NULL */
bool text_ends_with(const char *text, const char *suffix);
/* The rest of `path` after `folder` and its slash: "" for the folder itself, NULL outside it. */
const char *path_beneath(const char *path, const char *folder);

/* Copies with U+FFFD in place of what JSON, XML or a terminal could not hold as text. */
char *text_printable(const char *text);
/* Likewise, and with spaces in place of tabs and line ends. */
char *text_one_line(const char *text);
/* Any bytes as printable text, with %XX as in a URL; and back. */
char *text_escape(const char *bytes);
char *text_unescape(const char *text);
/* Frees a text that libxml2 made, and returns a copy that free() takes. */
char *take_from_libxml(void *text);
/* Whether `stored`, which has been through text_printable, came from `text`. */
bool text_stored_as(const char *text, const char *stored);

/* How many letters must be added, removed or replaced to make one the other, ignoring case. */
size_t text_distance(const char *a, const char *b);
/* The candidate fewest edits away from `word`, ignoring case; NULL if there is none. */
const char *text_nearest(const char *word, const struct strings *candidates);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static inline const char *text_or(const char *text, const char *otherwise)
{
    return text ? text : otherwise;
}

static inline char *text_clone(const char *text)
{
    return text ? xstrdup(text) : NULL;
}

static inline const char *or_unknown(const char *text)
{
    return text_or(text, "unknown");
}
