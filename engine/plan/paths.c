#include "engine/plan/paths.h"

#include "engine/cluster/cluster.h"
#include "engine/io/ring.h"
#include "engine/io/uring.h"

bool paths_use(struct kind_paths paths, enum op_path path)
{
    return ANY(EACH(item, paths), strstr(text_or(item->path, ""), op_path_names[path]));
}

static enum path_limit limit_of(const struct run_spec *spec, const struct record *resumed)
{
    if (!resumed)
        return spec->path_limit;
    if (!resumed->paths.count)
        return PATHS_OF_FORMAT_1;
    return paths_use(resumed->paths, PATH_SHARED_RING) ? ANY_PATHS : UNSHARED_PATHS;
}

/* A shared ring needs more of the kernel than a thread's own ring does. */
static bool shared_ring_starts(void)
{
    struct ring *ring = ring_new(1);
    if (!ring)
        return false;
    ring_free(ring);
    return true;
}

/* A ring at a depth of one is a slower pread, so `auto` gives no thread its own. */
bool paths_choose(struct path_choice *choice, struct run_spec *spec, const struct record *resumed,
                  struct error *error)
{
    const enum engine_choice engine = spec->settings->engine;
    const enum path_limit limit = limit_of(spec, resumed);
    const bool has_rings = engine != ENGINE_POSIX && uring_probe(error);
    if (!has_rings && engine == ENGINE_IO_URING)
        return refuse(error, "%s; use --engine posix or auto", error->message);
    if (!has_rings && engine != ENGINE_POSIX)
        strings_addf(&spec->notices, "%s; using the posix engine", error->message);
    const bool own_rings = has_rings && (engine == ENGINE_IO_URING || limit == PATHS_OF_FORMAT_1);
    *choice = (struct path_choice){.backend = own_rings ? &uring_backend : &posix_backend,
                                   .has_rings = has_rings,
                                   .can_share_ring = has_rings && shared_ring_starts(),
                                   .limit = limit,
                                   .verifies = spec->settings->verify};
    return true;
}

/* Checking blocks would keep the ring's other completions waiting. Without a drive to wait for, the
 * submitting thread would do the whole transfer. */
const char *paths_why_unshared(const struct path_choice *choice, const struct mount *mount,
                               const struct filesystem *filesystem)
{
    AUTO_FREE struct devices drives = {0};
    devices_list_drives(mount->devices, &drives);
    if (!choice->can_share_ring)
        return "this kernel cannot start a shared ring, which needs Linux 5.11 or later";
    if (choice->verifies)
        return "--verify checks each block on the thread that read it";
    if (mount->dax || mount_is_in_memory(mount) ||
        ANY(EACH(drive, drives), text_starts_with(or_unknown(drive->name), "pmem")))
        return "its transfers are copies in memory";
    if (filesystem->is_fuse || !drives.count)
        return "it is not on a local drive";
    if (!filesystem->direct_never_waits)
        return "no trial showed that its direct I/O never waits";
    return choice->limit == ANY_PATHS
               ? NULL
               : "it keeps to the paths of its other variants or earlier points";
}

struct means paths_on(const struct path_choice *choice, enum io_mode io, const struct mount *mount,
                      const struct filesystem *filesystem)
{
    struct means means =
        choice->backend == &uring_backend
            ? means_of_own_rings(io == IO_DIRECT && choice->limit != BUFFERED_PATHS)
            : (struct means){0};
    /* When FUSE answers a ring's read short, some kernels fetch the rest from the wrong offset.
     * --verify would blame that on the storage. */
    means.own_ring_reads = means.own_ring_reads && !(choice->verifies && filesystem->is_fuse);
    means.shares_ring =
        io == IO_DIRECT && choice->has_rings && !paths_why_unshared(choice, mount, filesystem);
    return means;
}

static struct label pair_of(enum op_kind kind, enum op_path path)
{
    return label_of("%s %s", op_kinds[kind].name, op_path_names[path]);
}

void paths_list(const struct workload *workload, struct means means, struct strings *pairs)
{
    EACH_COMPONENT(component, workload)
        EACH_OP(op, component)
            strings_add_once(pairs, pair_of(op->kind, op_path_of(op, means)).text);
}

struct kind_paths all_ranks_name_paths(const struct strings *pairs)
{
    AUTO(string_lists) all = {0};
    all_ranks_share_list(pairs, &all);
    struct kind_paths paths = {0};
    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++) {
        AUTO(strings) names = {0};
        for (enum op_path path = 0; op_path_names[path]; path++)
            if (ANY(EACH(list, all), strings_contain(list, pair_of(kind, path).text)))
                strings_add(&names, op_path_names[path]);
        if (names.count)
            *APPEND(paths) =
                (struct kind_path){xstrdup(op_kinds[kind].name), strings_join(&names, " and ")};
    }
    return paths;
}
