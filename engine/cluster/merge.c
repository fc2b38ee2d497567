#include "engine/cluster/merge.h"

#include "engine/cluster/cluster.h"
#include "reports/sections/clients.h"

void merge_second(struct second_tally *components, uint32_t count)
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
    sum->cpus += usage->cpus;
    sum->memory_bytes += usage->memory_bytes;
}

static json_object *merge(const struct measurement *own, const struct bytes *tallies,
                          const struct bytes *usages, json_object *clients)
{
    AUTO_FREE struct tally *tally = tally_new(own->workload->component_count);
    AUTO_STRINGS struct strings hosts = {0};
    struct measurement all = *own;
    all.tally = tally;
    all.usage = (struct usage){.throttled_share = NAN, .io_limit_share = NAN};
    JS_EACH(client, clients) {
        const struct tally *part = (const struct tally *)tallies[client_index].data;
        const struct usage *usage = (const struct usage *)usages[client_index].data;
        tally_merge(tally, part);
        add_usage(&all.usage, usage, !strings_contain(&hosts, js_text(client, "name")));
        strings_add_once(&hosts, js_text(client, "name"));
        all.why_no_cache_share = js_text_or(client, "cache_share_reason", all.why_no_cache_share);
        clients_add_figures(client, own->workload, part, usage, own->window_s);
    }
    json_object *point = point_from_measurement(&all);
    js_set(point, "devices", js_copy(js_get(js_at(clients, 0), "devices")));
    if (cluster_has_several())
        js_set(point, "clients", js_copy(clients));
    return point;
}

json_object *merge_point(const struct measurement *own, json_object *notes)
{
    js_set_text(notes, "cache_share_reason", own->why_no_cache_share);
    AUTO_JSON json_object *clients = all_ranks_share(notes);
    struct bytes *tallies = transport_gather(own->tally, tally_size(own->tally->component_count));
    struct bytes *usages = transport_gather(&own->usage, sizeof own->usage);
    json_object *point = tallies && usages ? merge(own, tallies, usages, clients) : NULL;
    cluster_free_parts(tallies);
    cluster_free_parts(usages);
    return all_ranks_tell(point);
}
