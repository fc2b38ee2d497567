#include "engine/plan/op_paths.h"

#include "engine/cluster/cluster.h"

bool paths_use(struct kind_paths paths, enum op_path path)
{
    EACH(item, paths)
        if (strstr(text_or(item->path, ""), op_path_names[path]))
            return true;
    return false;
}

enum path_limit paths_limit_of(const struct record *resumed)
{
    if (!resumed->paths.count)
        return PATHS_OF_FORMAT_1;
    return paths_use(resumed->paths, PATH_SHARED_RING) ? ANY_PATHS : UNSHARED_PATHS;
}

static struct label pair_of(enum op_kind kind, enum op_path path)
{
    return label_of("%s %s", op_kinds[kind].name, op_path_names[path]);
}

void paths_list(const struct workload *workload, struct capabilities capabilities,
                struct strings *pairs)
{
    EACH_COMPONENT(component, workload)
        EACH_OP(op, component)
            strings_add_once(pairs, pair_of(op->kind, op_path_of(op, capabilities)).text);
}

struct kind_paths all_ranks_name_paths(const struct strings *pairs)
{
    AUTO(string_lists) all = {0};
    all_ranks_share_list(pairs, &all);
    struct kind_paths paths = {0};
    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++) {
        AUTO(strings) names = {0};
        for (enum op_path path = 0; op_path_names[path]; path++)
            EACH(list, all)
                if (strings_contain(list, pair_of(kind, path).text))
                    strings_add_once(&names, op_path_names[path]);
        if (names.count)
            *APPEND(paths) =
                (struct kind_path){xstrdup(op_kinds[kind].name), strings_join(&names, " and ")};
    }
    return paths;
}
