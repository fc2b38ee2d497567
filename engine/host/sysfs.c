#include "engine/host/sysfs.h"

#include "config/base/files.h"
#include "config/base/units.h"

static const char *root = "";

void sysfs_use_captured_tree(const char *folder)
{
    root = folder;
}

bool sysfs_is_live(void)
{
    return !*root;
}

char *sysfs_path(const char *path)
{
    return xasprintf("%s%s", root, path);
}

char *sysfs_real_name(const char *path_format, ...)
{
    FORMATTED(path, path_format);
    AUTO_FREE char *whole = sysfs_path(path);
    AUTO_FREE char *real = realpath(whole, NULL);
    return real ? xstrdup(basename(real)) : NULL;
}

char *sysfs_text(const char *path_format, ...)
{
    FORMATTED(path, path_format);
    AUTO_FREE char *whole = sysfs_path(path);
    AUTO_FREE char *text = file_read_text(whole, 16 * MIB, IGNORED);
    return text && *text_trim(text) ? xstrdup(text_trim(text)) : NULL;
}

static double leading_number(const char *text)
{
    char *end = NULL;
    const double number = text ? strtod(text, &end) : NAN;
    return end == text ? NAN : number;
}

double sysfs_number(const char *path_format, ...)
{
    FORMATTED(path, path_format);
    AUTO_FREE char *text = sysfs_text("%s", path);
    return leading_number(text);
}

struct strings sysfs_entries(const char *path_format, ...)
{
    FORMATTED(path, path_format);
    struct strings names = {0};
    AUTO_FREE char *whole = sysfs_path(path);
    folder_list_at(AT_FDCWD, whole, &names);
    return names;
}

char *block_text(const char *name, const char *file)
{
    return sysfs_text("/sys/class/block/%s/%s", name, file);
}

double block_number(const char *name, const char *file)
{
    AUTO_FREE char *text = block_text(name, file);
    return leading_number(text);
}

char *sysfs_value(const char *text, const char *key)
{
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (!text_starts_with(line, key))
            continue;
        const char *mark = line + strlen(key) + strspn(line + strlen(key), " \t");
        if (*mark != ':' && *mark != '=')
            continue;
        const char *value = mark + 1 + strspn(mark + 1, " \t\"");
        return xstrndup(value, strcspn(value, "\"\n"));
    }
    return NULL;
}

double sysfs_value_number(const char *text, const char *key)
{
    AUTO_FREE char *value = sysfs_value(text, key);
    return leading_number(value);
}

char *sysfs_choice(const char *path_format, ...)
{
    FORMATTED(path, path_format);
    AUTO_FREE char *text = sysfs_text("%s", path);
    const char *bracket = text ? strchr(text, '[') : NULL;
    return bracket ? xstrndup(bracket + 1, strcspn(bracket + 1, "]")) : text_clone(text);
}
