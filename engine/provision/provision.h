/* Building a mount on bare devices. */
#pragma once

#include "config/warning_list.h"
#include "engine/provision/recipe.h"
#include "reports/system/mount.h"

struct provision_outcome {
    struct receipt receipt;
    bool executed;
    struct warning_list warnings;
    char *fstab, *mdadm_conf; /* lines that would keep it over a reboot */
};

DECLARE_FIELDS(provision_outcome);

/* Checks everything, then builds if `execute`. Fills a zeroed outcome, which the caller frees
 * either way. After a failure, all but the wiping has been undone. */
bool provision(const struct recipe *recipe, bool execute, const struct observer *observer,
               struct provision_outcome *outcome, struct error *error);
/* An absolute path without links, even if its last parts do not exist yet. */
char *provision_resolve(const char *path);
/* Appends sentences on what --wipe destroys, and on unequal sizes. */
void provision_warnings(struct vetted devices, struct warning_list *warnings);
