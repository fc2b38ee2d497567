/* Reads 4 KiB blocks from standard input, and prints their number and how many are repeats. */
#include <stdio.h>
#include <xxhash.h>

#include "config/base/memory.h"

static int compare(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

int main(void)
{
    enum { MOST = 1 << 20 };
    AUTO_FREE uint64_t *hashes = xcalloc(MOST, sizeof *hashes);
    size_t count = 0;
    for (char block[4096]; count < MOST && fread(block, sizeof block, 1, stdin) == 1;)
        hashes[count++] = XXH64(block, sizeof block, 0);
    qsort(hashes, count, sizeof *hashes, compare);
    size_t repeats = 0;
    for (size_t i = 1; i < count; i++)
        repeats += hashes[i] == hashes[i - 1];
    printf("%zu %zu\n", count, repeats);
    return 0;
}
