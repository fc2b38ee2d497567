/* The libFuzzer entry point: every input goes to every reader. */
#include "tests/fuzz/readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *copy = xcalloc(size + 1, 1);
    memcpy(copy, data, size);
    for (enum reader reader = 0; reader < READER_COUNT; reader++)
        reader_try(reader, &(struct bytes){copy, size});
    return 0;
}
