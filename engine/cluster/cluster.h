/* How the clients of a run keep in step. With one client, each of these is trivial.
 *
 * Rank 0 leads: it alone prints and stores. Every rank must make the same calls in the same order,
 * so a step that can fail on one rank is followed by all_ranks_agree before anyone acts on it. */
#pragma once

#include "config/base/fields.h"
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
/* Fills an empty list with, for each rank, all that its host is known by: its name, and then its
 * addresses. */
void all_ranks_share_host_names(struct string_lists *hosts);
/* "client 2 (node7)" */
struct label cluster_client_name(void);

/* True if all ranks are `good`. Otherwise every rank gets the first failure, which names its
 * client. */
bool all_ranks_agree(bool good, struct error *error);
double all_ranks_min(double value);
double all_ranks_sum(double value);
/* Changes each value to the least that any rank has in that place. Valid on the leader only. */
void all_ranks_min_of_each(struct numbers values);

static inline double all_ranks_max(double value)
{
    return -all_ranks_min(-value);
}

/* Returns once every rank has called it. */
static inline void all_ranks_barrier(void)
{
    all_ranks_min(0);
}

static inline bool all_ranks_any(bool flag)
{
    return all_ranks_min(!flag) == 0;
}

/* Appends every rank's text, in the order of the ranks. */
void all_ranks_share(const char *own, struct strings *all);
/* Likewise for a list of texts. `all` starts empty. */
void all_ranks_share_list(const struct strings *own, struct string_lists *all);
/* Each list in `value` becomes that of all the ranks, one after another. */
void all_ranks_join(const struct field_table *table, void *value);
/* Every rank gets a copy of the leader's text. */
char *all_ranks_tell(const char *text);

/* What transport_gather returned. */
void cluster_free_parts(struct bytes *parts);
