/* Reading the names that users give to a bucket and to its server. */
#pragma once

#include "config/base/error.h"
#include "engine/store/bucket/bucket.h"

/* "s3://BUCKET/PREFIX", without a closing slash. The caller frees it. */
char *address_resolve(const char *location, struct error *error);
/* Sets the bucket's location, name and root from what address_resolve gave. */
void address_place(struct bucket *bucket, const char *location);
/* Adds the endpoints in a list that commas or spaces separate. `origin` names it for messages. */
bool address_add_endpoints(struct bucket *bucket, const char *list, const char *origin,
                           struct error *error);

/* Percent-encodes all but the unreserved characters and, in a path, the slashes. The result has
 * room for three times the text. Returns its end. */
char *address_encode_at(char *result, const char *text, bool is_path);
/* The same, as a copy. */
char *address_encode(const char *text, bool is_path);
