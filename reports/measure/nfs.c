#include "reports/measure/nfs.h"

static DEFINE_FIELDS(rpc_figures, FIELDS(rpc_figures, count, retransmissions, timeouts,
                                         round_trip_ms, queue_ms));

DEFINE_FIELDS(nfs_traffic, FIELDS(nfs_traffic, client, mount_point, source),
              WHOLE(nfs_traffic, read_bytes), WHOLE(nfs_traffic, write_bytes),
              NESTED(nfs_traffic, all, rpc_figures), MAP(nfs_traffic, kinds, rpc_figures));

DEFINE_LIST_FIELDS(nfs_traffics, nfs_traffic);

static void add_counters(struct rpc_counters *sum, const struct rpc_counters *from,
                         const struct rpc_counters *to)
{
    sum->count += to->count - from->count;
    sum->transmissions += to->transmissions - from->transmissions;
    sum->timeouts += to->timeouts - from->timeouts;
    sum->queue_ms += to->queue_ms - from->queue_ms;
    sum->round_trip_ms += to->round_trip_ms - from->round_trip_ms;
}

void nfs_samples_add(struct nfs_samples sum, struct nfs_samples from, struct nfs_samples to)
{
    for (size_t i = 0; i < sum.count; i++) {
        sum.items[i].read_bytes += to.items[i].read_bytes - from.items[i].read_bytes;
        sum.items[i].write_bytes += to.items[i].write_bytes - from.items[i].write_bytes;
        for (size_t k = 0; k < sum.items[i].kind_count; k++)
            add_counters(&sum.items[i].kinds[k], &from.items[i].kinds[k], &to.items[i].kinds[k]);
    }
}

static struct rpc_figures figures_of(const char *name, const struct rpc_counters *counted)
{
    return (struct rpc_figures){.name = text_clone(name),
                                .count = (uint64_t)fmax(0, counted->count),
                                .retransmissions =
                                    (uint64_t)fmax(0, counted->transmissions - counted->count),
                                .timeouts = (uint64_t)fmax(0, counted->timeouts),
                                .round_trip_ms = counted->round_trip_ms / counted->count,
                                .queue_ms = counted->queue_ms / counted->count};
}

static struct nfs_traffic traffic_between(const struct nfs_sample *from,
                                          const struct nfs_sample *to)
{
    struct nfs_traffic traffic = {.mount_point = text_clone(from->mount_point),
                                  .source = text_clone(from->source),
                                  .read_bytes = to->read_bytes - from->read_bytes,
                                  .write_bytes = to->write_bytes - from->write_bytes};
    struct rpc_counters all = {0};
    for (size_t k = 0; k < MIN(from->kind_count, to->kind_count); k++) {
        struct rpc_counters own = {0};
        add_counters(&own, &from->kinds[k], &to->kinds[k]);
        add_counters(&all, &from->kinds[k], &to->kinds[k]);
        if (own.count > 0)
            *APPEND(traffic.kinds) = figures_of(to->kinds[k].name, &own);
    }
    traffic.all = figures_of(NULL, &all);
    return traffic;
}

struct nfs_traffics nfs_between(struct nfs_samples before, struct nfs_samples after)
{
    struct nfs_traffics traffics = {0};
    for (size_t i = 0; i < MIN(before.count, after.count); i++)
        *APPEND(traffics) = traffic_between(&before.items[i], &after.items[i]);
    return traffics;
}
