/* Tags: a user's own notes on a result, given as KEY=VALUE. */
#pragma once

#include "config/base/fields.h"

struct tag {
    char *key, *value;
};
DECLARE_LIST(tags, struct tag);
extern const struct field_table tag_fields;
DECLARE_FIELDS(tags);

/* In a filter, a key may come with several values. */
bool tags_check(const struct strings *typed, bool is_filter, struct error *error);
/* Adds checked ones, each in place of any with its key. */
void tags_update(struct tags *tags, const struct strings *typed);
/* Whether they have each key of the filter, with one of its values. */
bool tags_match(struct tags tags, const struct strings *filter);
/* NULL if there is no tag with that key. */
char *tags_value(struct tags tags, const char *key);

/* "a=1, b=2" */
char *tags_text(struct tags tags);
