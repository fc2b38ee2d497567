/* Reading a file through a mapping. */
#include "tests/unit/unit.h"

#include <sys/mman.h>

#include "engine/io/mapping.h"

/* The file ends halfway, so a copy that ran backwards would fail before it had any of it. */
TEST(pages_are_touched_in_order)
{
    enum { BYTES = 2 << 20 };
    AUTO_CLOSE int fd = memfd_create("mapped", 0);
    assert_int_equal(ftruncate(fd, BYTES / 2), 0);
    AUTO_FREE char *buffer = must_have(aligned_alloc(BYTES, BYTES));
    memset(buffer, 1, BYTES);
    struct io_mapping mapping = {.bytes = BYTES};
    assert_int_equal(mapping_read(&mapping, fd, buffer, 0, BYTES), EIO);
    assert_null(memchr(buffer, 1, BYTES / 2));
    mapping_end(&mapping);
}

RUN_TESTS(T(pages_are_touched_in_order))
