/* Which client runs each job, and on which of the mount entries. */
#pragma once

#include "config/base/json.h"
#include "config/settings.h"

struct roles {
    size_t entry_count;
    uint32_t client_count;
    struct role *by_entry; /* NULL where no entry names a host, and every client has them all */
};

/* `hosts` is as from cluster_share_host_names. Refuses an entry whose host has no client. */
bool roles_assign(struct roles *roles, const struct settings *settings, json_object *hosts,
                  struct error *error);
void roles_free(struct roles *roles);

size_t roles_entry_of(const struct roles *roles, uint32_t job);
uint32_t roles_client_of(const struct roles *roles, uint32_t job);
bool roles_client_has(const struct roles *roles, uint32_t client, size_t entry);

/* The same, for this cluster's ranks. All ranks call it together. */
bool roles_assign_ranks(struct roles *roles, const struct settings *settings, struct error *error);
