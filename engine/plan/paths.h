/* Choosing the way to the kernel for each kind of op and each mount. */
#pragma once

#include "engine/host/filesystem.h"
#include "engine/io/backend.h"
#include "engine/plan/run_spec.h"
#include "reports/record/record.h"

struct path_choice {
    const struct backend *backend; /* of the threads */
    bool has_rings, can_share_ring;
    enum path_limit limit;
    bool verifies;
};

/* A run that is resumed keeps the paths that it began with. Adds a notice to the spec if `auto`
 * cannot have io_uring. */
bool paths_choose(struct path_choice *choice, struct run_spec *spec, const struct record *resumed,
                  struct error *error);
/* Why direct I/O on the mount cannot share a ring, or NULL. */
const char *paths_why_unshared(const struct path_choice *choice, const struct mount *mount,
                               const struct filesystem *filesystem);
struct means paths_on(const struct path_choice *choice, enum io_mode io, const struct mount *mount,
                      const struct filesystem *filesystem);

/* Adds this client's, as "kind path", for all_ranks_name_paths. */
void paths_list(const struct workload *workload, struct means means, struct strings *pairs);
/* Where mounts or clients differ, a kind gets all its paths, joined by " and ". */
struct kind_paths all_ranks_name_paths(const struct strings *pairs);
bool paths_use(struct kind_paths paths, enum op_path path);
