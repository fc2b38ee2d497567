/* The files and folders under the root that a trace has named. */
#pragma once

#include "config/base/text.h"

struct seen_file {
    uint64_t size_bytes;            /* unless it knows its size, as far as transfers have reached */
    uint32_t number;                /* a folder comes before what it holds */
    const struct seen_file *parent; /* NULL for the root */
    bool exists, is_folder, knows_size;
    bool is_gone;
    bool was_made;    /* or emptied, by an open */
    const char *path; /* from the root */
};

struct file_tree {
    struct strings roots; /* the names of the one root */
    DECLARE_LIST(seen_files, struct seen_file *) files;
    void *index;
};

/* Joins a relative `path` to `folder`, and takes out "." and "..". NULL if that needs a folder and
 * there is none. */
char *path_resolve(const char *folder, const char *path);

/* As against /proc, /sys and devices. */
bool path_is_storage(const char *path);

/* Takes the root as typed, and also as this machine's links resolve it. */
void file_tree_start(struct file_tree *tree, const char *root);
/* The file at a resolved path, which is added if new; NULL outside the root. */
struct seen_file *file_tree_find(struct file_tree *tree, const char *path);
void file_tree_free(struct file_tree *tree);
