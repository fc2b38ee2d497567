/* Which client runs each job, and on which of the mount entries. */
#pragma once

#include "config/base/error.h"
#include "config/choices.h"

struct job_map {
    size_t entry_count;
    uint32_t client_count;
    struct entry_clients
        *by_entry; /* NULL where no entry names a host, and every client has them all */
};

/* Refuses an entry whose host has no client. The caller frees the map either way. */
bool all_ranks_map_jobs(struct job_map *job_map, const struct run_options *options,
                        struct error *error);
void job_map_free(struct job_map *job_map);

/* A job keeps its entry and its client at every load, so its files are reused. */
size_t job_map_entry_of(const struct job_map *job_map, uint32_t job);
uint32_t job_map_client_of(const struct job_map *job_map, uint32_t job);
bool job_map_client_has(const struct job_map *job_map, uint32_t client, size_t entry);
