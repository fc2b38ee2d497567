#include "engine/store/store.h"

static DEFINE_FIELDS(holdings, FIELDS(holdings, jobs, files, bytes));

static DEFINE_FIELDS(set_listing, FIELDS(set_listing, mount, name, workload, bytes_per_job),
                     INLINE(set_listing, holdings, holdings));

DEFINE_LIST_FIELDS(set_listings, set_listing);

static DEFINE_FIELDS(removed_set, FIELDS(removed_set, mount, name, files, bytes));

DEFINE_FIELDS(clean_outcome, LIST(clean_outcome, removed, removed_set), FIELD(clean_outcome, left),
              FIELD(clean_outcome, warnings, .optional = true));

const struct store *store_for(const char *location)
{
    const struct store *const *store = stores;
    while (strncasecmp(location, (*store)->scheme, strlen((*store)->scheme)) != 0)
        store++;
    return *store;
}

struct mounts store_describe_all(const struct strings *locations,
                                 const struct store_options *options)
{
    struct mounts mounts = {0};
    EACH(location, *locations)
        *APPEND(mounts) = store_describe(*location, options);
    return mounts;
}
