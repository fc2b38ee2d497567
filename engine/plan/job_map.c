#include "engine/plan/job_map.h"

#include "config/mounts.h"
#include "engine/cluster/cluster.h"
#include "engine/cluster/launch.h"

/* An entry's host may have several clients, which then take that host's jobs in turn. */
struct entry_clients {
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

bool job_map_assign(struct job_map *job_map, const struct settings *settings, json_object *hosts,
                    struct error *error)
{
    const struct strings *entries = &settings->mounts;
    *job_map = (struct job_map){entries->count, (uint32_t)js_length(hosts), NULL};
    if (entries->count == 0)
        return refuse(
            error, "name a DIR on the storage under test, or set CLIENT_MOUNTPOINTS in an rc file");
    if (!names_any_host(entries))
        return true;
    job_map->by_entry = xcalloc(entries->count, sizeof *job_map->by_entry);
    AUTO_FREE size_t *entries_by_first_client = xcalloc(js_length(hosts), sizeof(size_t));
    for (size_t e = 0; e < entries->count; e++) {
        AUTO_FREE char *host = host_of(entries->items[e], js_at(hosts, 0));
        struct entry_clients *entry_clients = &job_map->by_entry[e];
        entry_clients->clients = xcalloc(js_length(hosts), sizeof *entry_clients->clients);
        for (uint32_t client = 0; client < js_length(hosts); client++)
            if (is_called(js_at(hosts, client), host))
                entry_clients->clients[entry_clients->client_count++] = client;
        if (entry_clients->client_count == 0)
            return refuse_remote(settings, host, js_at(hosts, 0), error);
        entry_clients->place = entries_by_first_client[entry_clients->clients[0]]++;
    }
    for (struct entry_clients *entry_clients = job_map->by_entry;
         entry_clients < job_map->by_entry + entries->count; entry_clients++)
        entry_clients->entries_of_host = entries_by_first_client[entry_clients->clients[0]];
    return true;
}

bool job_map_assign_ranks(struct job_map *job_map, const struct settings *settings,
                          struct error *error)
{
    AUTO_JSON json_object *hosts = all_ranks_share_host_names();
    return all_ranks_agree(job_map_assign(job_map, settings, hosts, error), error);
}

void job_map_free(struct job_map *job_map)
{
    for (size_t e = 0; job_map->by_entry && e < job_map->entry_count; e++)
        free(job_map->by_entry[e].clients);
    free(job_map->by_entry);
}

size_t job_map_entry_of(const struct job_map *job_map, uint32_t job)
{
    /* Each client starts on another path, so that even a light load reaches them all. */
    const uint32_t turn =
        job_map->by_entry ? job : job / job_map->client_count + job % job_map->client_count;
    return turn % job_map->entry_count;
}

uint32_t job_map_client_of(const struct job_map *job_map, uint32_t job)
{
    if (!job_map->by_entry)
        return job % job_map->client_count;
    const struct entry_clients *entry_clients = &job_map->by_entry[job % job_map->entry_count];
    return entry_clients->clients[(job / job_map->entry_count * entry_clients->entries_of_host +
                                   entry_clients->place) %
                                  entry_clients->client_count];
}

bool job_map_client_has(const struct job_map *job_map, uint32_t client, size_t entry)
{
    for (uint32_t i = 0; job_map->by_entry && i < job_map->by_entry[entry].client_count; i++)
        if (job_map->by_entry[entry].clients[i] == client)
            return true;
    return !job_map->by_entry;
}
