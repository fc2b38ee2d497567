#include "reports/record/paths.h"

static const char *path_of(const struct record *record, enum op_kind kind)
{
    const char *name = op_kinds[kind].name;
    if (record->paths.count) {
        const struct kind_path *stored = FIND(item, record->paths, text_equal(item->kind, name));
        return stored ? stored->path : NULL;
    }
    const struct means means = text_equal(record->engine, "io_uring")
                                   ? means_of_own_rings(text_equal(record->io, "direct"))
                                   : (struct means){0};
    return ANY(EACH(point, record->measured), point_op(point, name))
               ? op_path_names[op_path_of(&(struct op_spec){.kind = kind}, means)]
               : NULL;
}

char *record_paths_text(const struct record *record)
{
    if (!record->engine)
        return NULL;
    AUTO(strings) parts = {0};
    bool has_calls = false;
    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++) {
        const char *path = path_of(record, kind);
        if (text_equal(path, op_path_names[PATH_CALL]))
            has_calls = true;
        else if (path)
            strings_addf(&parts, "%s by %s", op_kinds[kind].name, path);
    }
    if (has_calls || !parts.count)
        strings_add(&parts, parts.count ? "the rest by call" : "every op by call");
    return strings_join(&parts, ", ");
}
