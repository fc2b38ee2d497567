/* What a data set records about itself, on any store: the parameters that decide its files. */
#pragma once

#include "config/base/fields.h"
#include "config/base/files.h"
#include "workloads/layout.h"

#define DATA_ROOT_MARKER ".aiload"
#define MANIFEST_FILE "manifest.json"

enum manifest_state {
    MANIFEST_GOOD,
    MANIFEST_MISSING,
    MANIFEST_DAMAGED,
    MANIFEST_CLOSED, /* perhaps good, but unreadable to this user or this version */
};

struct set_component {
    char *name;
    uint64_t instances, count, per_directory;
};
struct manifest {
    json_object *parameters; /* NULL unless it was read and good */
    char *workload;
    uint64_t bytes_per_job;
    DECLARE_LIST(set_components, struct set_component) components;
};

/* Fills a zeroed manifest if it is good, and otherwise fills `error`. */
enum manifest_state manifest_parse(const struct bytes *content, const char *path,
                                   struct manifest *manifest, struct error *error);
/* The caller frees it. */
char *manifest_text(const struct workload *workload);
bool manifest_describes(const struct manifest *manifest, const struct workload *workload);
void manifest_free(struct manifest *manifest);
