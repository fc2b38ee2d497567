#include "reports/record/paths_text.h"

char *paths_text(struct kind_paths paths)
{
    AUTO(strings) parts = {0};
    if (paths.count && text_equal(paths.items[0].path, op_path_names[PATH_REQUEST]))
        return xstrdup("requests to the server, over connections that stay open");
    EACH(item, paths)
        if (item->path && !text_equal(item->path, op_path_names[PATH_CALL]))
            strings_addf(&parts, "%s via %s", item->kind, item->path);
    if (parts.count < paths.count || !parts.count)
        strings_add(&parts, parts.count ? "other ops via plain calls" : "plain calls");
    return strings_join(&parts, ", ");
}

static struct kind_paths paths_of_format_1(const struct record *record)
{
    const struct capabilities capabilities =
        text_equal(record->engine, "io_uring")
            ? capabilities_of_own_rings(text_equal(record->io, "direct"))
            : (struct capabilities){0};
    struct kind_paths paths = {0};
    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++) {
        bool is_used = false;
        EACH(point, record->measured)
            is_used |= point_op(point, op_kinds[kind].name) != NULL;
        const enum op_path path = op_path_of(&(struct op_spec){.kind = kind}, capabilities);
        if (is_used)
            *APPEND(paths) =
                (struct kind_path){xstrdup(op_kinds[kind].name), xstrdup(op_path_names[path])};
    }
    return paths;
}

struct shared_ring_figures record_shared_ring(const struct record *record)
{
    struct shared_ring_figures all = {0};
    EACH(point, record->measured) {
        const struct shared_ring_figures *own = &point->generator.shared_ring;
        all.transfers += own->transfers;
        all.passed_on += own->passed_on;
        all.depth = MAX(all.depth, own->depth);
        all.added_ms = fmax(all.added_ms, own->added_ms);
        all.cpu_share = fmax(all.cpu_share, own->cpu_share);
    }
    return all;
}

char *record_paths_text(const struct record *record)
{
    if (!record->engine)
        return NULL;
    AUTO(kind_paths) implied =
        record->paths.count ? (struct kind_paths){0} : paths_of_format_1(record);
    AUTO_FREE char *text = paths_text(record->paths.count ? record->paths : implied);
    const struct shared_ring_figures ring = record_shared_ring(record);
    return xasprintf("%s%s", text,
                     ring.passed_on > ring.transfers ? " (the ring passed most on to threads)"
                                                     : "");
}
