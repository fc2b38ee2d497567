#include "engine/host/sysfs.h"

#include "config/base/files.h"
#include "config/base/units.h"

char *sysfs_text(const char *path_format, ...)
{
    FORMATTED(path, path_format);
    AUTO_FREE char *text = file_read_text(path, 16 * MIB, IGNORED);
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
    folder_list_at(AT_FDCWD, path, &names);
    return names;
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
