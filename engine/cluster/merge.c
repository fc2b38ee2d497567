#include "engine/cluster/merge.h"

#include "engine/cluster/cluster.h"

void all_ranks_merge_second(struct second_tally *components, uint32_t count)
{
    struct bytes *parts = transport_gather(components, count * sizeof *components);
    for (uint32_t rank = 1; parts && rank < transport_size(); rank++)
        for (uint32_t c = 0; c < count; c++)
            second_tally_merge(&components[c], &((const struct second_tally *)parts[rank].data)[c]);
    cluster_free_parts(parts);
}

static void add_usage(struct usage *sum, const struct usage *usage, bool first_on_its_host)
{
    sum->seconds = fmax(sum->seconds, usage->seconds);
    sum->cpu_seconds += usage->cpu_seconds;
    sum->storage_read_bytes += usage->storage_read_bytes;
    sum->storage_write_bytes += usage->storage_write_bytes;
    sum->huge_pages_wanted += usage->huge_pages_wanted;
    sum->huge_pages_granted += usage->huge_pages_granted;
    sum->busiest_cpu_share = fmax(sum->busiest_cpu_share, usage->busiest_cpu_share);
    sum->host_cpu_share = fmax(sum->host_cpu_share, usage->host_cpu_share);
    sum->throttled_share = fmax(sum->throttled_share, usage->throttled_share);
    sum->io_limit_share = fmax(sum->io_limit_share, usage->io_limit_share);
    sum->paused_seconds = fmax(sum->paused_seconds, usage->paused_seconds);
    sum->paused_after_seconds = fmax(sum->paused_after_seconds, usage->paused_after_seconds);
    if (!first_on_its_host)
        return;
    /* The clients of one host have the same mounts, and so count the same drives. */
    sum->drive_read_bytes += usage->drive_read_bytes;
    sum->drive_write_bytes += usage->drive_write_bytes;
    sum->server_read_bytes += usage->server_read_bytes;
    sum->server_write_bytes += usage->server_write_bytes;
    sum->cpus += usage->cpus;
    sum->memory_bytes += usage->memory_bytes;
}

/* Each host's drives once, however many clients it has. */
static struct drives drives_of_hosts(struct point_clients clients, bool several_hosts)
{
    struct drives drives = {0};
    AUTO(strings) hosts = {0};
    EACH(client, clients) {
        if (strings_contain(&hosts, client->name))
            continue;
        strings_add_once(&hosts, client->name);
        EACH(drive, client->devices) {
            struct drive *copy = APPEND(drives);
            fields_copy(&drive_fields, copy, drive);
            copy->client = several_hosts ? xstrdup(client->name) : NULL;
        }
    }
    return drives;
}

static struct point merge(const struct measurement *own, const struct bytes *tallies,
                          const struct bytes *usages, struct point_clients clients)
{
    AUTO_FREE struct tally *tally = tally_new(own->workload->component_count);
    AUTO(strings) hosts = {0};
    struct measurement all = *own;
    all.tally = tally;
    all.clients = (uint32_t)clients.count;
    all.usage = (struct usage){.throttled_share = NAN, .io_limit_share = NAN};
    for (size_t rank = 0; rank < clients.count; rank++) {
        const struct client_figures *client = &clients.items[rank];
        tally_merge(tally, (const struct tally *)tallies[rank].data);
        add_usage(&all.usage, (const struct usage *)usages[rank].data,
                  !strings_contain(&hosts, client->name));
        strings_add_once(&hosts, client->name);
        all.why_no_cache_share = text_or(client->cache_share_reason, all.why_no_cache_share);
    }
    struct point point = point_from_measurement(&all);
    point.devices = drives_of_hosts(clients, hosts.count > 1);
    if (cluster_has_several())
        fields_copy(&point_clients_fields, &point.clients, &clients);
    return point;
}

static bool has_mount(struct nfs_traffics list, const struct nfs_traffic *traffic)
{
    EACH(known, list)
        if (text_equal(known->client, traffic->client) &&
            text_equal(known->mount_point, traffic->mount_point))
            return true;
    return false;
}

/* Each host's mounts once, however many clients it has. */
static void all_ranks_merge_nfs(struct nfs_traffics own, struct nfs_traffics *merged)
{
    AUTO(nfs_traffics) all = {0};
    fields_copy(&nfs_traffics_fields, &all, &own);
    EACH(traffic, all)
        traffic->client = xstrdup(cluster_host_name().text);
    all_ranks_join(&nfs_traffics_fields, &all);
    EACH(traffic, all)
        if (!has_mount(*merged, traffic))
            fields_copy(&nfs_traffic_fields, APPEND(*merged), traffic);
}

void all_ranks_merge_point(const struct measurement *own, uint32_t jobs, struct storage_work work,
                           struct point *point)
{
    AUTO(point_clients) clients = {0};
    struct client_figures *client = APPEND(clients);
    *client = (struct client_figures){.name = xstrdup(cluster_host_name().text),
                                      .cache_share_reason = text_clone(own->why_no_cache_share),
                                      .jobs = jobs};
    fields_copy(&drives_fields, &client->devices, &work.drives);
    client_add_figures(client, own);
    all_ranks_join(&point_clients_fields, &clients);
    struct bytes *tallies = transport_gather(own->tally, tally_size(own->tally->component_count));
    struct bytes *usages = transport_gather(&own->usage, sizeof own->usage);
    AUTO(point) merged =
        tallies && usages ? merge(own, tallies, usages, clients) : (struct point){0};
    all_ranks_merge_nfs(work.nfs, &merged.nfs);
    cluster_free_parts(tallies);
    cluster_free_parts(usages);
    AUTO_FREE char *leaders = fields_pack(&point_fields, &merged);
    AUTO_FREE char *told = all_ranks_tell(leaders);
    fields_unpack(&point_fields, told, point);
}
