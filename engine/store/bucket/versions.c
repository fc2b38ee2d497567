#include "engine/store/bucket/versions.h"

#include <search.h>

#include "config/base/text.h"
#include "engine/io/thread.h"

struct known_version {
    char *key, *version;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct known_version *)a)->key, ((const struct known_version *)b)->key);
}

static void free_known(void *argument)
{
    struct known_version *entry = argument;
    free(entry->key);
    free(entry->version);
    free(entry);
}

char *versions_replace(struct versions *versions, const char *key, const char *version)
{
    struct known_version *fresh = xcalloc(1, sizeof *fresh);
    *fresh = (struct known_version){xstrdup(key), text_clone(version)};
    HOLD(&lock);
    char *useless = NULL;
    struct known_version **found = tfind(fresh, &versions->tree, compare_keys);
    if (found) {
        struct known_version *old = *found;
        /* While versioning is suspended, every version has one name and replaces the last. */
        useless = text_equal(old->version, version) ? NULL : xstrdup(old->version);
        tdelete(old, &versions->tree, compare_keys);
        free_known(old);
    }
    if (version)
        must_have(tsearch(fresh, &versions->tree, compare_keys));
    else
        free_known(fresh);
    return useless;
}

void versions_free(struct versions *versions)
{
    tdestroy(versions->tree, free_known);
    versions->tree = NULL;
}
