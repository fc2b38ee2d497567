#include "engine/run/roles.h"

#include "config/mounts.h"
#include "engine/cluster/cluster.h"

/* An entry's host may have several clients, which then take that host's jobs in turn. */
struct role {
    uint32_t *clients;
    uint32_t client_count;
    size_t place, entries_of_host;
};

static bool names_any_host(const struct strings *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        if (mount_entry_path(entries->items[i]) != entries->items[i])
            return true;
    return false;
}

/* localhost, like no name at all, is the leader's machine. */
static char *host_of(const char *entry, const char *leader)
{
    AUTO_FREE char *host = mount_entry_host(entry);
    return xstrdup(!host || host_names_match(host, leader) ? leader : host);
}

static bool refuse_remote(const struct settings *settings, const char *host, const char *leader,
                          struct error *error)
{
    AUTO_STRINGS struct strings hosts = {0};
    for (size_t i = 0; i < settings->mounts.count; i++) {
        AUTO_FREE char *name = host_of(settings->mounts.items[i], leader);
        strings_add_once(&hosts, name);
    }
    AUTO_FREE char *list = strings_join(&hosts, ",");
    AUTO_FREE char *arguments = strings_as_command(&settings->arguments);
    if (!(settings->command & CLUSTER_COMMANDS))
        return refuse(error, "%s is another host; run this command there", host);
    return refuse(error,
                  "no client is running on the host %s; start one on each host with: mpiexec -n "
                  "%zu -hosts %s aiload-mpi %s",
                  host, hosts.count, list, arguments);
}

bool roles_assign(struct roles *roles, const struct settings *settings, const struct strings *hosts,
                  struct error *error)
{
    const struct strings *entries = &settings->mounts;
    *roles = (struct roles){entries->count, (uint32_t)hosts->count, NULL};
    if (entries->count == 0)
        return refuse(
            error, "name a DIR on the storage under test, or set CLIENT_MOUNTPOINTS in an rc file");
    if (!names_any_host(entries))
        return true;
    roles->by_entry = xcalloc(entries->count, sizeof *roles->by_entry);
    AUTO_FREE size_t *entries_by_first_client = xcalloc(hosts->count, sizeof(size_t));
    for (size_t e = 0; e < entries->count; e++) {
        AUTO_FREE char *host = host_of(entries->items[e], hosts->items[0]);
        struct role *role = &roles->by_entry[e];
        role->clients = xcalloc(hosts->count, sizeof *role->clients);
        for (uint32_t client = 0; client < hosts->count; client++)
            if (host_names_match(host, hosts->items[client]))
                role->clients[role->client_count++] = client;
        if (role->client_count == 0)
            return refuse_remote(settings, host, hosts->items[0], error);
        role->place = entries_by_first_client[role->clients[0]]++;
    }
    for (struct role *role = roles->by_entry; role < roles->by_entry + entries->count; role++)
        role->entries_of_host = entries_by_first_client[role->clients[0]];
    return true;
}

bool roles_assign_ranks(struct roles *roles, const struct settings *settings, struct error *error)
{
    AUTO_JSON json_object *names = cluster_share(js_new_text(cluster_host_name().text));
    AUTO_STRINGS struct strings hosts = {0};
    js_strings(names, &hosts);
    return cluster_agree(roles_assign(roles, settings, &hosts, error), error);
}

void roles_free(struct roles *roles)
{
    for (size_t e = 0; roles->by_entry && e < roles->entry_count; e++)
        free(roles->by_entry[e].clients);
    free(roles->by_entry);
}

size_t roles_entry_of(const struct roles *roles, uint32_t job)
{
    /* Each client starts on another path, so that even a light load reaches them all. */
    const uint32_t turn =
        roles->by_entry ? job : job / roles->client_count + job % roles->client_count;
    return turn % roles->entry_count;
}

uint32_t roles_client_of(const struct roles *roles, uint32_t job)
{
    if (!roles->by_entry)
        return job % roles->client_count;
    const struct role *role = &roles->by_entry[job % roles->entry_count];
    return role->clients[(job / roles->entry_count * role->entries_of_host + role->place) %
                         role->client_count];
}

bool roles_client_has(const struct roles *roles, uint32_t client, size_t entry)
{
    for (uint32_t i = 0; roles->by_entry && i < roles->by_entry[entry].client_count; i++)
        if (roles->by_entry[entry].clients[i] == client)
            return true;
    return !roles->by_entry;
}
