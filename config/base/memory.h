/* Allocation that ends the program when memory runs out, and scope-bound clean-up. */
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* The system's versions work out one value twice, and a clock gives another answer the second time.
 * Each use has names of its own, so that they nest. */
#undef MIN
#undef MAX
#define MIN(a, b) PICK(a, <, b, __COUNTER__)
#define MAX(a, b) PICK(a, >, b, __COUNTER__)
#define PICK(a, order, b, use) PICK_NAMED(a, order, b, use)
#define PICK_NAMED(a, order, b, use)                                                               \
    ({                                                                                             \
        const __typeof__(1 ? (a) : (b)) left_##use = (a), right_##use = (b);                       \
        left_##use order right_##use ? left_##use : right_##use;                                   \
    })

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define AUTO_FREE __attribute__((cleanup(free_indirect)))

/* Declares a struct TAG, and calls TAG_free at the end of its scope. */
#define AUTO(tag) __attribute__((cleanup(tag##_free))) struct tag

#define EACH_IN_ARRAY(item, array)                                                                 \
    for (__auto_type item = &(array)[0]; item < (array) + COUNT_OF(array); item++)

/* Lists. APPEND yields a new, zeroed last item, and may move the others. */
#define DECLARE_LIST(name, type)                                                                   \
    struct name {                                                                                  \
        type *items;                                                                               \
        size_t count;                                                                              \
    }
/* Before gcc 11, __auto_type would make the pointer into a const list const itself. */
#define EACH(item, list)                                                                           \
    for (__typeof__(*(list).items) *item = (list).items;                                           \
         item && item < (list).items + (list).count; item++)
#define APPEND(list)                                                                               \
    ((list).items = xgrow((list).items, (list).count, sizeof(__typeof__(*(list).items))),          \
     &(list).items[(list).count++])

/* For a list of millions, which must grow in no other way: its array doubles. The new item is not
 * zeroed. */
#define PUSH(list)                                                                                 \
    ((list).items = (list).count & ((list).count - 1)                                              \
                        ? (list).items                                                             \
                        : xreallocarray((list).items, 2 * (list).count + 1, sizeof *(list).items), \
     &(list).items[(list).count++])

/* Inside a variadic function: declares `text`, made from `format` and what follows it. */
#define FORMATTED(text, format)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    AUTO_FREE char *text = xvasprintf(format, arguments);                                          \
    va_end(arguments)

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
