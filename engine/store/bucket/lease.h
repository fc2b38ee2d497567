/* A bucket has no locks, so a process that uses a prefix keeps a small object there, and renews it.
 * Each writes its own first and then looks for others. Of two that start together, at least one
 * therefore sees the other, and gives way. */
#pragma once

#include "config/base/error.h"
#include "engine/store/bucket/bucket.h"

struct lease;

/* Those with the same `team` number share the prefix; 0 shares it with nobody. Leases that killed
 * processes left are removed. */
struct lease *lease_take(struct bucket *bucket, uint32_t team, struct error *error);
/* Whether another process has found it lapsed, and so may be using the prefix. Both of these take
 * NULL too, and the second returns false if the lease was lost. */
bool lease_is_lost(const struct lease *lease);
bool lease_give_up(struct lease *lease);

/* For a key below the bucket's root. */
bool lease_is_key(const char *key);
