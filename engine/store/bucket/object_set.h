/* One data set in one bucket. An object appears whole or not at all, so a listing says which files
 * are finished, and there is no ledger. */
#pragma once

#include "engine/store/bucket/keys.h"
#include "engine/store/store.h"

/* Refuses a root that holds others' objects and lacks the marker. */
bool object_set_check_root(const struct bucket *bucket, bool *has_marker, struct error *error);
/* Appends the names under the root that sets could have. */
bool object_set_list_names(const struct bucket *bucket, struct strings *names, struct error *error);
/* Reads the manifest of a set that has its bucket and name. Only a good one leaves `error` alone.
 */
enum manifest_state object_set_read_manifest(struct object_set *set, struct error *error);
void object_set_free(struct object_set *set);

/* These do what struct store says. */
bool object_set_find(struct dataset *set, const struct site *site, const struct workload *workload,
                     struct error *error);
bool object_set_open(struct dataset *set, const struct site *site, const struct workload *workload,
                     const struct path_choice *choice, uint32_t team, struct error *error);
void object_set_close(struct dataset *set);
struct counts object_set_list_jobs(const struct dataset *set);
struct holdings object_set_holdings(const struct dataset *set, const struct workload *workload,
                                    uint32_t job);
bool object_set_has_shared_files(const struct dataset *set, const struct workload *workload,
                                 uint32_t job);
bool object_set_list_all(const char *location, const struct store_options *options,
                         struct set_listings *sets, struct error *error);
