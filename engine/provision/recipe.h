/* What to build on the devices, and the commands that build it. */
#pragma once

#include "config/choices.h"
#include "engine/provision/script.h"
#include "engine/provision/vet.h"

struct recipe {
    const char *mount_point; /* absolute */
    const struct strings *devices;
    const struct strings *chosen; /* the fingerprints that they must have, or NULL */
    const char *fs, *mkfs_options, *mount_options;
    uint64_t chunk_bytes;
    enum volume_kind volume;
    bool wipe;
    bool keeps_allocation; /* no discard, which would punch holes in a preallocated image */
};

/* Takes each text that is not NULL, and the default for the rest. The texts must outlive it. */
bool recipe_choose(struct recipe *recipe, const char *fs, const char *chunk,
                   const char *mkfs_options, const char *mount_options, struct error *error);

struct build {
    struct script script;
    char device[PATH_MAX]; /* that will hold the file system */
    const char *volume;    /* "md", "lvm" or "none" */
    size_t mount_step;
    bool makes_mount_point;
};

/* There is at least one device. */
void recipe_plan(const struct recipe *recipe, struct vetted devices, struct build *build);
