#include "config/base/memory.h"

#include <string.h>

void *must_have(void *allocation)
{
    if (!allocation) {
        fputs("aiload: out of memory\n", stderr);
        _exit(EXIT_FAILURE);
    }
    return allocation;
}

void *xcalloc(size_t count, size_t size)
{
    return must_have(calloc(MAX(count, 1), size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    return must_have(reallocarray(old, MAX(count, 1), size));
}

char *xstrdup(const char *text)
{
    return must_have(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return must_have(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
    char *text = NULL;
    return must_have(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    FORMATTED(text, format);
    return xstrdup(text);
}

void free_indirect(void *pointer_to_pointer)
{
    void *pointer = NULL;
    memcpy(&pointer, pointer_to_pointer, sizeof pointer);
    free(pointer);
}

void *xgrow(void *items, size_t count, size_t size)
{
    char *grown = xreallocarray(items, count + 1, size);
    memset(grown + count * size, 0, size);
    return grown;
}
