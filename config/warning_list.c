#include "config/warning_list.h"

#define UNCODED "uncoded"

DEFINE_FIELDS(warning_list,
              {"warnings", offsetof(struct warning_list, sentences), .type = FIELD_TEXTS},
              {"warning_codes", offsetof(struct warning_list, codes), .type = FIELD_TEXTS});

void add_warning(struct warning_list *list, const char *code, const char *format, ...)
{
    FORMATTED(sentence, format);
    while (list->codes.count < list->sentences.count)
        strings_add(&list->codes, UNCODED);
    strings_add(&list->codes, code);
    strings_add(&list->sentences, sentence);
}

void add_warning_once(struct warning_list *list, const char *code, const char *sentence)
{
    if (!strings_contain(&list->sentences, sentence))
        add_warning(list, code, "%s", sentence);
}

void warning_list_extend(struct warning_list *list, const struct warning_list *more)
{
    for (size_t i = 0; i < more->sentences.count; i++)
        add_warning(list, warning_code(more, i), "%s", more->sentences.items[i]);
}

const char *warning_code(const struct warning_list *list, size_t index)
{
    return index < list->codes.count ? list->codes.items[index] : UNCODED;
}

bool has_warning(const struct warning_list *list, const char *codes)
{
    EACH(code, list->codes)
        if (text_is_one_of(*code, codes))
            return true;
    return false;
}
