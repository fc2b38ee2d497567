#include "engine/plan/job_map.h"

#include "config/base/words.h"
#include "config/mounts.h"
#include "engine/cluster/cluster.h"
#include "engine/cluster/launch.h"

/* An entry's host may have several clients, which then take that host's jobs in turn. */
struct entry_clients {
    uint32_t *clients;
    uint32_t client_count;
    size_t place, entries_of_host;
};

static bool is_called(const struct strings *names, const char *host)
{
    EACH(name, *names)
        if (host_names_match(host, *name))
            return true;
    return false;
}

/* localhost, like no name at all, is the leader's machine. */
static char *host_of(const char *entry, const struct strings *leader)
{
    AUTO_FREE char *host = mount_entry_host(entry);
    return xstrdup(!host || host_is_loopback(host) || is_called(leader, host) ? leader->items[0]
                                                                              : host);
}

static bool refuse_remote(const struct run_options *options, const char *host,
                          const struct strings *leader, struct error *error)
{
    AUTO(strings) hosts = {0};
    EACH(mount, options->mounts) {
        AUTO_FREE char *name = host_of(*mount, leader);
        strings_add_once(&hosts, name);
    }
    AUTO_FREE char *launch = launch_command(&hosts);
    AUTO_FREE char *alternative = launch_alternative(&hosts);
    AUTO_FREE char *arguments = strings_as_command(&options->arguments);
    if (text_is_one_of(host, "http https s3a gs az"))
        return refuse(error, "bad-bucket",
                      "aiload cannot measure an address that starts with %s://; give a bucket as "
                      "s3://BUCKET/PREFIX, and its server's address as --endpoint",
                      host);
    if (strcasecmp(host, "s3") == 0)
        return refuse(error, "other-host",
                      "no client is running on a host named s3; for a bucket, write two slashes, "
                      "as in s3://BUCKET/PREFIX");
    if (!(options->command & CLUSTER_COMMANDS) || options->command == COMMAND_BASELINE)
        return refuse(error, "other-host", "%s is another host; run this command on that host",
                      host);
    return refuse(error, "other-host",
                  "no client is running on the host %s; start one on each host%s with: %s %s", host,
                  alternative, launch, arguments);
}

static bool assign(struct job_map *job_map, const struct run_options *options,
                   struct string_lists hosts, struct error *error)
{
    const struct strings *entries = &options->mounts;
    *job_map = (struct job_map){entries->count, (uint32_t)hosts.count, NULL};
    if (entries->count == 0)
        return refuse(
            error, "bad-arguments",
            "name a DIR on the storage under test, or set CLIENT_MOUNTPOINTS in an rc file");
    bool names_a_host = false;
    EACH(entry, *entries)
        names_a_host |= mount_entry_path(*entry) != *entry;
    if (!names_a_host)
        return true;
    job_map->by_entry = xcalloc(entries->count, sizeof *job_map->by_entry);
    AUTO_FREE size_t *entries_by_first_client = xcalloc(hosts.count, sizeof(size_t));
    for (size_t e = 0; e < entries->count; e++) {
        AUTO_FREE char *host = host_of(entries->items[e], &hosts.items[0]);
        struct entry_clients *entry_clients = &job_map->by_entry[e];
        entry_clients->clients = xcalloc(hosts.count, sizeof *entry_clients->clients);
        for (uint32_t client = 0; client < hosts.count; client++)
            if (is_called(&hosts.items[client], host))
                entry_clients->clients[entry_clients->client_count++] = client;
        if (entry_clients->client_count == 0)
            return refuse_remote(options, host, &hosts.items[0], error);
        entry_clients->place = entries_by_first_client[entry_clients->clients[0]]++;
    }
    for (struct entry_clients *entry_clients = job_map->by_entry;
         entry_clients < job_map->by_entry + entries->count; entry_clients++)
        entry_clients->entries_of_host = entries_by_first_client[entry_clients->clients[0]];
    return true;
}

bool all_ranks_map_jobs(struct job_map *job_map, const struct run_options *options,
                        struct error *error)
{
    AUTO(string_lists) hosts = {0};
    all_ranks_share_host_names(&hosts);
    return all_ranks_agree(assign(job_map, options, hosts, error), error);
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
    if (!job_map->by_entry)
        return true;
    for (uint32_t i = 0; i < job_map->by_entry[entry].client_count; i++)
        if (job_map->by_entry[entry].clients[i] == client)
            return true;
    return false;
}
