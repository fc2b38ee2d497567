#include "engine/plan/job_map.h"

#include "config/mounts.h"
#include "engine/cluster/cluster.h"
#include "engine/cluster/launch.h"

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

static bool is_called(json_object *names, const char *host)
{
    JS_EACH(name, names)
        if (host_names_match(host, js_text(name, "")))
            return true;
    return false;
}

/* localhost, like no name at all, is the leader's machine. */
static char *host_of(const char *entry, json_object *leader)
{
    AUTO_FREE char *host = mount_entry_host(entry);
    return xstrdup(!host || host_is_loopback(host) || is_called(leader, host)
                       ? js_text(js_at(leader, 0), "")
                       : host);
}

static bool refuse_remote(const struct settings *settings, const char *host, json_object *leader,
                          struct error *error)
{
    AUTO_STRINGS struct strings hosts = {0};
    for (size_t i = 0; i < settings->mounts.count; i++) {
        AUTO_FREE char *name = host_of(settings->mounts.items[i], leader);
        strings_add_once(&hosts, name);
    }
    AUTO_FREE char *launch = launch_command(&hosts);
    AUTO_FREE char *alternative = launch_alternative(&hosts);
    AUTO_FREE char *arguments = strings_as_command(&settings->arguments);
    if (!(settings->command & CLUSTER_COMMANDS))
        return refuse(error, "%s is another host; run this command there", host);
    return refuse(error,
                  "no client is running on the host %s; start one on each host%s with: %s %s", host,
                  alternative, launch, arguments);
}

bool roles_assign(struct roles *roles, const struct settings *settings, json_object *hosts,
                  struct error *error)
{
    const struct strings *entries = &settings->mounts;
    *roles = (struct roles){entries->count, (uint32_t)js_length(hosts), NULL};
    if (entries->count == 0)
        return refuse(
            error, "name a DIR on the storage under test, or set CLIENT_MOUNTPOINTS in an rc file");
    if (!names_any_host(entries))
        return true;
    roles->by_entry = xcalloc(entries->count, sizeof *roles->by_entry);
    AUTO_FREE size_t *entries_by_first_client = xcalloc(js_length(hosts), sizeof(size_t));
    for (size_t e = 0; e < entries->count; e++) {
        AUTO_FREE char *host = host_of(entries->items[e], js_at(hosts, 0));
        struct role *role = &roles->by_entry[e];
        role->clients = xcalloc(js_length(hosts), sizeof *role->clients);
        for (uint32_t client = 0; client < js_length(hosts); client++)
            if (is_called(js_at(hosts, client), host))
                role->clients[role->client_count++] = client;
        if (role->client_count == 0)
            return refuse_remote(settings, host, js_at(hosts, 0), error);
        role->place = entries_by_first_client[role->clients[0]]++;
    }
    for (struct role *role = roles->by_entry; role < roles->by_entry + entries->count; role++)
        role->entries_of_host = entries_by_first_client[role->clients[0]];
    return true;
}

bool roles_assign_ranks(struct roles *roles, const struct settings *settings, struct error *error)
{
    AUTO_JSON json_object *hosts = cluster_share_host_names();
    return cluster_agree(roles_assign(roles, settings, hosts, error), error);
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
