/* How the clients of a run keep in step. With one client, each of these is trivial.
 *
 * Rank 0 leads: it alone prints and stores. Every rank must make the same calls in the same order,
 * so a step that can fail on one rank is followed by all_ranks_agree before anyone acts on it. */
#pragma once

#include "config/base/json.h"
#include "config/base/units.h"
#include "engine/cluster/transport.h"

static inline bool cluster_leads(void)
{
    return transport_rank() == 0;
}

static inline bool cluster_has_several(void)
{
    return transport_size() > 1;
}

struct label cluster_host_name(void);
/* Everything that each rank's host is known by: [[its name, its addresses...], ...]. */
json_object *all_ranks_share_host_names(void);
/* "client 2 (node7)" */
struct label cluster_client_name(void);

/* True if all ranks are `good`. Otherwise every rank gets the first failure, which names its
 * client. */
bool all_ranks_agree(bool good, struct error *error);
double all_ranks_least(double value);
double all_ranks_sum(double value);

static inline bool all_ranks_any(bool flag)
{
    return all_ranks_least(!flag) == 0;
}

/* These take over `value`. The first gives the leader's to all; the second, an array of everyone's.
 */
json_object *all_ranks_tell(json_object *value);
json_object *all_ranks_share(json_object *value);

void cluster_free_parts(struct bytes *parts);
