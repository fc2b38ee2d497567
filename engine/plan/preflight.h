/* Whether a load fits this machine and its mounts. Nothing is written. */
#pragma once

#include "engine/plan/census.h"

enum resource {
    NEED_SPACE,
    NEED_INODES,
    NEED_DESCRIPTORS,
    NEED_THREADS,
    NEED_MEMORY,
    NEED_ADDRESSES,
    NEED_FILE_SIZE
};

struct resource_spec {
    const char *name;
    bool in_bytes;
};
extern const struct resource_spec resource_specs[];

struct need {
    enum resource resource;
    double needed, available; /* what has no limit is not finite */
    char *where, *unit;
    bool fits;
    char *refusal;          /* if it does not */
    uint64_t filesystem;    /* of space: equal where clients draw on the same */
    uint64_t missing_bytes; /* of space: the part that populating has still to write */
};

DECLARE_LIST(needs, struct need);
DECLARE_FIELDS(needs);

/* Appends this client's needs. False for trouble that no smaller load would mend. */
bool preflight_own_needs(const struct plan *plan, struct census census, uint32_t load,
                         struct needs *needs, struct error *error);
/* Fills an empty list with every client's. */
bool all_ranks_find_needs(const struct plan *plan, uint32_t load, struct needs *needs,
                          struct error *error);
/* Refuses with the first need that does not fit. */
bool preflight_verdict(struct needs needs, struct error *error);
/* Those two in one. */
bool all_ranks_preflight(const struct plan *plan, uint32_t load, struct error *error);
/* The bytes that populating would still have to write. */
double preflight_missing_bytes(struct needs needs);

/* Refuses direct I/O that the file system lacks or cannot align. */
bool preflight_check_direct(const struct plan *plan, const char *folder, struct direct_io direct,
                            struct error *error);
