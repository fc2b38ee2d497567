#include "workloads/trace/tree.h"

#include <limits.h>
#include <search.h>

char *path_resolve(const char *folder, const char *path)
{
    if (*path != '/' && !folder)
        return NULL;
    char *joined = *path == '/' ? xstrdup(path) : xasprintf("%s/%s", folder, path);
    char *end = joined;
    for (const char *name = joined; *(name += strspn(name, "/"));) {
        const size_t length = strcspn(name, "/");
        if (length == 2 && text_starts_with(name, "..")) {
            while (end > joined && *--end != '/')
                ;
        } else if (length > 1 || *name != '.') {
            *end++ = '/';
            end = (char *)memmove(end, name, length) + length;
        }
        name += length;
    }
    end[end == joined] = 0;
    return joined;
}

void file_tree_start(struct file_tree *tree, const char *root)
{
    AUTO_FREE char *here = get_current_dir_name();
    AUTO_FREE char *typed = path_resolve(text_or(here, "/"), root);
    AUTO_FREE char *real = realpath(root, NULL);
    strings_add(&tree->roots, typed);
    strings_add_once(&tree->roots, text_or(real, typed));
}

bool path_is_storage(const char *path)
{
    return !path_beneath(path, "/proc") && !path_beneath(path, "/sys") &&
           (!path_beneath(path, "/dev") || path_beneath(path, "/dev/shm"));
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct seen_file *)a)->path, ((const struct seen_file *)b)->path);
}

static struct seen_file *find_or_add(struct file_tree *tree, const char *path)
{
    struct seen_file *const *found =
        tfind(&(struct seen_file){.path = path}, &tree->index, compare_paths);
    if (found)
        return *found;
    const char *slash = text_or(strrchr(path, '/'), path);
    AUTO_FREE char *folder = xstrndup(path, (size_t)(slash - path));
    struct seen_file *parent = *path ? find_or_add(tree, folder) : NULL;
    if (parent)
        parent->is_folder = true;
    const size_t size = strlen(path) + 1;
    struct seen_file *file = xcalloc(1, sizeof *file + size);
    file->number = (uint32_t)tree->files.count;
    file->parent = parent;
    file->path = memcpy(file + 1, path, size);
    *APPEND(tree->files) = file;
    must_have(tsearch(file, &tree->index, compare_paths));
    return file;
}

struct seen_file *file_tree_find(struct file_tree *tree, const char *path)
{
    if (!path || strlen(path) >= PATH_MAX)
        return NULL;
    EACH(root, tree->roots) {
        const char *rest = path_beneath(path, *root);
        if (rest && (!text_equal(*root, "/") || path_is_storage(path)))
            return find_or_add(tree, rest);
    }
    return NULL;
}

void file_tree_free(struct file_tree *tree)
{
    tdestroy(tree->index, free);
    free(tree->files.items);
    strings_free(&tree->roots);
}
