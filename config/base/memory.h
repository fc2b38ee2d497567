/* Allocation that ends the program when memory runs out, and scope-bound clean-up. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h>

#include "config/base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define AUTO_FREE __attribute__((cleanup(free_indirect)))

/* Lists. APPEND yields a new, zeroed last item, and may move the others. */
#define DECLARE_LIST(name, type)                                                                   \
    struct name {                                                                                  \
        type *items;                                                                               \
        size_t count;                                                                              \
    }
#define EACH(item, list)                                                                           \
    for (__auto_type item = (list).items; item && item < (list).items + (list).count; item++)
#define APPEND(list)                                                                               \
    ((list).items = xgrow((list).items, (list).count, sizeof *(list).items),                       \
     &(list).items[(list).count++])

/* Inside a variadic function: sets `text` to a new string made from `format` and what follows. */
#define FORMAT_ARGUMENTS(text, format)                                                             \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        (text) = xvasprintf(format, arguments);                                                    \
        va_end(arguments);                                                                         \
    } while (0)

__attribute__((returns_nonnull)) void *must_have(void *allocation);
__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xreallocarray(void *old, size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t length);
__attribute__((format(printf, 1, 0), returns_nonnull)) char *xvasprintf(const char *format,
                                                                        va_list arguments);
__attribute__((returns_nonnull)) PRINTF_LIKE(1) char *xasprintf(const char *format, ...);

void free_indirect(void *pointer_to_pointer);

/* Returns the array with one more item, which is zeroed. */
__attribute__((returns_nonnull)) void *xgrow(void *items, size_t count, size_t size);
