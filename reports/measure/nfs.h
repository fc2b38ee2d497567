/* What an NFS client asked of its server during a window. */
#pragma once

#include "config/base/fields.h"

/* NFS 4.2 has about seventy. */
#define MAX_RPC_KINDS 128

struct rpc_counters {
    char name[32];
    double count, transmissions, timeouts, queue_ms, round_trip_ms;
};

/* One reading of a mount's counters, whose bytes are NAN if it was gone. It borrows its texts. */
struct nfs_sample {
    const char *mount_point, *source;
    double read_bytes, write_bytes;
    size_t kind_count;
    struct rpc_counters kinds[MAX_RPC_KINDS];
};
DECLARE_LIST(nfs_samples, struct nfs_sample);

/* Of one kind of RPC, or of all. The times are means. */
struct rpc_figures {
    char *name;
    uint64_t count, retransmissions, timeouts;
    double round_trip_ms, queue_ms;
};

struct nfs_traffic {
    char *client, *mount_point, *source;
    double read_bytes, write_bytes; /* from the server, and to it */
    struct rpc_figures all;
    DECLARE_LIST(rpc_kinds, struct rpc_figures) kinds; /* those that were used */
};
DECLARE_LIST(nfs_traffics, struct nfs_traffic);
DECLARE_FIELDS(nfs_traffic);
DECLARE_FIELDS(nfs_traffics);

/* All three are readings of the same mounts. Adds to `sum` what was counted between the others. */
void nfs_samples_add(struct nfs_samples sum, struct nfs_samples from, struct nfs_samples to);
/* Leaves the client for the caller to name. */
struct nfs_traffics nfs_between(struct nfs_samples before, struct nfs_samples after);
