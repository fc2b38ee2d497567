#include "reports/measure/op_path.h"

const char *const op_path_names[] = {
    [PATH_CALL] = "call",       [PATH_OWN_RING] = "own-ring", [PATH_SHARED_RING] = "shared-ring",
    [PATH_MAPPING] = "mapping", [PATH_REQUEST] = "request",   NULL};

DEFINE_FIELDS(kind_path, {"", offsetof(struct kind_path, path), .type = FIELD_TEXT});
DEFINE_FIELDS(kind_paths, {"", .type = FIELD_MAP, &kind_path_fields});

enum op_path op_path_of(const struct op_spec *op, struct capabilities capabilities)
{
    if (capabilities.sends_requests)
        return PATH_REQUEST;
    if (op_kinds[op->kind].maps)
        return PATH_MAPPING;
    if (capabilities.shares_ring && op_suits_shared_ring(op))
        return PATH_SHARED_RING;
    return capabilities_give_own_ring(capabilities, op_kinds[op->kind].call) ? PATH_OWN_RING
                                                                             : PATH_CALL;
}
