/* Warnings. Each is a sentence for people and a code for scripts, which stays the same when the
 * sentence is reworded. docs/formats.md lists the codes. */
#pragma once

#include "config/base/fields.h"

struct warning_list {
    struct strings sentences, codes;
};
/* For INLINE: its keys are "warnings" and "warning_codes". */
DECLARE_FIELDS(warning_list);

PRINTF_LIKE(3)
void add_warning(struct warning_list *list, const char *code, const char *format, ...);
void add_warning_once(struct warning_list *list, const char *code, const char *sentence);
void warning_list_extend(struct warning_list *list, const struct warning_list *more);

/* With any of the codes, which spaces separate. */
bool has_warning(const struct warning_list *list, const char *codes);
/* "uncoded" for a sentence that an older version stored without a code. */
const char *warning_code(const struct warning_list *list, size_t index);
