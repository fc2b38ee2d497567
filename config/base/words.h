/* Commands as lists of words. No shell ever sees them. */
#pragma once

#include "config/base/error.h"

#define WORDS_ADD(words, ...) words_add(words, (const char *const[]){__VA_ARGS__, NULL})
void words_add(struct strings *list, const char *const *words);
/* Appends the words of `text`, where quotes keep spaces in a word. Nothing is expanded. */
bool strings_split_words(struct strings *list, const char *text, struct error *error);
/* The words as a line that a shell would read back unchanged. */
char *strings_as_command(const struct strings *words);
