/* Which client runs each job, and on which of the mount entries. */
#pragma once

#include "config/base/json.h"
#include "config/settings.h"

struct job_map {
    size_t entry_count;
    uint32_t client_count;
    struct entry_clients
        *by_entry; /* NULL where no entry names a host, and every client has them all */
};

/* `hosts` is as from all_ranks_share_host_names. Refuses an entry whose host has no client. */
bool job_map_assign(struct job_map *job_map, const struct settings *settings, json_object *hosts,
                    struct error *error);
void job_map_free(struct job_map *job_map);

size_t job_map_entry_of(const struct job_map *job_map, uint32_t job);
uint32_t job_map_client_of(const struct job_map *job_map, uint32_t job);
bool job_map_client_has(const struct job_map *job_map, uint32_t client, size_t entry);

/* The same, for this cluster's ranks. All ranks call it together. */
bool job_map_assign_ranks(struct job_map *job_map, const struct settings *settings,
                          struct error *error);
