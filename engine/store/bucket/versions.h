/* In a versioned bucket, neither deleting an object nor replacing it frees its space. This table
 * remembers the version of each scratch object, so that a point can remove the old ones as it goes.
 */
#pragma once

struct versions {
    void *tree;
};

/* Notes the key's new version, or NULL after a delete. Returns the version that this has made
 * useless, or NULL; the caller frees it. Any thread may call it. */
char *versions_replace(struct versions *versions, const char *key, const char *version);
void versions_free(struct versions *versions);
